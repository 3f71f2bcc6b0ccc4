//! What the Poplar SDK would supply: predefined macros, headers and the tile's constants.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use ipusim_isa::{Arch, Mode, WORKERS, amp, csr, memory};
use ipusim_program::SourceFile;

pub const HEADERS: [&str; 4] = [
    "arch/gc_tile_defines.h",
    "poplar/TileConstants.hpp",
    "poplar/StackSizeDefs.hpp",
    "poplar/AvailableVTypes.h",
];

/// Old PopLibs files include these, at the top or under `colossus/`. The constants that they held
/// need no header here.
const EMPTY_HEADERS: [&str; 3] = ["tilearch.h", "tileimplconsts.h", "tileimplconsts_tommy.h"];

/// The define for sources from before `.supervisor` existed.
pub const INFER_CONTEXT: &str = "IPUSIM_INFER_CONTEXT";

/// Bit 31 says that a size includes all that the function calls.
const STACK_SIZES: &str = "\
#define FUNCTION_IS_WORKER \"ax\"
.macro DEF_STACK_USAGE size, name:vararg
.stack_usage (\\size) + 0x80000000, \\name
.endm
.macro DEF_STACK_SIZE_OWN size, name:vararg
.stack_usage \\size, \\name
.endm
";

/// The other scaled pointers and `VECTORLIST_AVAIL_DELTAN` belong to the first IPU.
const VECTOR_TYPES: &str = "\
#define VECTOR_AVAIL_SHORT_SPAN 1
#define VECTOR_AVAIL_SCALED_PTR128 1
";

const KIB: u32 = 1024;
const ADDRESS_BITS: u32 = (memory::END - 1).ilog2() + 1;

/// The ISA's memory parameters. It counts `TMEM_ELEMSIZE` and `TMEM_SIZE` in KiB too, but PopLibs
/// uses the first as bytes, and the second goes with it.
const MEMORY: &[(&str, u32)] = &[
    ("TMEM_BASE_ADDR", memory::BASE),
    ("TMEM_REGION0_BASE_ADDR", memory::BASE),
    ("TMEM_REGION1_BASE_ADDR", memory::REGION1),
    ("TMEM_SIZE", memory::BYTES),
    ("TMEM_ELEMSIZE", memory::ELEMENT_BYTES),
    ("TMEM_REGION0_SIZE", (memory::REGION1 - memory::BASE) / KIB),
    ("TMEM_REGION1_SIZE", (memory::END - memory::REGION1) / KIB),
    ("TMEM_BASE_ADDR_WORD", memory::BASE / 4),
    ("TMEM_SIZE_WORDS", memory::BYTES / 4),
    ("TMEM_ATOMSIZE", u64::BITS),
    ("TMEM_BYTE_ADDRESS_WIDTH", ADDRESS_BITS),
    ("TMEM_WORD_ADDRESS_WIDTH", ADDRESS_BITS - 2),
    ("TMEM_DWORD_ADDRESS_WIDTH", ADDRESS_BITS - 3),
    ("TMEM_BYTE_MAX_ADDRESS_WIDTH", memory::ADDRESS_MASK.count_ones()),
    ("TMEM_FULL_ADDRESS_MASK", memory::ADDRESS_MASK),
    ("TMEM_NUM_REGIONS", 2),
];

pub fn predefined(arch: Arch) -> Arc<SourceFile> {
    let version = arch.name().trim_start_matches("ipu");
    let text = format!(
        "#define __IPU__ 1\n#define __IPU_ARCH_VERSION__ {version}\n\
         #define __IPU_REPEAT_COUNT_SIZE__ 16\n#define __ASSEMBLER__ 1\n"
    );
    SourceFile::new("<built-in>", text)
}

pub fn header(name: &str, arch: Arch) -> Option<Arc<SourceFile>> {
    let mut text = String::from("#pragma once\n");
    match HEADERS.iter().position(|&header| header == name) {
        Some(0 | 1) => constants(arch).iter().for_each(|(name, value)| {
            let _ = writeln!(text, "#define {name} {value}");
        }),
        Some(2) => text += STACK_SIZES,
        Some(_) => text += VECTOR_TYPES,
        None if EMPTY_HEADERS.contains(&name.strip_prefix("colossus/").unwrap_or(name)) => {}
        None => return None,
    }
    Some(SourceFile::new(format!("<built-in>/{name}"), text))
}

pub fn constants(arch: Arch) -> &'static BTreeMap<String, u32> {
    static IPU2: LazyLock<BTreeMap<String, u32>> = LazyLock::new(|| collect(Arch::Ipu2));
    static IPU21: LazyLock<BTreeMap<String, u32>> = LazyLock::new(|| collect(Arch::Ipu21));
    match arch {
        Arch::Ipu2 => &IPU2,
        Arch::Ipu21 => &IPU21,
    }
}

fn collect(arch: Arch) -> BTreeMap<String, u32> {
    let plain = [
        ("CTXT_WORKERS", WORKERS as u32),
        ("TEXCH_SYNCZONE_LOCAL", 2),
        ("TSTACC_P0", 0),
        ("TSTACC_P1", 1),
        ("TISTACC_P0", 0),
        ("TISTACC_P1", 1),
    ];
    let mut constants = amp::constants();
    let named = plain.into_iter().chain(MEMORY.iter().copied());
    constants.extend(named.map(|(name, value)| (name.into(), value)));
    for register in csr::ALL.iter().filter(|register| register.since <= arch) {
        let spaces: &[&str] = match register.mode {
            Some(Mode::Supervisor) => &["S"],
            Some(Mode::Worker) => &["W"],
            None => &["C", "S", "W"],
        };
        for space in spaces {
            let prefix = format!("CSR_{space}_{}", register.name);
            constants.push((format!("{prefix}__INDEX"), register.index.into()));
            for field in register.fields {
                constants.push((format!("{prefix}__{}__SHIFT", field.name), field.shift));
                constants.push((format!("{prefix}__{}__MASK", field.name), field.mask()));
            }
        }
    }
    constants.into_iter().collect()
}
