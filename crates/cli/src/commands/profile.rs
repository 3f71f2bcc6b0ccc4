//! `ipusim profile`: where the cycles go.

mod listing;
mod overview;
mod peak;

use std::path::PathBuf;

use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_profile::{Profile, percent};
use ipusim_run::{Report, refusal};
use ipusim_testing::sources::read_by;
use serde::Serialize;

use crate::{
    Outcome, Verdict,
    args::{self, Inputs, Limit},
    output, summary,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Show the N longest launches, the N hottest functions and loops, and N pieces of advice
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = args::count)]
    top: u64,
    /// Leave out the annotated source
    #[arg(long)]
    no_source: bool,
    /// Write a timeline to FILE, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// Write a page to FILE, with the source, the advice, the timeline and the distance from peak
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the report and the profile as one JSON object
    #[arg(long)]
    json: bool,
    /// The tile to profile, in a case with per_tile data or [[tiles]]
    #[arg(long, value_name = "N", default_value_t = 0)]
    tile: usize,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Serialize)]
struct ProfileReport<'a> {
    #[serde(flatten)]
    report: &'a Report,
    profile: &'a Profile,
}

pub fn execute(args: Args) -> Outcome {
    let loaded = args.inputs.load()?;
    let outputs = args.timeline.iter().chain(&args.html);
    check_outputs(outputs, FileKind::Report, || read_by(&loaded.case))?;
    if args.html.is_some() && args.html == args.timeline {
        return Err(refusal("--html and --timeline name the same file", "give each its own").into());
    }
    let options = args.limit.options();
    let (loaded, tile) = loaded.select(args.tile, &options)?;
    let (own, profile) = ipusim_tune::profile(&loaded, tile, &options)?;
    // Only all the tiles together show what went wrong between them.
    let report = if loaded.is_chip() { loaded.run(&options)? } else { own.clone() };
    if args.json {
        output::print_json(&ProfileReport { report: &report, profile: &profile })?;
    } else {
        summary::show_findings(&report);
        // The source is the long part, so it goes first and the overview stays on the screen.
        let mut sections = if args.no_source { Vec::new() } else { listing::files(&profile) };
        sections.extend(overview::sections(&own, &profile, args.top as usize));
        sections.extend(report.runtime.iter().map(|it| {
            let (cycles, routines) = (it.cycles, it.routines.join(", "));
            format!("{cycles} cycles are in ipusim's runtime, where the SDK's differs: {routines}")
        }));
        output::print(sections.join("\n\n"))?;
    }
    if let Some(path) = args.timeline {
        write_atomically(path, ipusim_profile::timeline(&profile, &loaded, tile, &options)?)?;
    }
    if let Some(path) = args.html {
        let entries: Vec<String> = loaded.case.calls().into_iter().map(|it| it.entry).collect();
        let page = ipusim_profile::html(&entries.join(", "), &own, &profile, loaded.linked());
        write_atomically(path, page)?;
    }
    Ok(Verdict::of(report.passed()))
}
