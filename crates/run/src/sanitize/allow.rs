//! Findings that a case says are meant.

use std::path::Path;

use ipusim_check::FindingKind;
use ipusim_program::{Program, Refusal};

use super::layout::extent;
use crate::{
    Allowance, Call, Finding, Loaded, Location,
    case::document::as_warning,
    report::finding::{Mention, finding},
};

/// Which of a case's allowances have been used.
#[derive(Clone)]
pub(super) struct Allowed(Vec<bool>);

impl Allowed {
    pub fn new(loaded: &Loaded) -> Self {
        Self(vec![false; loaded.case.allow.len()])
    }

    pub fn excuses(&mut self, loaded: &Loaded, finding: &Finding) -> bool {
        let mut is_excused = false;
        for (allowance, is_used) in loaded.case.allow.iter().zip(&mut self.0) {
            if covers(loaded.linked(), allowance, finding) {
                (is_excused, *is_used) = (true, true);
            }
        }
        is_excused
    }

    /// A warning for each allowance that has excused nothing.
    pub fn unused(&self, loaded: &Loaded, call: &Call) -> Vec<Finding> {
        let warn = |(index, Allowance { kind, at, .. }): (usize, &Allowance)| {
            let mut refusal = Refusal::new(format!("no `{kind}` at `{at}` was there to allow"));
            if file_and_line(at).is_none() && loaded.linked().symbol(at).is_none() {
                refusal = refusal.help("the program has no such label; write LABEL or FILE:LINE");
            }
            let warning = as_warning(loaded.case.locate(&format!("allow.{index}"), refusal));
            let kind = FindingKind::UnusedAllow;
            let entry =
                Mention { context: call.contexts()[0], pc: call.entry, label: String::new() };
            let located = finding(loaded.linked(), kind, warning.clone(), &entry, &[]);
            Finding { diagnostic: warning.code(kind.name()), ..located }
        };
        loaded
            .case
            .allow
            .iter()
            .enumerate()
            .filter(|&(index, _)| !self.0[index])
            .map(warn)
            .collect()
    }
}

fn file_and_line(at: &str) -> Option<(&str, u32)> {
    let (file, line) = at.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

/// Any place that the finding names will do, such as either side of a race.
fn covers(program: &Program, allowance: &Allowance, finding: &Finding) -> bool {
    let Allowance { kind, at, .. } = allowance;
    let is_there = |place: &Location| match file_and_line(at) {
        Some((file, line)) => {
            let file = file.trim_start_matches(['.', '/']);
            let mut spans = program.site_at(place.pc).into_iter().flat_map(|site| site.spans());
            // `tune` gives each instruction's original line in such a comment.
            let note = format!("// {}:{line}  ", file.rsplit('/').next().unwrap_or(file));
            spans.any(|it| {
                (it.line() == line && Path::new(it.file().name()).ends_with(file))
                    || it.file().line(it.line()).is_some_and(|text| text.contains(&note))
            })
        }
        None => {
            let mut labels = program.symbols().iter().filter(|it| it.name == *at);
            labels.any(|it| extent(program, it).contains(&place.pc))
        }
    };
    kind == finding.kind && (is_there(&finding.location) || finding.related.iter().any(is_there))
}
