//! Most of a source is copied as it stands. Such tokens skip expansion, and are written in runs.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Gap, Kind, Token};
use super::{Preprocessor, Result, sets_symbol};
use crate::text::{CompactSite, Provenance};

impl Preprocessor<'_, '_> {
    /// Does what [`step`](Self::step) would, up to the first token of the file that may need more
    /// than copying. Nothing may be left over from an expansion.
    pub(super) fn copy_plain_tokens(&mut self, previous: &mut Option<Token>) -> Result {
        let (index, mut lexer) = (self.file().index, self.file().lexer);
        let file = Arc::clone(&self.sites.files[index as usize]);
        let source = file.text();
        let mut run = 0..0;
        loop {
            let mut after = lexer;
            let (kind, gap, range) = after.next(source);
            let text = &source[range.clone()];
            let word = match self.spellings.find(text) {
                _ if text.is_empty() || matches!(kind, Kind::Directive | Kind::UnclosedComment) => {
                    break;
                }
                Some(word) => word,
                None if text.contains('\n') => break,
                None => self.intern(text),
            };
            // The names in `DYNAMIC` all start with `__`.
            if kind == Kind::Name
                && (self.macros.get(word).is_some() || text.starts_with("__") || sets_symbol(text))
            {
                break;
            }
            lexer = after;
            let place = CompactSite::new(index, range.clone());
            self.count_token(kind, place)?;
            if kind == Kind::Newline && previous.is_none() {
                continue;
            }
            self.session.budget.text.spend(text.len())?;
            let spaced = gap == Gap::Space && previous.is_some() && kind != Kind::Newline;
            let continues_run = match spaced {
                true => range.start == run.end + 1 && source.as_bytes()[run.end] == b' ',
                false => range.start == run.end,
            };
            if run.is_empty() || !continues_run {
                self.write_run(index, source, run);
                self.output.string.extend(spaced.then_some(' '));
                run = range.clone();
            }
            run.end = range.end;
            *previous =
                (kind != Kind::Newline).then_some(Token { kind, word, gap, painted: false, place });
        }
        self.write_run(index, source, run);
        self.file().lexer = lexer;
        Ok(())
    }

    fn write_run(&mut self, file: u32, source: &str, run: Range<usize>) {
        let place = CompactSite::new(file, run.clone());
        self.output.push(&source[run], Provenance { place, epoch: self.epoch });
    }
}
