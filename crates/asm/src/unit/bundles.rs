//! The rules for bundles, and for the body of a `rpt`.

use ipusim_isa::{BUNDLE_BIT, Class, Instruction, Operation, Pipeline, Registers};
use ipusim_program::{Diagnostic, Severity, Site};

use super::Unit;
use super::instructions::Word;
use super::sections::Draft;
use crate::Result;
use crate::encode::FNOP;
use crate::statement::Statement;

/// What has come since a `{`.
pub struct Bundle {
    pub site: Site,
    halves: Vec<Word>,
    /// Whether it has had an error, after which nothing more is said about it.
    spoilt: bool,
}

impl Bundle {
    pub fn add(&mut self, words: Result<Vec<Word>>) -> Result {
        let was_spoilt = std::mem::replace(&mut self.spoilt, true);
        for word in words? {
            if self.halves.len() == 2 && !was_spoilt {
                let error = Diagnostic::error("a bundle holds only two instructions")
                    .at(word.site, "this is a third");
                return Err(error.related(self.site.span.clone(), "the bundle starts here"));
            }
            self.halves.truncate(1);
            self.halves.push(word);
        }
        self.spoilt = was_spoilt;
        Ok(())
    }
}

/// A `rpt`, whose body is checked once its size is known.
pub struct Repeat {
    section: usize,
    offset: u32,
    bundled: bool,
    site: Site,
}

impl Unit<'_, '_> {
    pub(super) fn open_bundle(&mut self, brace: Statement) -> Result {
        match self.bundle.replace(Bundle { site: brace.site(), halves: Vec::new(), spoilt: false })
        {
            Some(outer) => Err(Diagnostic::error("a bundle cannot start inside another")
                .related(outer.site, "this one has no `}`")),
            None => Ok(()),
        }
    }

    pub(super) fn close_bundle(&mut self, _: Statement) -> Result {
        let bundle =
            self.bundle.take().ok_or_else(|| Diagnostic::error("this `}` closes no bundle"))?;
        if bundle.spoilt {
            return self.sections.append(&[0; 8], 1);
        }
        let [mut main, mut aux] = <[Word; 2]>::try_from(bundle.halves).map_err(|halves| {
            let error =
                Diagnostic::error(format!("a bundle holds two instructions, not {}", halves.len()));
            error.at(bundle.site, "").help("fill the other half with `nop` (main) or `fnop` (aux)")
        })?;
        if self.switches.optimize
            && (pipeline(&main), pipeline(&aux)) == (Pipeline::Aux, Pipeline::Main)
        {
            std::mem::swap(&mut main, &mut aux);
        }
        if let Some(fault) = bundle_fault(&main, &aux) {
            let severity =
                if self.switches.any_bundle { Severity::Warning } else { Severity::Error };
            self.report(Diagnostic { severity, ..fault });
        }
        let is_padded_repeat =
            main.instruction.operation() == Operation::Rpt && aux.instruction.word == FNOP;
        if self.switches.optimize && is_padded_repeat && self.sections.offset() % 8 == 4 {
            return self.emit_word(main, false);
        }
        self.emit_word(main, true)?;
        self.emit_word(aux, true)
    }

    pub(super) fn note_repeat(&mut self, word: &Word, bundled: bool) {
        if self.switches.optimize {
            let section = self.sections.section();
            section.align = section.align.max(8);
        }
        let (section, offset) = (self.sections.current, self.sections.offset());
        self.repeats.push(Repeat { section, offset, bundled, site: word.site.clone() });
    }

    pub(super) fn check_repeats(&mut self) {
        for repeat in self.repeats.iter().filter(|_| !self.switches.any_repeat) {
            if let Some(error) = repeat.fault(&self.sections.all[repeat.section]) {
                self.session.report.add(error);
            }
        }
    }
}

fn pipeline(word: &Word) -> Pipeline {
    word.instruction.form.pipeline()
}

/// The registers that an instruction names as results, with every group in full.
fn destinations(Word { instruction, .. }: &Word) -> Registers {
    let written = instruction.form.operands.iter().filter(|operand| operand.role.writes());
    written.fold(Registers::NONE, |set, operand| set | operand.registers(instruction.word))
}

fn bundle_fault(main: &Word, aux: &Word) -> Option<Diagnostic> {
    if let Some(loner) = [main, aux].into_iter().find(|word| !word.instruction.form.coissue()) {
        let message = format!("`{}` cannot be in a bundle", loner.instruction.operation());
        return Some(Diagnostic::error(message).at(loner.site.clone(), ""));
    }
    let (first, second) = (pipeline(main), pipeline(aux));
    if (first, second) != (Pipeline::Main, Pipeline::Aux) {
        let error = Diagnostic::error("a bundle is a main instruction and then an aux one")
            .at(aux.site.clone(), format!("this is {second}"))
            .related(main.site.clone(), format!("this is {first}"));
        return Some(if first == second {
            error
        } else {
            error.help("swap them, or write `.allow_optimizations`")
        });
    }
    let shared = (destinations(main) & destinations(aux)).iter().next()?;
    let error = Diagnostic::error(format!("both halves of this bundle write `{shared}`"));
    Some(error.at(aux.site.clone(), "").related(main.site.clone(), ""))
}

impl Repeat {
    fn fault(&self, Draft { section, alignments, .. }: &Draft) -> Option<Diagnostic> {
        let start = self.offset + if self.bundled { 8 } else { 4 };
        let misaligned =
            Diagnostic::error("the body of a `rpt` must start on a multiple of 8 bytes");
        if !start.is_multiple_of(8) {
            let help = match self.bundled {
                true => "add a `nop` before it, or take the `rpt` out of its bundle",
                false => "bundle the `rpt` with `fnop`, or add a `nop` before it",
            };
            let label = format!("the body starts {start} bytes into `{}`", section.name);
            return Some(misaligned.at(self.site.clone(), label).help(help));
        } else if section.align < 8 {
            let label = format!("`{}` itself may be placed on any multiple of 4", section.name);
            return Some(
                misaligned.at(self.site.clone(), label).help("start the section with `.align 8`"),
            );
        }
        let bundles = u32::from(*section.bytes.get(self.offset as usize)?) + 1;
        let next_alignment = alignments.get(alignments.partition_point(|&offset| offset < start));
        let end = (start + 8 * bundles).min(next_alignment.copied().unwrap_or(u32::MAX));
        let words = section
            .bytes
            .get(start as usize..)?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes);
        let (offset, what) =
            (start..end).step_by(4).zip(words).find_map(
                |(offset, word)| match Instruction::decode(word)
                    .map(|instruction| instruction.operation().class())
                {
                    _ if word & BUNDLE_BIT == 0 => {
                        Some((offset, "an instruction outside a bundle"))
                    }
                    Some(Class::Control) => Some((offset, "a control instruction")),
                    Some(Class::System) => Some((offset, "a system instruction")),
                    _ => None,
                },
            )?;
        let plural = if bundles == 1 { "" } else { "s" };
        let error = Diagnostic::error(format!("the body of a `rpt` cannot hold {what}"))
            .at_known(section.origin_at(offset).map(|origin| &origin.site), "")
            .related(self.site.clone(), format!("this repeats the next {bundles} bundle{plural}"));
        Some(error)
    }
}
