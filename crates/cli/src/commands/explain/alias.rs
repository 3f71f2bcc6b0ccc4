//! Spellings that have no encoding of their own. The assembler is asked what they stand for, so
//! the answer cannot go stale.

use ipusim_asm::{Disk, Options, assemble};
use ipusim_isa::{Instruction, Operation};
use ipusim_program::SourceFile;

/// A statement, and what it assembles to.
pub struct Spelling {
    pub example: String,
    pub instructions: Vec<Instruction>,
}

/// Every mnemonic that the assembler takes, in alphabetical order.
pub fn mnemonics() -> Vec<&'static str> {
    let mut names: Vec<_> = ipusim_asm::mnemonics().collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl Spelling {
    /// An example of each way to write `mnemonic` that is not a form in the instruction table.
    pub fn of(mnemonic: &str) -> Vec<Self> {
        let forms = Operation::from_mnemonic(mnemonic).map_or(&[][..], Operation::forms);
        let mut syntaxes = ipusim_asm::syntaxes(mnemonic);
        syntaxes.retain(|syntax| forms.iter().all(|form| form.to_string() != *syntax));
        // A wide constant shows both halves of `ldconst`; the others refuse it.
        let example = |syntax: &String| {
            ["0x12345678", "2"].iter().find_map(|it| Self::assemble(fill_in(syntax, it)))
        };
        syntaxes.iter().filter_map(example).collect()
    }

    fn assemble(example: String) -> Option<Self> {
        let object = assemble(SourceFile::new("example", &example), &Options::default(), &Disk);
        let bytes: Vec<u8> = object.ok()?.sections.into_iter().flat_map(|it| it.bytes).collect();
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        Some(Self { instructions: words.map(Instruction::decode).collect::<Option<_>>()?, example })
    }

    pub fn meaning(&self) -> String {
        self.instructions.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
    }
}

/// Turns `mov $aDst:Dst+1, $aX:X+1` into `mov $a0:1, $a2:3`.
fn fill_in(syntax: &str, constant: &str) -> String {
    let Some((mnemonic, operands)) = syntax.split_once(' ') else { return syntax.into() };
    let operand = |(position, text): (usize, &str)| match text.get(..2) {
        Some(file @ ("$m" | "$a")) if text.ends_with("+1") => {
            format!("{file}{}:{}", 2 * position, 2 * position + 1)
        }
        Some(file @ ("$m" | "$a")) => format!("{file}{position}"),
        _ => constant.into(),
    };
    let operands: Vec<_> = operands.split(", ").enumerate().map(operand).collect();
    format!("{mnemonic} {}", operands.join(", "))
}
