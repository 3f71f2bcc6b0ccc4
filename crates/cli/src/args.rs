//! Arguments that several subcommands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipusim_run::{Arch, Error, Loaded, Options, Overrides, Template};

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
    pub fn overrides(&self) -> Overrides {
        let Self { defines, include, arch } = self.clone();
        Overrides { defines, include, arch, ..Overrides::default() }
    }
}

/// What may override a case, besides sources.
#[derive(clap::Args, Clone, Debug)]
pub struct CaseArgs {
    /// Set one of the case's [params]
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = param)]
    params: Vec<(String, i64)>,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn param(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let no_names =
        |name: &str| Err(ipusim_program::Diagnostic::error(format!("`{name}` is not an integer")));
    let value = ipusim_asm::evaluate_formula(&value.replace('_', ""), &no_names)
        .map_err(|it| it.message)?;
    Ok((name.trim().into(), value.try_into().map_err(|_| "it does not fit 64 bits")?))
}

impl CaseArgs {
    pub fn overrides(&self) -> Overrides {
        Overrides { params: self.params.clone(), ..self.build.overrides() }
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
    case: CaseArgs,
}

impl Inputs {
    /// The case, as the command line changes it.
    pub fn open(&self) -> Result<Template, Error> {
        ipusim_run::open(
            &self.files,
            Overrides { entry: self.entry.clone(), ..self.case.overrides() },
        )
    }

    /// Reads the case, assembles its sources, lays it out and shows any warnings.
    pub fn load(&self) -> Result<Loaded, Error> {
        let loaded = self.open()?.load()?;
        output::diagnose(loaded.all_warnings().render(true));
        Ok(loaded)
    }
}

/// When to give up on a program.
#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Limit {
    /// Stop a runaway after this many cycles [default: 100000000, or some way past the case's max_cycles]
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
