//! `ipusim asm`: sources to a relocatable object or a raw binary.

use std::path::PathBuf;

use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_program::{Diagnostic, Diagnostics};
use ipusim_run::{Build, Error};
use ipusim_testing::sources::dependencies;

use crate::{Outcome, Verdict, args::BuildArgs, output};

#[derive(clap::Args)]
pub struct Args {
    /// Sources or objects, which all go into the one output
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: OutputFormat,
    #[command(flatten)]
    build: BuildArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum OutputFormat {
    /// A relocatable object
    #[default]
    Elf,
    /// The bytes of .text, linked at 0x4c000
    Bin,
}

pub fn execute(args: Args) -> Outcome {
    let build = args.build.overrides().build(Build::new(args.sources));
    check_outputs([&args.output], FileKind::Object, || Vec::from_iter(dependencies(&build)))?;
    let objects = ipusim_run::objects(&build)?;
    show(objects.iter().flat_map(|object| object.warnings.iter().cloned()));
    show(ipusim_asm::unmentioned_defines(&build.defines, objects.iter().map(|it| &it.mentions)));
    let bytes = match args.format {
        OutputFormat::Elf => ipusim_program::write_elf(&objects).map_err(Error::from)?,
        OutputFormat::Bin => {
            let program = ipusim_program::link(&objects, build.arch.into());
            let (bytes, warning) =
                program.and_then(|program| program.raw_text()).map_err(Error::from)?;
            show(warning);
            bytes
        }
    };
    write_atomically(args.output, bytes)?;
    Ok(Verdict::Held)
}

pub(super) fn show(warnings: impl IntoIterator<Item = Diagnostic>) {
    output::diagnose(Diagnostics(warnings.into_iter().collect()).render(true));
}
