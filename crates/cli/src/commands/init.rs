//! `ipusim init`: a commented case to start from.

use std::path::{Path, PathBuf};

use ipusim_files::{paths, write_atomically};
use ipusim_run::{Build, printable, refusal};
use ipusim_testing::starter::Starter;

use crate::{
    Outcome, Verdict,
    args::BuildArgs,
    output,
    summary::{counted, row},
};

#[derive(clap::Args)]
pub struct Args {
    /// The sources to write a case for
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Where to write it; `-` prints it. An existing file is never replaced
    #[arg(short, long, value_name = "FILE", default_value = "case.toml")]
    output: PathBuf,
    /// The symbol to start at [default: the likeliest; the others are listed]
    #[arg(long, value_name = "SYMBOL")]
    entry: Option<String>,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn execute(args: Args) -> Outcome {
    let path = if args.output.is_dir() { args.output.join("case.toml") } else { args.output };
    let to_stdout = path == Path::new("-");
    if !to_stdout && paths::is_taken(&path) {
        let message = format!("`{}` exists already", path.display());
        return Err(
            refusal(message, "name another file with `-o`, or print the case with `-o -`").into()
        );
    }
    let build = args.build.overrides().build(Build::new(&args.sources));
    let starter = Starter::new(&build, args.entry.as_deref(), &path)?;
    if to_stdout {
        output::print(starter.text.trim_end())?;
    } else {
        write_atomically(&path, &starter.text)?;
        output::print(summary(&starter, &path))?;
    }
    Ok(Verdict::Held)
}

fn summary(starter: &Starter, path: &Path) -> String {
    let mut text =
        format!("Wrote {}", path.display()) + &row("entry", printable(&starter.entries[0]));
    if let [_, others @ ..] = &starter.entries[..]
        && !others.is_empty()
    {
        text += &row("", format!("and {} in comments", counted(others.len(), "other")));
    }
    if starter.fields > 0 {
        let from = if starter.is_from_class { "its class" } else { "its loads" };
        text +=
            &row("vertex", format!("{}, drafted from {from}", counted(starter.fields, "field")));
    }
    for (label, names) in [
        ("vertices", &starter.vertices),
        ("guessed", &starter.guessed),
        ("undefined", &starter.undefined),
    ] {
        if !names.is_empty() {
            text += &row(label, printable(&names.join(", ")));
        }
    }
    text + &format!(
        "\nCheck its parameters, buffers and registers, then try `ipusim run {}`",
        path.display()
    )
}
