//! What a program has printed.

use std::fmt;

use ipusim_tile::Context;
use serde::Serialize;

use crate::{RunState, printable};

/// In one run of one tile.
const MOST_BYTES: usize = 1 << 20;

/// A line that the program printed. It displays after its tile and context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Printed {
    /// `supervisor`, or `worker 0` to `worker 5`.
    pub context: String,
    /// Without its newline.
    pub text: String,
    /// Which tile, in a run of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<usize>,
}

impl Printed {
    fn new(context: Context, text: &[u8]) -> Self {
        Self {
            context: context.to_string(),
            text: String::from_utf8_lossy(text).into(),
            tile: None,
        }
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tile = self.tile.map(|tile| format!("tile {tile}, ")).unwrap_or_default();
        let columns: Vec<String> = self.text.split('\t').map(printable).collect();
        write!(f, "{tile}{}: {}", self.context, columns.join("\t"))
    }
}

#[derive(Clone, Default)]
pub struct Output {
    lines: Vec<(Context, Vec<u8>)>,
    /// Each context's line that has no newline yet.
    unfinished: [Option<usize>; Context::COUNT],
    bytes: usize,
    /// What the latest call printed.
    latest: Vec<Printed>,
}

impl Output {
    pub fn add(&mut self, context: Context, mut text: &[u8]) {
        if self.bytes > MOST_BYTES {
            return;
        }
        self.bytes += text.len();
        let unfinished = &mut self.unfinished[context.index()];
        if self.bytes > MOST_BYTES {
            (text, *unfinished) = (b"(the rest is left out: there is more than 1 MiB)", None);
        }
        self.latest.clear();
        for part in text.split_inclusive(|&byte| byte == b'\n') {
            let index = unfinished.take().unwrap_or_else(|| {
                self.lines.push((context, Vec::new()));
                self.lines.len() - 1
            });
            let line = part.strip_suffix(b"\n");
            self.lines[index].1.extend(line.unwrap_or(part));
            self.latest.push(Printed::new(context, line.unwrap_or(part)));
            *unfinished = line.is_none().then_some(index);
        }
    }

    pub fn lines(&self) -> Vec<Printed> {
        self.lines.iter().map(|(context, text)| Printed::new(*context, text)).collect()
    }
}

impl RunState {
    /// It grows when the program prints.
    pub fn printed_bytes(&self) -> usize {
        self.calls.watch.output.bytes
    }

    /// What the latest call that printed added, even if that ends within a line.
    pub fn latest_printed(&self) -> &[Printed] {
        &self.calls.watch.output.latest
    }
}
