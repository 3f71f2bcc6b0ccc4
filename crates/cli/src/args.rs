//! Arguments that several subcommands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipusim_run::{Arch, Build, Case, Error, Loaded, Options, Program};

use crate::output;

/// How to assemble. These override a case.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Assembling")]
pub struct BuildArgs {
    /// Define a preprocessor macro, as 1 if no value is given
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Search this folder for included files
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// The architecture [default: the case's, or ipu21]
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["ipu2", "ipu21"]).try_map(|name| name.parse::<Arch>()))]
    arch: Option<Arch>,
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').unwrap_or((text, "1")) {
        ("", _) => Err("the name is missing"),
        (name, value) => Ok((name.into(), value.into())),
    }
}

impl BuildArgs {
    pub fn apply(&self, build: &mut Build) {
        build.defines.extend(self.defines.iter().cloned());
        build.include.splice(..0, self.include.iter().cloned());
        build.arch = self.arch.unwrap_or(build.arch);
    }
}

/// A case, sources, or both.
#[derive(clap::Args, Clone, Debug)]
pub struct Inputs {
    /// A case (.toml), and sources or objects that replace the case's
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The symbol to start at [default: the case's, or main]
    #[arg(long, value_name = "SYMBOL")]
    entry: Option<String>,
    #[command(flatten)]
    build: BuildArgs,
}

impl Inputs {
    /// Reads the case, assembles its sources and lays it out.
    pub fn load(&self) -> Result<Loaded, Error> {
        let case = self.case()?;
        Loaded::new(&assemble(&case.build)?, &case)
    }

    /// The case, as the command line changes it.
    pub fn case(&self) -> Result<Case, Error> {
        let mut case = ipusim_run::case_from_files(&self.files)?;
        self.build.apply(&mut case.build);
        case.entry = self.entry.clone().or(case.entry);
        Ok(case)
    }
}

/// Assembles, and shows any warnings.
pub fn assemble(build: &Build) -> Result<Program, Error> {
    let program = build.assemble()?;
    output::diagnose(program.warnings(true));
    Ok(program)
}

/// When to give up on a program.
#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Limit {
    /// Stop a runaway after this many cycles [default: the case's max_cycles, or 100000000]
    #[arg(long, value_name = "N", value_parser = count)]
    max_cycles: Option<u64>,
}

impl Limit {
    /// The default options, with this limit.
    pub fn options(self) -> Options {
        let mut options = Options::default();
        options.max_cycles = self.max_cycles;
        options
    }
}

/// A positive whole number, which may be written as `1_000_000` or `1e6`.
pub fn count(text: &str) -> Result<u64, &'static str> {
    let digits = text.replace('_', "");
    let scientific = || digits.parse().ok().filter(|n: &f64| n.fract() == 0.0).map(|n| n as u64);
    digits
        .parse()
        .ok()
        .or_else(scientific)
        .filter(|&n| n > 0)
        .ok_or("expected a whole number of 1 or more")
}
