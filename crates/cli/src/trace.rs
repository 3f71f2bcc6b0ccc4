//! `ipusim run --trace`: each issue group as it executes, with the values that it wrote.

use std::{
    io::{self, BufWriter, Write},
    ops::ControlFlow,
};

use ipusim_debug::{CodeLocation, Session};
use ipusim_profile::trace::{self, TraceBound, TraceFilter, TracedGroup};
use ipusim_run::{Error, Loaded, Options, Report, printable};
use ipusim_tile::Context;

use crate::{Failure, output::DIM};

#[derive(clap::Args)]
#[group(id = "tracing", multiple = true, conflicts_with = "json")]
#[command(next_help_heading = "Tracing")]
pub struct Args {
    /// Print each instruction with the values that it wrote. The options below imply it
    #[arg(long)]
    trace: bool,
    /// Only these contexts: supervisor, workers, or a worker's number
    #[arg(long, value_name = "WHO", value_delimiter = ',', value_parser = contexts)]
    trace_context: Vec<&'static [Context]>,
    /// Start at a cycle, or whenever a context reaches a label or FILE:LINE
    #[arg(long, value_name = "WHERE")]
    trace_from: Option<String>,
    /// Stop before a cycle, or whenever a context reaches a label or FILE:LINE
    #[arg(long, value_name = "WHERE")]
    trace_to: Option<String>,
    /// The tile to trace [default: 0]
    #[arg(long, value_name = "N")]
    trace_tile: Option<usize>,
}

fn contexts(text: &str) -> Result<&'static [Context], &'static str> {
    static ALL: [Context; Context::COUNT] = Context::ALL;
    let (supervisor, workers) = ALL.split_at(1);
    match text {
        "supervisor" | "s" => Ok(supervisor),
        "workers" => Ok(workers),
        _ => {
            let number = text.trim_start_matches("worker").trim_start_matches([' ', 'w']).parse();
            let worker = number.ok().and_then(|number| workers.chunks(1).nth(number));
            worker.ok_or("expected `supervisor`, `workers` or a number from 0 to 5")
        }
    }
}

/// A cycle, or a place as `break` takes it.
fn bound(text: &str, loaded: &Loaded) -> Result<TraceBound, Error> {
    if let Ok(cycle) = text.replace('_', "").parse() {
        return Ok(TraceBound::Cycle(cycle));
    }
    let session = Session::new(loaded.clone(), loaded.id_of(0), &Options::default())?;
    let addresses = session.addresses(&CodeLocation::parse(text));
    addresses.map(TraceBound::Code).map_err(|error| Error::new(error.to_string()))
}

impl Args {
    /// Runs with a trace, if one was asked for.
    pub fn run(&self, whole: &Loaded, options: &Options) -> Result<Option<Report>, Failure> {
        let (loaded, tile) = &whole.select(self.trace_tile.unwrap_or(0), options)?;
        let mark =
            |text: &Option<String>| text.as_ref().map(|text| bound(text, loaded)).transpose();
        let (from, to) = (mark(&self.trace_from)?, mark(&self.trace_to)?);
        let filter = TraceFilter { contexts: self.trace_context.concat(), from, to };
        let is_filtered =
            !filter.contexts.is_empty() || filter.from.is_some() || filter.to.is_some();
        if !self.trace && !is_filtered && self.trace_tile.is_none() {
            return Ok(None);
        }
        let mut out = BufWriter::new(anstream::stdout().lock());
        let (mut written, mut place_width) = (Ok(()), 0);
        let (tile, limit) = (*tile, loaded.cycle_limit(options));
        trace::trace(loaded, tile, limit, &filter, &mut |step| {
            written = write_step(&mut out, &step, &mut place_width);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        match written.and_then(|()| writeln!(out)).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            // The trace may have stopped early, and covers one tile, so the verdict is another run's.
            _ => Ok(Some(loaded.run(options)?)),
        }
    }
}

/// `place_width` grows to the widest place so far.
fn write_step(out: &mut impl Write, step: &TracedGroup, place_width: &mut usize) -> io::Result<()> {
    let TracedGroup { turn, place, text, writes } = step;
    let place = printable(place);
    *place_width =
        (*place_width).max(place.trim_end_matches(|c: char| c.is_ascii_digit()).len() + 3);
    let (cycle, context, width) = (turn.cycle, turn.context, *place_width);
    write!(out, "{cycle:>7}  {context:10}  {DIM}{place:width$}{DIM:#}  ")?;
    if writes.is_empty() {
        writeln!(out, "{text}")
    } else {
        writeln!(out, "{text:36}  {}", writes.join("  "))
    }
}
