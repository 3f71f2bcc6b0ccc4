//! Instruction statements.

use ipusim_isa::{Instruction, Mode, Operation};
use ipusim_program::{Diagnostic, RelocationKind, SectionKind, Site};

use super::Unit;
use super::deferred::Reference;
use crate::Result;
use crate::encode::{self, Argument, Encoded, Misfit, Mnemonic, Words, Written};
use crate::statement::Statement;
use crate::syntax::{self, first_word, half_literal, items, parse_all};

/// No form has half as many.
const MOST_OPERANDS: usize = 12;

/// An instruction that is ready to be emitted.
pub struct PendingWord {
    pub instruction: Instruction,
    pub site: Site,
    epoch: u32,
    mode: Mode,
    reference: Option<Reference>,
}

impl Unit<'_, '_> {
    pub(super) fn instruction(&mut self, statement: Statement) -> Result {
        let words = self.encode(statement);
        match (&mut self.bundle, words) {
            (Some(bundle), words) => bundle.add(words),
            (None, Ok((first, second))) => {
                self.emit_word(first, false)?;
                second.map_or(Ok(()), |word| self.emit_word(word, false))
            }
            // Keeping its room keeps later offsets, and so later messages, as they would have been.
            (None, Err(error)) => self.sections.append(&[0; 4], 1).and(Err(error)),
        }
    }

    fn encode(&mut self, statement: Statement) -> Result<Words<PendingWord>> {
        let (written, operands) = first_word(statement.source);
        let Some(mnemonic) = Mnemonic::find(written) else {
            return Err(self.unknown_mnemonic(statement, written, operands));
        };
        if mnemonic.name == "ldconst" && self.bundle.is_some() {
            let error = statement.error(
                written,
                "`ldconst` cannot be in a bundle, because it may be two instructions",
            );
            return Err(error.help("`setzi` loads up to 20 bits"));
        }
        let mut arguments = Vec::with_capacity(4);
        for text in items(operands).take(MOST_OPERANDS) {
            let group = parse_all(statement, text, |text| {
                syntax::group(text)
                    .map(|(rest, group)| (if group.is_some() { rest } else { "" }, group))
            })?;
            let value = match group {
                Some(group) => Written::Registers(group),
                None => self.immediate(statement, text, mnemonic.is_plain_access())?,
            };
            arguments.push(Argument { text, value });
        }
        let (first, second) = encode::encode(mnemonic, written, arguments, self.rules)
            .map_err(|misfit| self.place_misfit(statement, *misfit))?;
        Ok((self.word(statement, first)?, second.map(|it| self.word(statement, it)).transpose()?))
    }

    fn unknown_mnemonic(&self, statement: Statement, written: &str, operands: &str) -> Diagnostic {
        let error = statement
            .error(written, format!("unknown instruction or macro `{written}`"))
            .about(written);
        if written.eq_ignore_ascii_case("ret") {
            return error.help("`br $lr` returns from a call, and `exitz $mzero` ends a worker");
        }
        if is_narrow_store(&written.to_ascii_lowercase()) {
            return error.note("a tile stores whole words: 32 or 64 bits, never 8 or 16").help(
                "load the word with `ld32`, merge the new part into it, and store it with `st32`; \
                 no other worker may write that word meanwhile",
            );
        }
        let macros = self.macros.keys().map(|name| &**name);
        let error =
            error.suggest(written, macros.chain(encode::mnemonics().map(|name| -> &str { name })));
        match (error.help.is_empty(), operands.is_empty()) {
            (true, true) => error
                .help("a label needs a `:` after it, and a macro must be defined before its use"),
            _ => error,
        }
    }

    fn immediate(&mut self, statement: Statement, text: &str, is_access: bool) -> Result<Written> {
        let value = if let (word, "") = first_word(text)
            && let Some(bits) = syntax::integer(word)
        {
            Written::Constant(bits as i64)
        } else if let Some(bits) = half_literal(text) {
            Written::Constant(bits.into())
        } else if text.starts_with(['~', '!', '+']) && !is_access {
            let error =
                statement.error(text, format!("an operand cannot start with `{}`", &text[..1]));
            return Err(error.help(format!("write `({text})`")));
        } else {
            // An unknown register may have a suffix, which should not hide that it is unknown.
            let (name, after) = first_word(text);
            let has_suffix = name.starts_with('$')
                && (after.starts_with(':') || matches!(after, "+=" | "++" | ">>"));
            let expression = self.expression(statement, if has_suffix { name } else { text })?;
            match (expression.constant(), self.symbols.constant(&expression)) {
                (_, Err(unknown)) if has_suffix => return Err(self.blame(statement, name, unknown)),
                _ if has_suffix => {
                    return Err(statement.error(after, "only a register can have a suffix"));
                }
                (Some(value), _) => Written::Constant(value),
                (None, now) => Written::Symbolic { expression, now },
            }
        };
        Ok(value)
    }

    fn place_misfit(&self, statement: Statement, misfit: Misfit) -> Diagnostic {
        let Some(unknown) = misfit.unknown else {
            return statement.mark(misfit.error, misfit.part, &misfit.label);
        };
        let mut error = self.blame(statement, misfit.part, unknown);
        error.notes.extend(misfit.error.notes);
        error
    }

    fn word(&mut self, statement: Statement, encoded: Encoded) -> Result<PendingWord> {
        if let Some(register) = encoded.mistaken {
            let warning = Diagnostic::warning("an address cannot come from an aux register");
            self.report(statement.mark(
                warning,
                register,
                "this is encoded as the main register of the same number",
            ));
        }
        let reference = match encoded.waiting.map(|waiting| *waiting) {
            Some((kind, Argument { text, value: Written::Symbolic { expression, .. } })) => {
                let site = self.keep_site(statement, text)?;
                Some(Reference {
                    kind,
                    expression,
                    site,
                    left_to_linker: kind == RelocationKind::Run,
                })
            }
            _ => None,
        };
        let (site, epoch) = self.keep_origin(statement)?;
        Ok(PendingWord {
            instruction: encoded.instruction,
            site,
            epoch,
            mode: self.rules.mode,
            reference,
        })
    }

    pub(super) fn emit_word(&mut self, word: PendingWord, bundled: bool) -> Result {
        let start = self.sections.offset();
        let section = self.sections.section();
        if section.kind != SectionKind::Code && section.origins.is_empty() {
            let warning = Diagnostic::warning(format!(
                "code in the section `{}` cannot be run",
                section.name
            ))
            .at(word.site.clone(), "")
            .help("start the section's name with `.text.`, or give it the flags \"ax\"");
            self.report(warning);
        }
        if word.instruction.operation() == Operation::Rpt {
            self.note_repeat(&word);
        }
        if let Some(reference) = word.reference {
            self.await_value(start, reference)?;
        }
        let bits = word.instruction.word | if bundled { ipusim_isa::BUNDLE_BIT } else { 0 };
        self.sections.append(&bits.to_le_bytes(), 1)?;
        self.sections.attribute(start, word.site, word.epoch, Some(word.mode));
        Ok(())
    }
}

/// A store of 8 or 16 bits, by analogy with the tile's loads or as other processors spell it.
fn is_narrow_store(mnemonic: &str) -> bool {
    let width =
        mnemonic.strip_prefix("st").map(|rest| rest.trim_start_matches(char::is_alphabetic));
    width.is_some_and(|width| width.starts_with('8') || width.starts_with("16"))
        || matches!(mnemonic, "sb" | "sh" | "stb" | "sth" | "strb" | "strh")
}
