//! The SME2 path: an aarch64 Linux program, run by QEMU or by a processor that has SME2.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{
    call::{Argument, Call, CallFault, Executor, ReadyKernels, Unusable},
    tools,
};

const SOURCES: [(&str, &str); 4] = [
    ("main.c", include_str!("../kernels/sme2/main.c")),
    ("exact.S", include_str!("../kernels/sme2/exact.S")),
    ("native.S", include_str!("../kernels/sme2/native.S")),
    ("streaming.h", include_str!("../kernels/sme2/streaming.h")),
];

/// What clang needs to build a program with no aarch64 libraries or headers installed.
pub const CLANG_FLAGS: [&str; 7] = [
    "--target=aarch64-none-linux-gnu",
    "-O1",
    "-static",
    "-fuse-ld=lld",
    "-ffreestanding",
    "-nostdlib",
    "-nostdlibinc",
];

const VECTOR_BITS: [u32; 3] = [128, 512, 2048];
const OLDEST_QEMU: [u32; 2] = [10, 1];
const NO_SUCH_KERNEL: i32 = 3;
const PATIENCE: Duration = Duration::from_secs(30);
const PROGRAM: &str = "kernels";

/// What runs the program.
enum Processor {
    Host,
    Qemu { path: PathBuf, version: String },
}

struct Executable {
    /// Holds the program, and is its working folder so that a core dump goes away with it.
    folder: Arc<TempDir>,
    /// QEMU and the streaming vector length in bits.
    emulator: Option<(PathBuf, u32)>,
}

pub(crate) fn built_in() -> Result<ReadyKernels, Unusable> {
    let folder = scratch_folder(SOURCES.map(|(name, text)| (name, text.as_bytes())))?;
    let (processor, ()) = tools::both(Processor::find(), build(folder.path()))?;
    Ok(processor.load(folder))
}

pub(crate) fn program(name: &str, elf: &[u8]) -> Result<ReadyKernels, Unusable> {
    // `e_type` is an executable, which may be position-independent, and `e_machine` is AArch64.
    if !matches!(elf.get(16..20), Some([2 | 3, 0, 183, 0])) {
        return Err(Unusable::refused(name, "this ELF file is not a linked aarch64 program"));
    }
    let processor = Processor::find()?;
    Ok(processor.load(scratch_folder([(PROGRAM, elf)])?))
}

/// Each clang that is installed, ours first.
pub fn compilers() -> Vec<PathBuf> {
    let versions = (17..=30).rev().map(|version| format!("clang-{version}"));
    tools::programs("llvm", &versions.chain(["clang".into()]).collect::<Vec<_>>())
}

/// Trying is the only sure test that a clang knows SME2 and has its linker.
fn build(folder: &Path) -> Result<(), Unusable> {
    let mut reason = "clang was not found".to_owned();
    for clang in compilers() {
        let mut command = Command::new(&clang);
        command.current_dir(folder).args(CLANG_FLAGS).args(["-o", PROGRAM]);
        command.args(SOURCES.iter().map(|(name, _)| name).filter(|name| !name.ends_with(".h")));
        let complaint = match command.output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => first_line(&output.stderr),
            Err(error) => error.to_string(),
        };
        reason = format!("{} cannot build the kernels: {complaint}", clang.display());
    }
    Err(Unusable::Unavailable { reason, fix: tools::conda_command("llvm", "clang-19 lld=19") })
}

