//! Compiles CUDA source to PTX with NVIDIA's NVRTC, which needs no GPU.

#![allow(unsafe_code)]

use std::{
    env,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use cudarc::nvrtc::{CompileError, CompileOptions, compile_ptx_with_opts, sys};
use libloading::Library;

use crate::{call::Unusable, tools};

/// The oldest that current toolkits still support.
const ARCHITECTURE: &str = "compute_75";
const PACKAGES: &str = "nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-cuda-runtime-cu12==12.9.79";

/// The library in the tools folder. Once it is loaded, a search by its bare name finds it.
static INSTALLED: LazyLock<Option<Library>> = LazyLock::new(|| {
    let path = tools::folder().join("cuda/nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
    // SAFETY: loading NVRTC runs only NVIDIA's own initialisers.
    unsafe { Library::new(path.as_os_str()) }.ok()
});

/// `source` may include CUDA's headers, and files relative to `path`.
pub fn compile(path: &Path, source: &str) -> Result<String, Unusable> {
    let name = path.display().to_string();
    // SAFETY: as above. Without the library, every other call would panic.
    if INSTALLED.is_none() && !unsafe { sys::is_culib_present() } {
        let folder = tools::folder().join("cuda");
        return Err(Unusable::Unavailable {
            reason: "NVRTC was not found".into(),
            fix: format!("python3 -m pip install --target '{}' {PACKAGES}", folder.display()),
        });
    }
    if source.contains('\0') {
        return Err(Unusable::refused(&name, "this is not text"));
    }
    let beside = Path::new(".").join(path).with_file_name("");
    let options = CompileOptions {
        arch: Some(ARCHITECTURE),
        include_paths: [beside, headers()].map(|it| it.display().to_string()).into(),
        name: Some(name.clone()),
        ..CompileOptions::default()
    };
    match compile_ptx_with_opts(source, options) {
        Ok(ptx) => Ok(ptx.to_src()),
        Err(CompileError::CompileError { log, .. }) => {
            let log = log.to_string_lossy();
            Err(Unusable::refused(&name, format!("NVRTC refused it\n{}", log.trim_end())))
        }
        Err(error) => Err(Unusable::refused(&name, format!("NVRTC failed: {error}"))),
    }
}

fn headers() -> PathBuf {
    if INSTALLED.is_some() {
        return tools::folder().join("cuda/nvidia/cuda_runtime/include");
    }
    let toolkit = env::var_os("CUDA_HOME").or(env::var_os("CUDA_PATH"));
    Path::new(&toolkit.unwrap_or("/usr/local/cuda".into())).join("include")
}
