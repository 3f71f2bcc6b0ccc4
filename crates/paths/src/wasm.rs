//! The WebAssembly path, run by the embedded wasmi.

use std::path::Path;

use ipusim_program::{NotText, UNDECODED};
use wasmi::{
    Config, Engine, ExternType, Instance, Module, Store, StoreLimits, StoreLimitsBuilder, TrapCode,
    Val, ValType,
};

use crate::{
    Platform,
    call::{Argument, Call, CallFault, Executor, KernelEntry, Parameter, ReadyKernels, Unusable},
};

const PLAIN: &str = concat!(
    include_str!("../kernels/wasm/common.wat"),
    include_str!("../kernels/wasm/madd_plain.wat"),
    include_str!("../kernels/wasm/native.wat"),
    include_str!("../kernels/wasm/exact.wat"),
);

/// The exact kernels must not fuse anything, so they have no relaxed variant.
const RELAXED: &str = concat!(
    include_str!("../kernels/wasm/common.wat"),
    include_str!("../kernels/wasm/madd_relaxed.wat"),
    include_str!("../kernels/wasm/native.wat"),
);

const ENGINE: &str = "wasmi";
const PAGE: usize = 1 << 16;
const LARGEST_MEMORY: usize = 1 << 30;

struct WasmKernels(Module);

pub(crate) fn built_in() -> Result<ReadyKernels, Unusable> {
    let mut variants: Vec<(String, Box<dyn Executor>)> = Vec::new();
    for (label, text) in [("SIMD128", PLAIN), ("relaxed FMA", RELAXED)] {
        variants
            .push((label.into(), Box::new(WasmKernels::new(Path::new(label), text.as_bytes())?)));
    }
    Ok(ReadyKernels { executor: ENGINE.into(), variants })
}

/// A module in the binary or the text format.
pub(crate) fn module(path: &Path, bytes: &[u8]) -> Result<ReadyKernels, Unusable> {
    Ok(ReadyKernels::single(ENGINE, WasmKernels::new(path, bytes)?))
}

/// A module in the text format.
pub(crate) fn from_text(path: &Path, text: &str) -> Result<ReadyKernels, Unusable> {
    // Undecoded bytes are all in comments if the module is the same without them.
    if text.contains(UNDECODED)
        && let Ok(without) = wat::parse_str(text.replace(UNDECODED, ""))
        && wat::parse_str(text).ok() != Some(without)
    {
        return Err(Unusable::refused(&path.display().to_string(), NotText::Undecoded));
    }
    module(path, text.as_bytes())
}

impl WasmKernels {
    fn new(path: &Path, bytes: &[u8]) -> Result<Self, Unusable> {
        let name = &path.display().to_string();
        let binary = wat::Parser::new().parse_bytes(Some(path), bytes);
        let binary = binary.map_err(|error| Unusable::refused(name, error))?;
        let engine = Engine::new(Config::default().consume_fuel(true));
        let module =
            Module::new(&engine, binary).map_err(|error| Unusable::refused(name, error))?;
        if let Some(import) = module.imports().next() {
            let (from, item) = (import.module(), import.name());
            return Err(Unusable::refused(
                name,
                format!("it imports `{from}.{item}`, but may import nothing"),
            ));
        }
        let mut found = false;
        for entry in KernelEntry::ALL {
            let Some(export) = module.get_export(entry.name()) else { continue };
            let wanted = entry.parameters().iter().map(|parameter| match parameter {
                Parameter::Pointer | Parameter::U32 => &ValType::I32,
                Parameter::F32 => &ValType::F32,
            });
            found =
                export.func().is_some_and(|it| wanted.eq(it.params()) && it.results().is_empty());
            if !found {
                return Err(entry.wrong_signature(name));
            }
        }
        match module.get_export("memory") {
            _ if !found => Err(Unusable::no_entries(name, Platform::Wasm)),
            Some(ExternType::Memory(_)) => Ok(Self(module)),
            _ => Err(Unusable::refused(name, "it must export its memory as `memory`")),
        }
    }

    /// Buffers go in new pages, where they cannot meet the module's own data or stack.
    fn run(&self, call: &Call) -> Result<Vec<u8>, wasmi::Error> {
        let limits = StoreLimitsBuilder::new().memory_size(LARGEST_MEMORY).table_elements(1 << 20);
        let mut store = Store::new(self.0.engine(), limits.build());
        store.limiter(|limits: &mut StoreLimits| limits);
        store.set_fuel(call.budget())?;
        let instance = Instance::new(&mut store, &self.0, &[])?;
        let memory = instance.get_memory(&store, "memory").expect("checked when loaded");
        let function = instance.get_func(&store, call.entry.name()).expect("checked by the caller");

        let output = memory.data_size(&store);
        let mut values = Vec::new();
        for argument in &call.arguments {
            values.push(match argument {
                Argument::Buffer(bytes) => {
                    let address = memory.data_size(&store);
                    memory.grow(&mut store, bytes.len().div_ceil(PAGE) as u64)?;
                    memory.write(&mut store, address, bytes)?;
                    Val::I32(address as i32)
                }
                Argument::U32(word) => Val::I32(word.cast_signed()),
                Argument::F32(value) => Val::F32((*value).into()),
            });
        }
        function.call(&mut store, &values, &mut [])?;
        Ok(memory.data(&store)[output..][..call.output().len()].into())
    }
}

impl Executor for WasmKernels {
    fn call(&self, call: &Call) -> Result<Vec<u8>, CallFault> {
        self.0.get_export(call.entry.name()).ok_or(CallFault::Absent)?;
        self.run(call).map_err(|error| match error.as_trap_code() {
            Some(TrapCode::OutOfFuel) => CallFault::Failed(format!(
                "still running after about {} instructions",
                call.budget()
            )),
            _ => CallFault::Failed(format!("the module stopped: {error}")),
        })
    }
}
