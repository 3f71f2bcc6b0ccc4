//! Our stand-in for the SDK's runtime, which compiled code calls.
//!
//! What touches memory, and integer division, is IPU assembly in `routines.S`. The rest is done by
//! the host, when a context reaches the `trap` in that routine's stub.

mod arithmetic;
mod host;
mod output;
mod printf;
mod watch;

use std::{
    collections::{BTreeSet, HashMap},
    sync::LazyLock,
};

use ipusim_isa::Arch;
use ipusim_program::{Object, Program, Routine, SourceFile};
use ipusim_tile::Context;

pub(crate) use self::watch::{CallWatch, Need, Watcher};
pub use self::{
    output::Printed,
    watch::{RuntimeUse, is_call},
};
use crate::{Field, MemoryMap, Step, Target, Word};

const WORKER_LIMIT: &str = "__worker_stack_max_growth_plus_one";
const SUPERVISOR_LIMIT: &str = "__supervisor_stack_max_growth_plus_one";
const SUPERVISOR_BASE: &str = "__supervisor_base";

/// A section for each routine. Code for the earliest architecture runs on all.
static LIBRARY: LazyLock<Object> = LazyLock::new(|| {
    let text = String::from(include_str!("routines.S")) + &host::stubs();
    let options = ipusim_asm::Options { arch: Arch::Ipu2, ..Default::default() };
    ipusim_asm::assemble(SourceFile::new("<runtime>", text), &options, &[])
        .unwrap_or_else(|errors| panic!("the runtime does not assemble: {errors}"))
});

static ROUTINES: LazyLock<HashMap<&str, Routine>> = LazyLock::new(|| {
    let routines = LIBRARY.sections.iter().filter_map(|section| {
        let name = section.name.strip_prefix(".text.")?;
        Some((name, Routine { name, library: &LIBRARY, section }))
    });
    routines.collect()
});

/// The supervisor calls `__divsi3` as `__supervisor_divsi3`, and `memcpy` as `__supervisor_memcpy`.
pub(crate) fn routine(symbol: &str) -> Option<Routine<'static>> {
    let bare = symbol.strip_prefix("__supervisor_");
    let underscored = || ROUTINES.get(&*format!("__{}", bare?));
    ROUTINES.get(bare.unwrap_or(symbol)).or_else(underscored).copied()
}

/// Whether a program that leaves this symbol undefined gets it from the runtime.
pub fn is_in_runtime(symbol: &str) -> bool {
    [WORKER_LIMIT, SUPERVISOR_LIMIT, SUPERVISOR_BASE].contains(&symbol) || routine(symbol).is_some()
}

/// The value of a symbol that a compiled function checks its stack against.
pub(crate) fn stack_symbol(map: &MemoryMap, symbol: &str) -> Option<u32> {
    // It is the immediate of a `cmpult`.
    let limit = |context| (map.stack(context).len() as u32 + 1).min(u16::MAX.into());
    match symbol {
        WORKER_LIMIT => Some(limit(Context::WORKERS[0])),
        SUPERVISOR_LIMIT => Some(limit(Context::SUPERVISOR)),
        SUPERVISOR_BASE => Some(map.supervisor_stack.end),
        _ => None,
    }
}

/// The segments where calls may start, or that the case gives them a pointer to. With `any`, all.
pub(crate) fn entry_segments(program: &Program, steps: &[Step], any: bool) -> Vec<usize> {
    if any {
        return (0..program.segments().len()).collect();
    }
    let mut names = BTreeSet::new();
    for step in steps {
        names.insert(&*step.entry);
        for (_, word) in &step.registers {
            if let Word::Address(name, _) = word {
                names.insert(name);
            }
        }
        add_targets(&step.vertex, &mut names);
    }
    let entries = program.symbols().iter().filter(|it| names.contains(&*it.name));
    entries.map(|symbol| symbol.segment).collect()
}

fn add_targets<'a>(fields: &'a [Field], names: &mut BTreeSet<&'a str>) {
    for field in fields {
        match field {
            Field::Vector(_, Target::Slice(slice)) => _ = names.insert(&slice.name),
            Field::Vector(_, Target::Fields(inner)) => add_targets(inner, names),
            _ => {}
        }
    }
}