fn scratch_folder<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<TempDir, Unusable> {
    let fill = || -> io::Result<TempDir> {
        let folder = TempDir::with_prefix("ipusim-")?;
        for (name, bytes) in files {
            let path = folder.path().join(name);
            fs::write(&path, bytes)?;
            #[cfg(unix)]
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        Ok(folder)
    };
    fill().map_err(|error| Unusable::Unavailable {
        reason: format!("cannot write temporary files: {error}"),
        fix: "export TMPDIR=\"$PWD\"".into(),
    })
}

fn first_line(text: &[u8]) -> String {
    String::from_utf8_lossy(text).lines().next().unwrap_or_default().into()
}

impl Processor {
    fn find() -> Result<Self, Unusable> {
        let has_sme2 = |info: String| info.split_whitespace().any(|feature| feature == "sme2");
        if cfg!(target_arch = "aarch64") && fs::read_to_string("/proc/cpuinfo").is_ok_and(has_sme2)
        {
            return Ok(Self::Host);
        }
        let mut reason = "QEMU was not found".to_owned();
        let names = ["qemu-execve-aarch64", "qemu-aarch64", "qemu-aarch64-static"];
        for path in tools::programs("qemu", &names) {
            let banner = Command::new(&path).arg("--version").output();
            let banner = banner.map(|it| first_line(&it.stdout)).unwrap_or_default();
            let version = banner.split_whitespace().nth(2).unwrap_or("unknown").to_owned();
            if version.split('.').map_while(|number| number.parse::<u32>().ok()).ge(OLDEST_QEMU) {
                return Ok(Self::Qemu { path, version });
            }
            reason = format!("{} is version {version}, and SME2 needs 10.1", path.display());
        }
        let fix = tools::conda_command("qemu", "'qemu-execve-aarch64>=10.1'");
        Err(Unusable::Unavailable { reason, fix })
    }

    fn load(self, folder: TempDir) -> ReadyKernels {
        let folder = Arc::new(folder);
        let Self::Qemu { path, version } = self else {
            return ReadyKernels::single("this host's SME2", Executable { folder, emulator: None });
        };
        let variant = |bits| -> (String, Box<dyn Executor>) {
            let emulator = Some((path.clone(), bits));
            (format!("{bits}-bit"), Box::new(Executable { folder: folder.clone(), emulator }))
        };
        ReadyKernels {
            executor: format!("QEMU {version}"),
            variants: VECTOR_BITS.map(variant).into(),
        }
    }
}

impl Executor for Executable {
    fn call(&self, call: &Call) -> Result<Vec<u8>, CallFault> {
        let (status, output, complaint) = self.run(call).map_err(CallFault::failed)?;
        let (written, wanted) = (output.len(), call.output().len());
        match status.code() {
            Some(0) if written == wanted => Ok(output),
            Some(NO_SUCH_KERNEL) => Err(CallFault::Absent),
            _ if written > wanted => {
                Err(CallFault::failed("the program wrote more than its output"))
            }
            Some(0) => {
                Err(CallFault::Failed(format!("the program wrote {written} of {wanted} bytes")))
            }
            _ if complaint.is_empty() => {
                Err(CallFault::Failed(format!("the program ended, {status}")))
            }
            _ => Err(CallFault::Failed(format!("the program ended, {status}: {complaint}"))),
        }
    }
}

impl Executable {
    fn command(&self) -> Command {
        let program = self.folder.path().join(PROGRAM);
        let Some((qemu, bits)) = &self.emulator else { return Command::new(program) };
        let mut command = Command::new(qemu);
        command.args(["-cpu", &format!("max,sme-default-vector-length={}", bits / 8)]).arg(program);
        command
    }

    /// Returns how the program ended, its output, and the first line of its standard error.
    fn run(&self, call: &Call) -> io::Result<(ExitStatus, Vec<u8>, String)> {
        let files = TempDir::new_in(self.folder.path())?;
        let (input, errors) = (files.path().join("input"), files.path().join("errors"));
        fs::write(&input, request(call))?;
        let mut child = (self.command().arg(call.entry.name()).current_dir(&files))
            .stdin(File::open(input)?)
            .stdout(Stdio::piped())
            .stderr(File::create(&errors)?)
            .spawn()?;
        let mut pipe =
            child.stdout.take().expect("it is piped").take(call.output().len() as u64 + 1);
        let reader = thread::spawn(move || {
            let mut output = Vec::new();
            pipe.read_to_end(&mut output).map(|_| output)
        });
        let status = wait_patiently(&mut child)?;
        let output = reader.join().expect("reading does not panic")?;
        Ok((status, output, first_line(&fs::read(errors)?)))
    }
}

fn wait_patiently(child: &mut Child) -> io::Result<ExitStatus> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("the program was still running after {PATIENCE:?}")))
}

/// Each argument as a 64-bit length and that many bytes, padded to a multiple of 8.
fn request(call: &Call) -> Vec<u8> {
    let mut request = Vec::new();
    for argument in &call.arguments {
        let bytes = match argument {
            Argument::Buffer(bytes) => &bytes[..],
            Argument::U32(word) => &word.to_le_bytes(),
            Argument::F32(value) => &value.to_le_bytes(),
        };
        request.extend((bytes.len() as u64).to_le_bytes());
        request.extend(bytes);
        request.resize(request.len().next_multiple_of(8), 0);
    }
    request
}
