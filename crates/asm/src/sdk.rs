//! What the Poplar SDK would supply: predefined macros, headers and the tile's constants.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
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

const PRAGMA_ONCE: &str = "#pragma once\n";

pub fn header(name: &str, arch: Arch) -> Option<Arc<SourceFile>> {
    let text = match HEADERS.iter().position(|&header| header == name) {
        Some(which @ (0 | 1)) => return Some(Arc::clone(&tables(arch).headers[which])),
        Some(2) => STACK_SIZES,
        Some(_) => VECTOR_TYPES,
        None if EMPTY_HEADERS.contains(&name.strip_prefix("colossus/").unwrap_or(name)) => "",
        None => return None,
    };
    Some(built_in(name, text))
}

fn built_in(name: &str, text: &str) -> Arc<SourceFile> {
    SourceFile::new(format!("<built-in>/{name}"), [PRAGMA_ONCE, text].concat())
}

/// One `#define` of the header of constants.
pub struct Constant {
    pub name: Arc<str>,
    pub value: u32,
    pub digits: String,
    /// Where the name starts in the header.
    start: usize,
}

impl Constant {
    pub fn name_range(&self) -> Range<usize> {
        self.start..self.start + self.name.len()
    }

    pub fn digits_range(&self) -> Range<usize> {
        let start = self.name_range().end + 1;
        start..start + self.digits.len()
    }
}

struct Tables {
    values: BTreeMap<String, u32>,
    lines: Vec<Constant>,
    line_by_name: HashMap<Arc<str>, usize>,
    /// The header of constants, under both its names.
    headers: [Arc<SourceFile>; 2],
}

impl Tables {
    fn new(arch: Arch) -> Self {
        let values = collect(arch);
        let (mut text, mut lines) = (String::new(), Vec::new());
        for (name, &value) in &values {
            text += "#define ";
            let (start, digits) = (PRAGMA_ONCE.len() + text.len(), value.to_string());
            text.extend([name, " ", &digits, "\n"]);
            lines.push(Constant { name: name.as_str().into(), value, digits, start });
        }
        let line_by_name = lines.iter().map(|line| Arc::clone(&line.name)).zip(0..).collect();
        let headers = [0, 1].map(|which| built_in(HEADERS[which], &text));
        Self { values, lines, line_by_name, headers }
    }
}

fn tables(arch: Arch) -> &'static Tables {
    static IPU2: LazyLock<Tables> = LazyLock::new(|| Tables::new(Arch::Ipu2));
    static IPU21: LazyLock<Tables> = LazyLock::new(|| Tables::new(Arch::Ipu21));
    match arch {
        Arch::Ipu2 => &IPU2,
        Arch::Ipu21 => &IPU21,
    }
}

pub fn constants(arch: Arch) -> &'static BTreeMap<String, u32> {
    &tables(arch).values
}

pub fn constant(arch: Arch, name: &str) -> Option<&'static Constant> {
    let Tables { lines, line_by_name, .. } = tables(arch);
    line_by_name.get(name).map(|&line| &lines[line])
}

/// The lines of `file`, in order of name, if it is the header of constants.
pub fn constants_in(file: &Arc<SourceFile>, arch: Arch) -> Option<&'static [Constant]> {
    let Tables { lines, headers, .. } = tables(arch);
    headers.iter().any(|header| Arc::ptr_eq(header, file)).then_some(lines)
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
