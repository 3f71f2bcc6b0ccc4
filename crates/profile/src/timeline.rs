//! A run in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::ops::ControlFlow;

use ipusim_program::Program;
use ipusim_run::{Error, History, Loaded, Options};
use ipusim_tile::{Context, ContextState, Observer, Retired, Tile, Turn};
use serde_json::{Value, json};

use crate::{
    Profile,
    place::label,
    record::{KEPT, observe_once},
};

/// A track for each context, with a slice for each of its runs and, below that, one for each label
/// that it passed. The format counts microseconds, so each stands for a cycle. Each of `[[tiles]]` has
/// a track too, in the cycles of its own clock.
///
/// A profile does not keep the order of labels, so this runs the tile again.
pub fn timeline(
    profile: &Profile,
    loaded: &Loaded,
    tile: usize,
    options: &Options,
) -> Result<String, Error> {
    let program = loaded.linked();
    let mut labels = Labels { program, visits: Vec::new(), open: Default::default() };
    observe_once(loaded, tile, options, &mut labels)?;
    let process =
        json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": "tile" } });
    let tracks = Context::ALL.into_iter().map(|context| {
        let args = json!({ "name": context.to_string() });
        json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": track(context), "args": args })
    });
    let stints = profile.stints.iter().map(|it| {
        let mut event = slice(it.context, label(program, it.entry), "run", it.start, it.end);
        event["args"] = json!(it.work);
        event
    });
    let visits = labels.visits.iter();
    let visits =
        visits.map(|it| slice(it.context, label(program, it.label), "label", it.start, it.end));
    let events = [process].into_iter().chain(tracks).chain(stints).chain(visits);
    let (ids, histories) = (loaded.tile_ids(options), loaded.histories()?);
    let chip = json!({ "ph": "M", "name": "process_name", "pid": 2, "args": { "name": "chip" } });
    let tiles = ids.into_iter().zip(&histories).flat_map(|(id, history)| tile_track(id, history));
    let events = events.chain(loaded.is_chip().then_some(chip)).chain(tiles);
    let events: Vec<String> = events.map(|event| event.to_string()).collect();
    Ok(format!("{{\"traceEvents\":[\n{}\n]}}\n", events.join(",\n")))
}

/// A time that one context spent under one label.
struct Visit {
    context: Context,
    label: u32,
    start: u64,
    end: u64,
}

struct Labels<'a> {
    program: &'a Program,
    visits: Vec<Visit>,
    /// The index of each running context's latest visit.
    open: [Option<usize>; Context::COUNT],
}

impl Observer for Labels<'_> {
    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let Turn { context, cycle, pc } = retired.turn;
        let label = self.program.symbol_before(pc).map_or(0, |symbol| symbol.address);
        let same = self.open[context.index()].filter(|&index| self.visits[index].label == label);
        let index = same.unwrap_or_else(|| {
            self.visits.push(Visit { context, label, start: cycle, end: cycle });
            self.visits.len() - 1
        });
        self.visits[index].end = cycle + retired.cycles;
        self.open[context.index()] =
            (tile.state(context) == ContextState::Running).then_some(index);
        if self.visits.len() < KEPT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// A tile computes, waits at a barrier, runs its row, and computes again.
fn tile_track(id: usize, history: &History) -> Vec<Value> {
    let args = json!({ "name": format!("tile {id}") });
    let mut events =
        vec![json!({ "ph": "M", "name": "thread_name", "pid": 2, "tid": id, "args": args })];
    let phases = history.phases.iter();
    let ends = phases.flat_map(|it| {
        [("compute", it.arrived), ("waiting", it.released), ("exchange", it.row_end)]
    });
    let mut start = 0;
    for (name, end) in ends.chain([("compute", history.end)]) {
        if end > start {
            events.push(json!({
                "ph": "X", "name": name, "cat": "chip", "pid": 2, "tid": id, "ts": start, "dur": end - start,
            }));
            start = end;
        }
    }
    events
}

/// The supervisor comes first.
pub(crate) fn track(context: Context) -> usize {
    (context.index() + 1) % Context::COUNT + 1
}

fn slice(context: Context, name: String, category: &str, start: u64, end: u64) -> Value {
    json!({
        "ph": "X", "name": name, "cat": category, "pid": 1, "tid": track(context),
        "ts": start, "dur": end - start,
    })
}
