//! Which lines ran, and which ways their branches went.
//!
//! [`Visits`] counts by address while a program runs. [`Coverage`] holds the same by place in the
//! source, so it adds up over programs that were built with different defines.

mod gaps;
mod lcov;
mod visits;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use ipusim_files::paths;
use ipusim_isa::{Instruction, Register, Transfer};
use ipusim_program::{Program, Site, Span};

pub use gaps::Gap;
pub use visits::Visits;

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// By resolved path.
    files: BTreeMap<PathBuf, FileCoverage>,
}

#[derive(Clone, Debug, Default)]
struct FileCoverage {
    /// What messages call it.
    name: String,
    /// How often each line with code ran. A macro's line counts for all its uses.
    lines: BTreeMap<u32, u64>,
    branches: BTreeMap<BranchPlace, Branch>,
}

/// Each use of a macro has branches of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct BranchPlace {
    line: u32,
    /// The macro calls that led here, innermost first.
    calls: Vec<(PathBuf, u32)>,
    /// Among those of the section that have the same line and calls.
    ordinal: usize,
}

#[derive(Clone, Copy, Debug)]
struct Branch {
    is_repeat: bool,
    /// How often it went on to the next group, and how often it jumped.
    ways: [u64; 2],
}

/// How many lines, or branch directions, were reached, and how many there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Share {
    pub reached: usize,
    pub total: usize,
}

impl FromIterator<u64> for Share {
    fn from_iter<T: IntoIterator<Item = u64>>(counts: T) -> Self {
        counts.into_iter().fold(Self::default(), |sum, count| Self {
            reached: sum.reached + usize::from(count > 0),
            total: sum.total + 1,
        })
    }
}

impl Coverage {
    /// Adds runs of `program`. This walks all its code, so first [merge](Visits::merge) the runs.
    pub fn add(&mut self, program: &Program, visits: &Visits) {
        let mut resolved: HashMap<String, PathBuf> = HashMap::new();
        let mut place = |span: &Span| {
            let name = span.file().name();
            if !resolved.contains_key(name) {
                resolved.insert(name.into(), paths::resolve(Path::new(name)));
            }
            (resolved[name].clone(), span.line())
        };
        let (mut counted, mut ordinals) = (HashSet::new(), HashMap::new());
        // Padding and data are no code to cover.
        for (range, site) in program.statements().filter(|it| !it.1.span.text().starts_with('.')) {
            let Some(segment) = program.segment_at(range.start) else { continue };
            let runs = range.clone().step_by(4).map(|it| visits.runs(it)).max().unwrap_or(0);
            for at in std::iter::once(site).chain(site.expansions().map(|it| &it.call)) {
                let (path, line) = place(&at.span);
                // One use of a line runs as often as the first of its instructions that does.
                let used = (segment.address(), path.clone(), line, expansion_of(at));
                let is_first = runs > 0 && counted.insert(used);
                *self.file(path, &at.span).lines.entry(line).or_default() +=
                    if is_first { runs } else { 0 };
            }
            for address in range.step_by(4) {
                let bytes = &segment.bytes()[(address - segment.address()) as usize..];
                let word = bytes.first_chunk().copied().map(u32::from_le_bytes);
                let Some(is_repeat) = word.and_then(|word| fork(word, address)) else { continue };
                let (path, line) = place(&site.span);
                let calls: Vec<_> = site.spans().skip(1).map(&mut place).collect();
                let same = (segment.address(), path.clone(), line, calls.clone());
                let ordinal = *ordinals.entry(same).and_modify(|it| *it += 1).or_insert(0);
                let branch = Branch { is_repeat, ways: visits.ways(address) };
                self.file(path, &site.span)
                    .add_branch(BranchPlace { line, calls, ordinal }, branch);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (path, FileCoverage { name, lines, branches }) in other.files {
            let file = self.files.entry(path).or_default();
            file.name = name;
            lines.into_iter().for_each(|(line, runs)| *file.lines.entry(line).or_default() += runs);
            branches.into_iter().for_each(|(place, branch)| file.add_branch(place, branch));
        }
    }

    pub fn lines(&self) -> Share {
        self.files.values().flat_map(|file| file.lines.values().copied()).collect()
    }

    pub fn directions(&self) -> Share {
        self.files.values().flat_map(|file| file.branches.values().flat_map(|it| it.ways)).collect()
    }

    fn file(&mut self, path: PathBuf, span: &Span) -> &mut FileCoverage {
        self.files.entry(path).or_insert_with(|| FileCoverage {
            name: paths::tidy(Path::new(span.file().name())).to_string_lossy().into(),
            ..FileCoverage::default()
        })
    }
}

impl FileCoverage {
    fn add_branch(&mut self, place: BranchPlace, branch: Branch) {
        let known = self.branches.entry(place).or_insert(Branch { ways: [0; 2], ..branch });
        known.ways = [0, 1].map(|way| known.ways[way] + branch.ways[way]);
    }
}

fn expansion_of(site: &Site) -> Option<usize> {
    site.expansion.as_ref().map(|it| Arc::as_ptr(it).addr())
}

/// If the instruction can go two ways, whether it is a `rpt`.
fn fork(word: u32, address: u32) -> Option<bool> {
    let instruction = Instruction::decode(word)?;
    let transfer = instruction.operation().attributes().transfer?;
    let next = address + if instruction.is_bundled() { 8 } else { 4 };
    let can_part = match transfer {
        Transfer::Branch => 4 * instruction.operand(1) != i64::from(next),
        _ => transfer == Transfer::Repeat,
    };
    let depends_on_data = instruction.reads().iter().any(|it| it != Register::MZERO);
    (can_part && depends_on_data).then_some(transfer == Transfer::Repeat)
}
