//! A folder of files to run the command in.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;
use tempfile::TempDir;

/// Doubles the four halves at `$m0` into `$m1`, in four issue groups. `idle` does nothing.
pub const DOUBLE: &str = "\
double:
    ld64     $a0:1, $m0, $mzero, 0
    f16v4add $a0:1, $a0:1, $a0:1
    st64     $a0:1, $m1, $mzero, 0
idle:
    exitz    $mzero
";

pub const DOUBLE_CASE: &str = r#"entry = "double"
sources = ["k.S"]
[buffers]
x = { dtype = "f16", values = [1, 2.5, -3, 40000] }
y = { dtype = "f16", len = 4 }
[registers]
m0 = "&x"
m1 = "&y"
[expect]
y = { dtype = "f16", values = [2, 5, -6, 65504] }
"#;

pub struct Sandbox(TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A folder with `k.S` and `case.toml`.
    pub fn new(source: &str, case: &str) -> Self {
        Self(TempDir::new().unwrap()).with("k.S", source).with("case.toml", case)
    }

    /// A case that runs nothing, with these lines after its entry.
    pub fn idle(lines: &str) -> Self {
        Self::new(DOUBLE, &format!("entry = 'idle'\nsources = ['k.S']\n{lines}"))
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ipusim"));
        command.args(args.split_whitespace()).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn ipusim(&self, args: &str) -> Ran {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs the case with more arguments.
    pub fn run(&self, args: &str) -> Ran {
        self.ipusim(&format!("run case.toml {args}"))
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn refuses(self, text: &str) -> Self {
        assert_eq!(self.stdout, "");
        self.exits(2).says(text)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A `.npy` file of this version, with an unpadded header.
pub fn npy(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}
