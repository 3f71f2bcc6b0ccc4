//! What was never reached, as a person would list it.

use std::fmt;

use ipusim_run::printable;
use serde::Serialize;

use super::{Coverage, FileCoverage};

/// A stretch of lines that never ran, or a branch that only went one way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    pub file: String,
    pub line: u32,
    pub last_line: u32,
    /// `never ran`, `never taken`, `always taken`, `never skipped` or `always skipped`.
    pub what: &'static str,
    /// For a branch in a macro, the outermost call, as `FILE:LINE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub called_at: Option<String>,
}

impl Coverage {
    /// In order of file and line.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps: Vec<_> = self.files.values().flat_map(|file| self.gaps_in(file)).collect();
        gaps.sort();
        gaps.dedup();
        gaps
    }

    fn gaps_in(&self, file: &FileCoverage) -> Vec<Gap> {
        let gap = |line, last_line, what, called_at| Gap {
            file: file.name.clone(),
            line,
            last_line,
            what,
            called_at,
        };
        let lines: Vec<_> = file.lines.iter().map(|(&line, &runs)| (line, runs > 0)).collect();
        let unrun = lines.chunk_by(|a, b| a.1 == b.1).filter(|stretch| !stretch[0].1);
        let unrun = unrun.map(|it| gap(it[0].0, it[it.len() - 1].0, "never ran", None));
        let one_way = file.branches.iter().filter_map(|(place, branch)| {
            let what = match (branch.is_repeat, branch.ways.map(|it| it > 0)) {
                (false, [true, false]) => "never taken",
                (false, [false, true]) => "always taken",
                (true, [true, false]) => "never skipped",
                (true, [false, true]) => "always skipped",
                _ => return None,
            };
            let call = place.calls.last();
            let call = call.map(|(path, line)| format!("{}:{line}", self.files[path].name));
            Some(gap(place.line, place.line, what, call))
        });
        unrun.chain(one_way).collect()
    }
}

/// `k.S:41-44: never ran`
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", printable(&self.file), self.line)?;
        if self.last_line != self.line {
            write!(f, "-{}", self.last_line)?;
        }
        write!(f, ": {}", self.what)?;
        self.called_at.iter().try_for_each(|it| write!(f, ", as called at {}", printable(it)))
    }
}
