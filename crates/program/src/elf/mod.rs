//! Relocatable ELF files, with Graphcore's machine number, flags and relocations.
//!
//! Graphcore's objects do not say which code is the supervisor's. Ours mark each change with a local
//! symbol, as Arm's mapping symbols do; for an object with no marks, the modes are inferred.
//!
//! Another local symbol gives the version of our format. An object with marks and no version is of
//! the first, whose AMP and SLIC modes have other numbers than the SDK's.

mod linked;
mod merge;
mod read;
mod write;

use ipusim_isa::{Arch, Mode};
use object::elf;

pub use self::merge::merge;
pub use self::read::{is_elf, read_elf};
pub use self::write::write_elf;

const FORMAT_SYMBOL: &str = "$ipusim.format";
const FORMAT: u32 = 2;

const MACHINE: elf::Machine = elf::Machine(248);
const OS_ABI: elf::OsAbi = elf::OsAbi(255);

/// Few enough that, with a table of relocations for each, section numbers fit in 16 bits.
pub(crate) const MAX_SECTIONS: usize = 30_000;

const fn flags(arch: Arch) -> u32 {
    match arch {
        Arch::Ipu2 => 0x02,
        Arch::Ipu21 => 0x21,
    }
}

const fn mark(mode: Mode) -> &'static str {
    match mode {
        Mode::Supervisor => "$supervisor",
        Mode::Worker => "$worker",
    }
}
