//! The cycles of each line of source.

use std::{collections::BTreeMap, sync::Arc};

use ipusim_program::{ExpansionKind, Program, SourceFile, Span};
use serde::Serialize;

use crate::{Counts, Work, place::label};

/// A line of source or, for code that has none, one issue group.
#[derive(Clone, Debug, Serialize)]
pub struct LineProfile {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: String,
    /// That of the instructions written here. A bundle counts at its first half.
    #[serde(flatten)]
    pub work: Work,
    /// The cycles of the macros that are called here.
    pub macro_cycles: u64,
    #[serde(skip)]
    pub source: Option<Arc<SourceFile>>,
}

/// In order of file and line.
pub fn find(program: &Program, groups: &Counts) -> Vec<LineProfile> {
    let mut lines: BTreeMap<(&str, u32), LineProfile> = BTreeMap::new();
    let mut sourceless = Vec::new();
    for (&address, group) in groups {
        let Some(site) = program.site_at(address) else {
            let text =
                format!("{}: {}", label(program, address), crate::trace::text(&group.instructions));
            let work = group.work();
            sourceless.push(LineProfile {
                file: None,
                line: None,
                text,
                work,
                macro_cycles: 0,
                source: None,
            });
            continue;
        };
        let key = |span| (Span::file(span).name(), span.line());
        lines.entry(key(&site.span)).or_insert_with(|| LineProfile::new(&site.span)).work +=
            group.work();
        // A recursive macro is called from one line many times over.
        let mut charged = vec![key(&site.span)];
        for call in site.expansions().filter(|it| !matches!(it.kind, ExpansionKind::Repeat(_))) {
            let span = &call.call.span;
            if !charged.contains(&key(span)) {
                charged.push(key(span));
                lines.entry(key(span)).or_insert_with(|| LineProfile::new(span)).macro_cycles +=
                    group.work().cycles;
            }
        }
    }
    lines.into_values().chain(sourceless).collect()
}

impl LineProfile {
    fn new(span: &Span) -> Self {
        let (source, line) = (span.file(), span.line());
        Self {
            file: Some(source.name().into()),
            line: Some(line),
            text: source.line(line).unwrap_or_default().into(),
            work: Work::default(),
            macro_cycles: 0,
            source: Some(Arc::clone(source)),
        }
    }
}
