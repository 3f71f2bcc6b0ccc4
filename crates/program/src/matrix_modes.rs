//! The last operand of AMP and SLIC instructions, whose numbers no manual gives.

use ipusim_isa::{Instruction, amp};

use crate::{Diagnostic, Diagnostics, Object, Section, SectionKind, Segment, Severity};

/// Each AMP or SLIC instruction of a section, with its offset and its mode.
fn uses(section: &Section) -> impl Iterator<Item = (u32, Instruction, u32)> {
    let code = section.instructions().take_while(|_| section.kind == SectionKind::Code);
    code.filter_map(|(offset, word, instruction)| {
        let instruction = instruction?;
        instruction.operation().attributes().matrix?;
        Some((offset, instruction, instruction.form.operands.last()?.extract(word) as u32))
    })
}

impl Object {
    /// The first format had the count of engines in bits 4:3. A number that has bit 5 can only have
    /// come from the SDK.
    pub(crate) fn convert_first_format_modes(&mut self) {
        for section in &mut self.sections {
            for (offset, Instruction { form, word }, mode) in uses(section).collect::<Vec<_>>() {
                if let (..32, Some(operand)) = (mode, form.operands.last()) {
                    let word = operand.insert(word, (mode >> 3 << 4 | mode & 7).into());
                    section.bytes[offset as usize..][..4].copy_from_slice(&word.to_le_bytes());
                }
            }
        }
    }
}

/// A warning for the first use of each number that none of the SDK's names has in our layout.
pub(crate) fn unknown_modes(segments: &[Segment]) -> Vec<Diagnostic> {
    let (mut seen, mut warnings) = (Vec::new(), Vec::new());
    for segment in segments {
        for (offset, instruction, mode) in uses(&segment.section) {
            let operation = instruction.operation();
            if amp::is_known_mode(operation, mode) || seen.contains(&mode) {
                continue;
            }
            seen.push(mode);
            let message = format!("the mode {mode} of `{operation}` fits no known layout");
            let warning = segment.error_at(offset, message, "its results may differ from a tile's")
                .note("bits 5:4 count the engines, and the low bits give the phase and the weights; the rest are ignored")
                .help("write a `TAMP_` or `TSLIC_` name");
            warnings.push(Diagnostic { severity: Severity::Warning, ..warning });
        }
    }
    warnings.truncate(Diagnostics::MAX_ERRORS);
    warnings
}
