//! Where the cycles of two versions differ: over many instances, and by line and loop in one.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use ipusim_profile::Profile;
use serde::Serialize;

use super::Row;

/// How the instances' cycles changed.
#[derive(Serialize)]
pub struct Spread {
    pub faster: usize,
    pub slower: usize,
    pub unchanged: usize,
    /// The places among the instances of the one that gained most, and the one that gained least.
    pub best: usize,
    pub worst: usize,
}

impl Spread {
    /// Of the instances that both versions finish. `None` unless there are several.
    pub(super) fn of(rows: &[Row]) -> Option<Self> {
        let ratio = |(at, row): (usize, &Row)| {
            row.cycles.map(|[old, new]| (new.max(1) as f64 / old.max(1) as f64, at))
        };
        let ratios: Vec<(f64, usize)> = rows.iter().enumerate().filter_map(ratio).collect();
        let count =
            |is_counted: fn(f64) -> bool| ratios.iter().filter(|it| is_counted(it.0)).count();
        let best = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| ratios.len() > 1)?.1;
        let worst = ratios.iter().min_by(|a, b| b.0.total_cmp(&a.0))?.1;
        let (faster, slower) = (count(|it| it < 1.0), count(|it| it > 1.0));
        Some(Self { faster, slower, unchanged: ratios.len() - faster - slower, best, worst })
    }
}

/// A line or a loop whose cycles, summed over the contexts, are not the same in both versions.
#[derive(Clone, Serialize)]
pub struct CycleChange {
    /// The line's text, or the loop's label.
    pub text: String,
    /// In the new version or, if that lacks it, in the old.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub old: u64,
    pub new: u64,
}

/// The greatest changes first.
#[derive(Default, Serialize)]
pub struct CycleChanges {
    pub lines: Vec<CycleChange>,
    pub loops: Vec<CycleChange>,
}

impl CycleChanges {
    pub(super) fn between(profiles: [&Profile; 2]) -> Self {
        let item = |text: String, file: &Option<String>, line, new| CycleChange {
            text,
            file: file.clone(),
            line,
            old: 0,
            new,
        };
        let lines = profiles.map(|profile| {
            let ran = profile.lines.iter().filter(|it| it.work.cycles > 0);
            ran.map(|it| item(code_of(&it.text), &it.file, it.line, it.work.cycles)).collect()
        });
        let loops: [Vec<_>; 2] = profiles.map(|profile| {
            let mut loops: Vec<_> = profile.loops.iter().collect();
            loops.sort_by_key(|it| it.address);
            let label = |it: &str| it.split('+').next().unwrap_or(it).into();
            loops
                .iter()
                .map(|it| item(label(&it.label), &it.file, it.line, it.work.cycles))
                .collect()
        });
        // A loop's label may be new too, so those with no namesake pair among themselves.
        let labels = loops.each_ref().map(|all| all.iter().map(|it| it.text.clone()).collect());
        let is_shared = |text: &str| labels.iter().all(|it: &BTreeSet<String>| it.contains(text));
        Self { lines: changes(lines, &|_| true), loops: changes(loops, &is_shared) }
    }
}

/// A line without its comment and its spacing.
fn code_of(text: &str) -> String {
    text.split("//").next().unwrap_or(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Pairs items by their text, since line numbers shift. Among those of one text, equal cycles pair
/// first and the rest in order.
fn changes(versions: [Vec<CycleChange>; 2], is_telling: &dyn Fn(&str) -> bool) -> Vec<CycleChange> {
    let mut by_text: BTreeMap<Option<String>, [Vec<CycleChange>; 2]> = BTreeMap::new();
    for (version, items) in versions.into_iter().enumerate() {
        for it in items {
            let text = is_telling(&it.text).then(|| it.text.clone());
            by_text.entry(text).or_default()[version].push(it);
        }
    }
    let mut changes = Vec::new();
    for [mut old, mut new] in by_text.into_values() {
        new.retain(|it| {
            old.iter().position(|other| other.new == it.new).map(|at| old.remove(at)).is_none()
        });
        let mut old = old.into_iter();
        changes.extend(
            new.into_iter().map(|it| CycleChange { old: old.next().map_or(0, |it| it.new), ..it }),
        );
        changes.extend(old.map(|it| CycleChange { old: it.new, new: 0, ..it }));
    }
    changes.sort_by_key(|it| (Reverse(it.old.abs_diff(it.new)), it.line));
    changes
}
