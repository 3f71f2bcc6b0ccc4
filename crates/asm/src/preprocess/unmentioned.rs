//! Finds each `-D` that can have had no effect, which is nearly always a misspelt name.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use ipusim_program::{Diagnostic, Mentions, SourceFile};

use super::lexer::{Kind, Lexer, unspliced};

/// A warning for each of `defines` that none of the units names. Text that a condition switches off
/// counts, since other defines may switch it on; comments and strings do not.
pub fn unmentioned_defines<'a>(
    defines: &[(String, String)],
    units: impl IntoIterator<Item = &'a Mentions>,
) -> Vec<Diagnostic> {
    // A name may have parameters after it.
    let mut unmentioned: BTreeSet<&str> =
        defines.iter().filter_map(|(name, _)| name.trim().split(['(', ' ']).next()).collect();
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for unit in units {
        unmentioned.retain(|&name| !unit.indirect.contains(name));
        files.extend(unit.files.iter().filter(|file| seen.insert(Arc::as_ptr(file))));
    }
    let names = || files.iter().flat_map(|file| names_in(file));
    for name in names() {
        if unmentioned.is_empty() {
            break;
        }
        unmentioned.remove(&*name);
    }
    let warn = |name| {
        let message = format!("no source mentions `{name}`, so `-D {name}` has no effect");
        Diagnostic::warning(message).suggest(name, names())
    };
    unmentioned.into_iter().map(warn).collect()
}

fn names_in(file: &SourceFile) -> impl Iterator<Item = Cow<'_, str>> {
    let (text, mut lexer) = (file.text(), Lexer::default());
    std::iter::repeat_with(move || lexer.next(text))
        .take_while(|(kind, ..)| *kind != Kind::End)
        .filter(|(kind, ..)| *kind == Kind::Name)
        .map(|(_, _, range)| unspliced(&text[range]))
}
