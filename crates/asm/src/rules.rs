//! The rules for bundles and for the body of a `rpt`, which both directions need.

use ipusim_isa::{BUNDLE_BIT, Class, Instruction, Pipeline, Register, Registers};
use ipusim_program::Section;

pub enum BundleFault {
    /// The half at this index cannot co-issue.
    Solo(usize),
    Pipelines,
    BothWrite(Register),
}

pub fn bundle_fault(halves: [Instruction; 2]) -> Option<BundleFault> {
    if let Some(index) = halves.iter().position(|half| !half.form.coissue()) {
        return Some(BundleFault::Solo(index));
    } else if halves.map(|half| half.form.pipeline()) != [Pipeline::Main, Pipeline::Aux] {
        return Some(BundleFault::Pipelines);
    }
    let [main, aux] = halves.map(destinations);
    (main & aux).iter().next().map(BundleFault::BothWrite)
}

/// The registers that an instruction names as results, with every group in full.
fn destinations(instruction: Instruction) -> Registers {
    let written = instruction.form.operands.iter().filter(|operand| operand.role.writes());
    written.fold(Registers::NONE, |set, operand| set | operand.registers(instruction.word))
}

pub enum RepeatFault {
    /// The body starts at this offset.
    Misaligned(u32),
    SectionMisaligned,
    /// Of this many bundles, the word at `offset` is `what`.
    Holds {
        bundles: u32,
        offset: u32,
        what: &'static str,
    },
}

/// Checks the `rpt` at `offset`. Its body is followed only as far as the next of `alignments`.
pub fn repeat_fault(section: &Section, offset: u32, alignments: &[u32]) -> Option<RepeatFault> {
    let word = section.word(offset)?;
    let start = offset + if word & BUNDLE_BIT == 0 { 4 } else { 8 };
    if !start.is_multiple_of(8) {
        return Some(RepeatFault::Misaligned(start));
    } else if section.align < 8 {
        return Some(RepeatFault::SectionMisaligned);
    }
    let bundles = Instruction::decode(word)?.operand(1) as u32 + 1;
    let next_alignment = alignments.get(alignments.partition_point(|&offset| offset < start));
    let end = (start + 8 * bundles).min(next_alignment.copied().unwrap_or(u32::MAX));
    (start..end).step_by(4).find_map(|offset| {
        let word = section.word(offset)?;
        let what =
            match Instruction::decode(word).map(|instruction| instruction.operation().class()) {
                _ if word & BUNDLE_BIT == 0 => "an instruction outside a bundle",
                Some(Class::Control) => "a control instruction",
                Some(Class::System) => "a system instruction",
                _ => return None,
            };
        Some(RepeatFault::Holds { bundles, offset, what })
    })
}
