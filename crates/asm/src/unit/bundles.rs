//! Collects bundles, and reports on them and on the body of each `rpt`.

use ipusim_isa::{Operation, Pipeline};
use ipusim_program::{Diagnostic, Section, Severity, Site};

use super::Unit;
use super::instructions::PendingWord;
use super::sections::Draft;
use crate::Result;
use crate::encode::{FNOP, Words};
use crate::rules::{BundleFault, RepeatFault, bundle_fault, repeat_fault};
use crate::statement::Statement;

/// What has come since a `{`.
pub struct Bundle {
    pub site: Site,
    halves: Vec<PendingWord>,
    /// Whether it has had an error, after which nothing more is said about it.
    spoilt: bool,
}

impl Bundle {
    pub fn add(&mut self, words: Result<Words<PendingWord>>) -> Result {
        let was_spoilt = std::mem::replace(&mut self.spoilt, true);
        let (first, second) = words?;
        for word in std::iter::once(first).chain(second) {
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
        let [mut main, mut aux] =
            <[PendingWord; 2]>::try_from(bundle.halves).map_err(|halves| {
                let error = Diagnostic::error(format!(
                    "a bundle holds two instructions, not {}",
                    halves.len()
                ));
                error
                    .at(bundle.site, "")
                    .help("fill the other half with `nop` (main) or `fnop` (aux)")
            })?;
        if self.switches.optimize
            && (pipeline(&main), pipeline(&aux)) == (Pipeline::Aux, Pipeline::Main)
        {
            std::mem::swap(&mut main, &mut aux);
        }
        if let Some(fault) = bundle_fault([main.instruction, aux.instruction]) {
            let severity =
                if self.switches.any_bundle { Severity::Warning } else { Severity::Error };
            let mut diagnostic = explain_bundle(fault, &main, &aux);
            diagnostic.severity = severity;
            self.report(diagnostic);
        }
        let is_padded_repeat =
            main.instruction.operation() == Operation::Rpt && aux.instruction.word == FNOP;
        if self.switches.optimize && is_padded_repeat && self.sections.offset() % 8 == 4 {
            return self.emit_word(main, false);
        }
        self.emit_word(main, true)?;
        self.emit_word(aux, true)
    }

    pub(super) fn note_repeat(&mut self, word: &PendingWord) {
        if self.switches.optimize {
            let section = self.sections.section();
            section.align = section.align.max(8);
        }
        let (section, offset) = (self.sections.current, self.sections.offset());
        self.repeats.push(Repeat { section, offset, site: word.site.clone() });
    }

    pub(super) fn check_repeats(&mut self) {
        for repeat in self.repeats.iter().filter(|_| !self.switches.any_repeat) {
            let Draft { section, alignments, .. } = &self.sections.all[repeat.section];
            if let Some(fault) = repeat_fault(section, repeat.offset, alignments) {
                self.session.report.add(repeat.explain(fault, section));
            }
        }
    }
}

fn pipeline(word: &PendingWord) -> Pipeline {
    word.instruction.form.pipeline()
}

fn explain_bundle(fault: BundleFault, main: &PendingWord, aux: &PendingWord) -> Diagnostic {
    match fault {
        BundleFault::Solo(index) => {
            let PendingWord { instruction, site, .. } = [main, aux][index];
            Diagnostic::error(format!("`{}` cannot be in a bundle", instruction.operation()))
                .at(site.clone(), "")
        }
        BundleFault::Pipelines => {
            let (first, second) = (pipeline(main), pipeline(aux));
            let error = Diagnostic::error("a bundle is a main instruction and then an aux one")
                .at(aux.site.clone(), format!("this is {second}"))
                .related(main.site.clone(), format!("this is {first}"));
            if first == second {
                error
            } else {
                error.help("swap them, or write `.allow_optimizations`")
            }
        }
        BundleFault::BothWrite(register) => {
            Diagnostic::error(format!("both halves of this bundle write `{register}`"))
                .at(aux.site.clone(), "")
                .related(main.site.clone(), "")
        }
    }
}

impl Repeat {
    fn explain(&self, fault: RepeatFault, section: &Section) -> Diagnostic {
        let (site, name) = (self.site.clone(), &section.name);
        let misaligned =
            Diagnostic::error("the body of a `rpt` must start on a multiple of 8 bytes");
        match fault {
            RepeatFault::Misaligned(start) => {
                let help = match start - self.offset {
                    4 => "bundle the `rpt` with `fnop`, or add a `nop` before it",
                    _ => "add a `nop` before it, or take the `rpt` out of its bundle",
                };
                misaligned
                    .at(site, format!("the body starts {start} bytes into `{name}`"))
                    .help(help)
            }
            RepeatFault::SectionMisaligned => misaligned
                .at(site, format!("`{name}` itself may be placed on any multiple of 4"))
                .help("start the section with `.align 8`"),
            RepeatFault::Holds { bundles, offset, what } => {
                let plural = if bundles == 1 { "" } else { "s" };
                Diagnostic::error(format!("the body of a `rpt` cannot hold {what}"))
                    .at(section.origin_at(offset).map_or(&site, |origin| &origin.site).clone(), "")
                    .related(site, format!("this repeats the next {bundles} bundle{plural}"))
            }
        }
    }
}
