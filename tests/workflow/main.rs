//! `ipusim test`, `fuzz`, `diff`, `profile`, `init` and `run --trace`, used as a person would.

mod bless;
mod diff;
mod fuzz;
mod init;
mod links;
mod manual;
#[cfg(unix)]
mod outputs;
mod profile;
#[allow(dead_code)]
#[path = "../run/sandbox.rs"]
mod sandbox;
mod shapes;
mod suite;
mod trace;
mod tune;

use sandbox::Sandbox;

impl Sandbox {
    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A link to a folder or a file, so that a command can name it without spaces.
    #[cfg(unix)]
    fn with_link(self, name: &str, target: impl AsRef<std::path::Path>) -> Self {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self
    }
}
