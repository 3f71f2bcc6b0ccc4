//! `ipusim run`: one case, on one tile or many.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use ipusim_files::{FileKind, check_outputs};
use ipusim_run::{Error, Loaded, Options, Report};
use ipusim_testing::sources::read_by;

use crate::{
    Outcome, Verdict,
    args::{self, Inputs, Limit},
    output,
    summary::{self, Summary},
    trace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Write each buffer to DIR/NAME.npy afterwards
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limit: Limit,
    /// Run the sanitizers too: stray stores, undefined values, races and more
    #[arg(long)]
    check: bool,
    /// As --check, and fail on a hazard too: what did no harm here, but would in another run
    #[arg(long)]
    strict: bool,
    /// Use the plain round-robin engine: the same results and cycles, more slowly
    #[arg(long)]
    exact: bool,
    /// Run N times from the same start, and show the simulator's speed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = args::count)]
    repeat: u64,
    /// Run on N tiles [default: as many as the case has per_tile data for, or 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1472))]
    tiles: Option<u16>,
    /// Run tiles on N threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    trace: trace::Args,
    #[command(flatten)]
    print: crate::print::Args,
}

pub fn execute(args: Args) -> Outcome {
    let loaded = args.inputs.load()?;
    let outputs = args.out.iter().flat_map(|folder| {
        loaded.buffer_names().into_iter().map(|name| folder.join(format!("{name}.npy")))
    });
    check_outputs(outputs, FileKind::Array, || read_by(&loaded.case))?;
    let mut options = args.limit.options();
    options.check = args.check;
    options.strict = args.strict;
    options.exact = args.exact;
    options.repeat = args.repeat;
    options.tiles = args.tiles.map(usize::from);
    options.jobs = args.jobs.map(usize::from);
    args.print.run(&loaded, &options, args.json)?;
    let report = match args.trace.run(&loaded, &options)? {
        Some(report) => report,
        None => run_with_progress(&loaded, &options)?,
    };

    // The report is worth having even if the buffers cannot be written.
    let written = args.out.map_or(Ok(()), |folder| report.write_buffers(folder));
    if args.json {
        output::print_json(&report)?;
    } else {
        summary::show_findings(&report);
        let speed = if args.repeat > 1 { speed(&report) } else { String::new() };
        output::print(format_args!("{}{speed}", Summary { loaded: &loaded, report: &report }))?;
    }
    written?;
    Ok(Verdict::of(report.passed()))
}

fn speed(report: &Report) -> String {
    let Report { instructions, seconds, .. } = *report;
    let rate = instructions as f64 / seconds / 1e6;
    summary::row(
        "speed",
        format!("{instructions} instructions in {seconds:.4} s, {rate:.0} million a second"),
    )
}

fn run_with_progress(loaded: &Loaded, options: &Options) -> Result<Report, Error> {
    let tiles = options.tiles.unwrap_or_else(|| loaded.tiles());
    if tiles == 1 || !io::stderr().is_terminal() {
        return loaded.run(options);
    }
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} tiles, {eta} left");
    let bar = ProgressBar::new(tiles as u64).with_style(style.expect("the template is valid"));
    thread::scope(|scope| {
        // The watcher ends when the sender is dropped.
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(options.progress.finished_tiles() as u64);
            }
            bar.finish_and_clear();
        });
        loaded.run(options)
    })
}
