//! Works out which code is the supervisor's, in an object that does not say.
//!
//! Code is cut into runs at jumps and at functions. A run that holds an instruction for only one
//! kind of context is of that kind, and passes it on to the runs it is joined to by a branch or by
//! falling through. A compiler's stack check is as good as such an instruction. What is left is
//! worker code, unless a symbol's name says otherwise.

use std::collections::{BTreeMap, HashSet, VecDeque};

use ipusim_isa::{Instruction, Mode, Operation, Pipeline};

use crate::{Binding, Definition, Object, RelocationKind, Section, SectionKind, SymbolKind};

/// In one function. Functions may overlap, so the work needs a bound.
const MOST_RUNS: usize = 1024;

/// A section's index and an offset in it.
type Position = (usize, u32);

#[derive(Default)]
struct Run {
    mode: Option<Mode>,
    neighbours: Vec<Position>,
}

/// By where they start.
#[derive(Default)]
struct Runs(BTreeMap<Position, Run>);

impl Runs {
    fn holding(&mut self, position: Position) -> Option<(Position, &mut Run)> {
        self.0.range_mut((position.0, 0)..=position).next_back().map(|(&start, run)| (start, run))
    }

    fn join(&mut self, a: Position, b: Position) {
        for (from, to) in [(a, b), (b, a)] {
            if let Some((_, run)) = self.holding(from) {
                run.neighbours.push(to);
            }
        }
    }

    /// Breadth first, so that the nearest evidence wins.
    fn spread(&mut self) {
        let known = self.0.iter().filter_map(|(&start, run)| Some((start, run.mode?)));
        let mut pending: VecDeque<(Position, Mode)> = known.collect();
        while let Some((start, mode)) = pending.pop_front() {
            let neighbours =
                self.holding(start).map(|(_, run)| std::mem::take(&mut run.neighbours));
            for neighbour in neighbours.unwrap_or_default() {
                if let Some((start, run @ Run { mode: None, .. })) = self.holding(neighbour) {
                    run.mode = Some(mode);
                    pending.push_back((start, mode));
                }
            }
        }
    }
}

impl Object {
    /// Replaces whatever the sections say of their modes.
    pub fn infer_modes(&mut self) {
        let mut runs = self.runs();
        for (index, section) in self.sections.iter().enumerate() {
            for used in &section.relocations {
                let symbol = &self.symbols[used.symbol];
                let mode = runtime_mode(&symbol.name)
                    .filter(|_| symbol.definition == Definition::Undefined);
                if let Some((_, run)) = runs.holding((index, used.offset)) {
                    run.mode = run.mode.or(mode);
                }
            }
            for branch in
                section.relocations.iter().filter(|each| each.kind == RelocationKind::Abs19S2)
            {
                if let Definition::InSection { section, offset } =
                    self.symbols[branch.symbol].definition
                {
                    runs.join(
                        (index, branch.offset),
                        (section, offset.wrapping_add_signed(branch.addend)),
                    );
                }
            }
        }
        runs.spread();
        for symbol in self.symbols.iter().filter(|symbol| sounds_like_supervisor(&symbol.name)) {
            if let Definition::InSection { section, offset } = symbol.definition
                && let Some((_, run)) = runs.holding((section, offset))
            {
                run.mode.get_or_insert(Mode::Supervisor);
            }
        }
        runs.spread();
        // Jump tables and calls through pointers leave parts of a function with no branch to them.
        for symbol in self.symbols.iter().filter(|it| it.kind == SymbolKind::Function) {
            if let Definition::InSection { section, offset } = symbol.definition {
                let body = (section, offset)..(section, offset.saturating_add(symbol.size));
                let mut mode = None;
                for (_, run) in runs.0.range_mut(body).take(MOST_RUNS) {
                    mode = run.mode.or(mode);
                    run.mode = mode;
                }
            }
        }
        runs.spread();
        self.sections.iter_mut().for_each(|section| section.modes.clear());
        for ((section, offset), run) in runs.0 {
            self.sections[section].set_mode(offset, run.mode.unwrap_or(Mode::Worker));
        }
    }

    fn runs(&self) -> Runs {
        let starts = self
            .symbols
            .iter()
            .filter(|each| each.kind == SymbolKind::Function || each.binding > Binding::Local);
        let functions: HashSet<Position> = starts
            .filter_map(|symbol| match symbol.definition {
                Definition::InSection { section, offset } => Some((section, offset)),
                _ => None,
            })
            .collect();
        let mut runs = Runs::default();
        for (index, section) in
            self.sections.iter().enumerate().filter(|(_, each)| each.kind == SectionKind::Code)
        {
            let (mut falls_through, mut start, mut mode) = (false, (index, 0), None);
            for (offset, word) in section.code_words() {
                let instruction = Instruction::decode(word);
                let only = instruction.and_then(|instruction| instruction.form.mode);
                let changes = only.is_some() && mode.is_some() && only != mode;
                if !falls_through || changes || functions.contains(&(index, offset)) {
                    let previous = std::mem::replace(&mut start, (index, offset));
                    runs.0.insert(start, Run::default());
                    mode = None;
                    if falls_through {
                        runs.join(previous, start);
                    }
                }
                if mode.is_none() && only.is_some() {
                    mode = only;
                    runs.0.entry(start).or_default().mode = mode;
                }
                falls_through = !ends_run(section, offset, instruction);
            }
        }
        runs
    }
}

/// Whether the word at `offset` is a jump, or the aux half of a bundle that has one.
fn ends_run(section: &Section, offset: u32, instruction: Option<Instruction>) -> bool {
    let main = match instruction.filter(|half| half.is_bundled()).map(|half| half.form.pipeline()) {
        Some(Pipeline::Main) => None,
        Some(Pipeline::Aux) => section.word(offset.wrapping_sub(4)).and_then(Instruction::decode),
        None => instruction,
    };
    let operation = main.map(Instruction::operation);
    operation.is_some_and(Operation::never_falls_through)
}

/// Who uses a symbol of the SDK's runtime, if only one kind of context does.
fn runtime_mode(name: &str) -> Option<Mode> {
    let prefixes = [("__supervisor_", Mode::Supervisor), ("__worker_", Mode::Worker)];
    prefixes.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, mode)| mode)
}

/// A worker's codelet would have reached an `exit`, so one with no sign either way is the supervisor's.
fn sounds_like_supervisor(name: &str) -> bool {
    name.starts_with("__runCodelet_") || name.to_lowercase().contains("supervisor")
}
