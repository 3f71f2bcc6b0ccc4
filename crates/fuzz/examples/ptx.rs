//! Any text as a PTX file. The kernels of one that parses are run on made-up arguments.

#![no_main]

use ipusim_fuzz::shown;
use ipusim_paths::{
    call::{Argument, Call, KernelEntry},
    cuda::Launcher,
    ptx::{Module, signatures},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let kernels = shown(signatures("k.ptx", &text)).unwrap_or_default();
    let Some(module) = shown(Module::parse("k.ptx", &text)) else { return };
    for kernel in kernels {
        let arguments = vec![Argument::Buffer(vec![0x3c; 4 * Call::THREADS as usize])];
        let call = Call { entry: KernelEntry::CastExact, arguments, grid: [1, 1] };
        let _ = module.launch(&kernel.name, &call).map_err(|fault| fault.to_string());
    }
});
