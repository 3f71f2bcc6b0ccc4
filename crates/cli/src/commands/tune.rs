//! `ipusim tune`: a faster source that gives the same bits.

use std::path::PathBuf;

use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_profile::percent;
use ipusim_run::printable;
use ipusim_testing::sources::read_by;
use ipusim_tune::{Change, DEFAULT_TRIALS, MAX_BUILDS, Tune, Tuning, show_defines};

use crate::{
    Outcome, Verdict,
    args::{self, Inputs, Limit},
    output::{self, BAD, DIM, GOOD},
    summary::{self, counted, row},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Write the tuned source to FILE. Without it, the changes are only listed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Compare the tuned source with the original on N random inputs
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TRIALS, value_parser = args::count)]
    random: u64,
    /// Chooses those inputs
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Print the changes and both reports as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn execute(args: Args) -> Outcome {
    let template = args.inputs.open()?;
    let case = template.draft(&[])?;
    // The case's own sources are its inputs too, even where others stand in for them.
    let own = ipusim_run::Template::new(template.document().clone(), Default::default()).draft(&[]);
    let inputs = || own.iter().chain([&case]).flat_map(read_by).collect();
    check_outputs(&args.output, FileKind::Source, inputs)?;
    let name = args.output.as_ref().map_or("tuned.S".into(), |it| it.display().to_string());
    let tune = Tune { name, trials: args.random, seed: args.seed, options: args.limit.options() };
    let tuning = tune.run(&template)?;
    output::diagnose(tuning.warnings.render(true));
    if let Some((path, source)) = args.output.as_ref().zip(tuning.source.as_ref()) {
        write_atomically(path, source)?;
    }
    if args.json {
        output::print_json(&tuning)?;
    } else if tuning.source.is_some() {
        let changes = tuning.changes.iter().map(change);
        output::print(changes.chain([verdict(&tuning, &args)]).collect::<Vec<_>>().join("\n\n"))?;
    } else {
        summary::show_findings(&tuning.old);
        tuning.old.mismatches.iter().try_for_each(output::print)?;
        let status = tuning.old.status;
        let params = tuning.params.as_ref().map_or(String::new(), |it| format!(" with {it}"));
        output::print(format!(
            "{BAD}{status}{BAD:#}{params}: nothing was tuned, since the original must pass `ipusim run --check` first"
        ))?;
    }
    Ok(Verdict::of(tuning.source.is_some()))
}

fn change(change: &Change) -> String {
    let Change { place, message, saved, params, edits, .. } = change;
    let saved = match saved {
        0 => "with another change".into(),
        saved => format!("-{saved} cycles"),
    };
    let params = params.as_ref().map_or(String::new(), |params| format!(" with {params}"));
    let at = place.line.map_or(String::new(), |_| format!(" at {place}"));
    let heading = printable(&format!("{params}  {}{at}: {message}", place.label));
    let places: Vec<String> = edits.iter().map(|edit| printable(&edit.place.to_string())).collect();
    let width = places.iter().map(|it| it.chars().count()).max().unwrap_or(0);
    let edits = places.iter().zip(edits);
    let edits = edits
        .map(|(place, it)| format!("\n  {DIM}{place:width$}{DIM:#}  {}", printable(&it.action)));
    format!("{GOOD}{saved}{GOOD:#}{heading}{}", edits.collect::<String>())
}

fn verdict(tuning: &Tuning, args: &Args) -> String {
    let (old, saved) = (tuning.old.cycles, tuning.saved);
    let mut text = match tuning.changes.len() {
        0 => format!("unchanged: {old} cycles, and no change pays"),
        count => format!(
            "{GOOD}faster{GOOD:#}: {old} cycles become {} (-{:.1}%), by {}",
            old - saved,
            percent(saved, old),
            counted(count, "change")
        ),
    };
    for (label, list) in [("dropped", &tuning.dropped), ("left alone", &tuning.untouched)] {
        text.extend(
            list.iter().map(|it| row(label, printable(&format!("{}: {}", it.place, it.reason)))),
        );
    }
    if let Some(proof) = tuning.proof.filter(|_| !tuning.changes.is_empty()) {
        let trials = counted(proof.trials as usize, "random trial");
        text += &row("same bits", format!("on the case and in {trials}, with no new finding"));
        if proof.combinations > 1 {
            text +=
                &row("not slower", format!("on {} combinations of parameters", proof.combinations));
        }
    }
    for defines in tuning.defines.iter().filter(|it| !it.is_empty()) {
        text += &row("only for", printable(&show_defines(defines)));
    }
    if tuning.uncovered > 0 {
        let left = counted(tuning.uncovered, "combination");
        text += &row(
            "not for",
            format!("{left} of parameters: they give over {MAX_BUILDS} sets of defines"),
        );
    }
    match &args.output {
        Some(path) => text + &row("wrote", printable(&path.display().to_string())),
        None if tuning.changes.is_empty() => text,
        None => text + &row("next", "`-o FILE` writes the tuned source"),
    }
}
