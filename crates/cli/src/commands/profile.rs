//! `ipusim profile`: where the cycles go.

mod listing;
mod overview;

use std::path::PathBuf;

use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_profile::Profile;
use ipusim_run::Report;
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
    /// Show the N longest launches and the N hottest loops
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = args::count)]
    top: u64,
    /// Leave out the annotated source
    #[arg(long)]
    no_source: bool,
    /// Write a timeline to FILE, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// Print the report and the profile as one JSON object
    #[arg(long)]
    json: bool,
    /// The tile to profile, in a case with per_tile data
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
    check_outputs(&args.timeline, FileKind::Report, || read_by(&loaded.case))?;
    let (report, profile) = Profile::record(&loaded, args.tile, &args.limit.options())?;
    if args.json {
        output::print_json(&ProfileReport { report: &report, profile: &profile })?;
    } else {
        summary::show_findings(&report);
        // The source is the long part, so it goes first and the overview stays on the screen.
        let mut sections = if args.no_source { Vec::new() } else { listing::files(&profile) };
        sections.extend(overview::sections(&report, &profile, args.top as usize));
        output::print(sections.join("\n\n"))?;
    }
    if let Some(path) = args.timeline {
        write_atomically(path, profile.timeline(&loaded))?;
    }
    Ok(Verdict::of(report.passed()))
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
