//! `help`, and completion.

use super::{
    Console,
    command::{COMMANDS, CommandSpec, TOPICS, first_word, lookup},
};
use crate::{
    error::Result,
    expression::is_in_word,
    location::code_labels,
    text::{file_name, table},
};

/// What the placeholders in the commands' arguments stand for.
const TERMS: [(&str, &str); 8] = [
    ("LOCATION", "LABEL, LINE, FILE:LINE or *ADDRESS"),
    ("FILTER", "`worker N` or `supervisor`, and `if EXPR`; either may be left out"),
    (
        "EXPR",
        "C, on $m4, $a0:1, $a0:1.f16[2], $FP_CTL.ESR, $AACC, $CWEI, out[3], out[3:8], {f16}$m2",
    ),
    (
        "TEXT",
        "with %d, %u, %x, %f, %e, %g, %p (a pointer by name), %s (a value as what it is) and \\n",
    ),
    ("BUFFER", "a buffer, an expectation or a data symbol"),
    ("ADDRESS", "a buffer, an element of one, or an EXPR that gives a number"),
    ("FORMAT", "x, d, u, t, f, i, a size (b, h, w, g) or a type (f16, f32, f8, f152, u8, i16 ...)"),
    ("VALUE", "an EXPR, which fills an array, or a list such as {1, 2.5}"),
];

pub(super) fn help(name: &str) -> Result<Vec<String>> {
    let entries = match first_word(name).0 {
        "" => COMMANDS.iter().collect(),
        name => vec![lookup(name)?],
    };
    let row = |it: &&CommandSpec| {
        vec![format!("{} {}", it.names.join(", "), it.arguments), it.summary.into()]
    };
    let used =
        TERMS.iter().filter(|(term, _)| entries.iter().any(|it| it.arguments.contains(term)));
    let terms: Vec<_> = used.map(|&(term, meaning)| vec![term.into(), meaning.into()]).collect();
    let mut lines = table(&entries.iter().map(row).collect::<Vec<_>>(), |_| false);
    lines.extend((!terms.is_empty()).then(String::new));
    lines.extend(table(&terms, |_| false));
    Ok(lines)
}

impl Console {
    /// Where the last word of `line` starts, and the words that it could become.
    pub fn complete(&self, line: &str) -> (usize, Vec<String>) {
        let is_first = !line.trim_start().contains([' ', '/']);
        let before =
            line.trim_end_matches(|c| is_in_word(c) || "$.".contains(c) || is_first && c == '-');
        let command =
            before.trim_start().split([' ', '/']).next().and_then(|name| lookup(name).ok());
        let (session, program) = (&self.session, self.session.program());
        let names = || session.scope_of(session.context()).names();
        let mut words: Vec<String> = match command.map(|entry| (entry.names[0], entry.arguments)) {
            _ if is_first && line.contains(['$', '[', '(']) => names(),
            _ if is_first => command_names(),
            Some(("help", _)) => command_names(),
            Some(("info", _)) if first_word(before.trim()).1.is_empty() => {
                TOPICS.map(|it| it.0.into()).into()
            }
            Some((_, arguments)) if arguments.contains("LOCATION") && !before.contains(" if") => {
                (code_labels(program).map(|label| label.name.clone()))
                    .chain(program.files().iter().map(|file| format!("{}:", file_name(file))))
                    .chain(["worker", "supervisor", "if"].map(String::from))
                    .collect()
            }
            _ => names(),
        };
        words.retain(|word| word.starts_with(&line[before.len()..]));
        words.sort();
        words.dedup();
        (before.len(), words)
    }

    /// As [`complete`](Self::complete), where a line may also be an expression.
    pub(crate) fn complete_bare(&self, line: &str) -> (usize, Vec<String>) {
        let (start, mut words) = self.complete(line);
        if line[..start].trim().is_empty() {
            let names = self.session.scope_of(self.session.context()).names();
            words.extend(names.into_iter().filter(|it| it.starts_with(&line[start..])));
            words.sort();
            words.dedup();
        }
        (start, words)
    }
}

fn command_names() -> Vec<String> {
    COMMANDS.iter().map(|entry| entry.names[0].into()).collect()
}
