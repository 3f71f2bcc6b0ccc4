//! `ipusim example`: the kernels and cases that are built into the command.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::builder::PossibleValuesParser;
use ipusim_files::{paths, write_atomically};
use ipusim_run::Error;

use crate::{Outcome, Verdict, output, summary::counted};

struct Example {
    name: &'static str,
    /// The first sentence of its source.
    about: &'static str,
    files: &'static [(&'static str, &'static [u8])],
}

const EXAMPLES: &[Example] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

#[derive(clap::Args)]
pub struct Args {
    /// The example to write out. Without one, they are listed
    #[arg(value_parser = PossibleValuesParser::new(EXAMPLES.iter().map(|example| example.name)))]
    name: Option<String>,
    /// The folder to write it to [default: its name]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn execute(args: Args) -> Outcome {
    match EXAMPLES.iter().find(|example| Some(example.name) == args.name.as_deref()) {
        Some(example) => write(example, &args.folder.unwrap_or_else(|| example.name.into())),
        None => list(),
    }
}

fn list() -> Outcome {
    let width = EXAMPLES.iter().map(|example| example.name.len()).max().unwrap_or(0);
    for Example { name, about, .. } in EXAMPLES {
        output::print(format_args!("{name:width$}  {about}"))?;
    }
    output::diagnose("\nhint: `ipusim example NAME` writes one to a folder of that name");
    Ok(Verdict::Held)
}

fn write(example: &Example, folder: &Path) -> Outcome {
    let files = || example.files.iter().map(|&(name, bytes)| (folder.join(name), bytes));
    let edited = |(path, bytes): &(PathBuf, &[u8])| {
        paths::is_taken(path) && !fs::read(paths::resolve(path)).is_ok_and(|old| old == *bytes)
    };
    if let Some((path, _)) = files().find(edited) {
        let message = format!(
            "`{}` exists and differs from the example's; name another folder",
            path.display()
        );
        return Err(Error::new(message).into());
    }
    files().try_for_each(|(path, bytes)| write_atomically(path, bytes))?;
    let cases: Vec<PathBuf> = files()
        .map(|(path, _)| path)
        .filter(|path| path.extension().is_some_and(|it| it == "toml"))
        .collect();
    let (written, first) = (counted(cases.len(), "case"), cases[0].display().to_string());
    let quote = if first.contains(' ') { "\"" } else { "" };
    output::print(format_args!(
        "Wrote {} and {written} to {}. Try:\n  ipusim run {quote}{first}{quote}",
        example.name,
        folder.display()
    ))?;
    Ok(Verdict::Held)
}
