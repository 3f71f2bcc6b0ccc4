//! A profile in the Trace Event format, which Perfetto and `chrome://tracing` open.

use ipusim_run::Loaded;
use ipusim_tile::Context;
use serde_json::{Value, json};

use crate::profile::{Profile, label};

impl Profile {
    /// A track for each context, with a slice for each of its runs and, below that, one for each
    /// label that it passed. The format counts microseconds, so each stands for a cycle.
    pub fn timeline(&self, loaded: &Loaded) -> String {
        let program = loaded.linked();
        let process =
            json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": "tile" } });
        let tracks = Context::ALL.into_iter().map(|context| {
            let args = json!({ "name": context.to_string() });
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": track(context), "args": args })
        });
        let stints = self.stints.iter().map(|it| {
            let mut event = slice(it.context, label(program, it.entry), "run", it.start, it.end);
            event["args"] = json!(it.work);
            event
        });
        let stretches = self.stretches.iter();
        let stretches = stretches
            .map(|it| slice(it.context, label(program, it.label), "label", it.start, it.end));
        let events = [process].into_iter().chain(tracks).chain(stints).chain(stretches);
        let events: Vec<String> = events.map(|event| event.to_string()).collect();
        format!("{{\"traceEvents\":[\n{}\n]}}\n", events.join(",\n"))
    }
}

/// The supervisor comes first.
fn track(context: Context) -> usize {
    (context.index() + 1) % Context::COUNT + 1
}

fn slice(context: Context, name: String, category: &str, start: u64, end: u64) -> Value {
    json!({
        "ph": "X", "name": name, "cat": category, "pid": 1, "tid": track(context),
        "ts": start, "dur": end - start,
    })
}
