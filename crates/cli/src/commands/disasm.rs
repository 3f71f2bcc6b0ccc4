//! `ipusim disasm`: an object or a raw binary as assembly.

use std::path::PathBuf;

use ipusim_asm::{Disk, Options};
use ipusim_run::Build;

use crate::{Outcome, Verdict, args::BuildArgs, output};

#[derive(clap::Args)]
pub struct Args {
    /// An object, a raw binary that starts at 0x4c000, or a source (.S) to see with its macros expanded
    file: PathBuf,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn execute(args: Args) -> Outcome {
    let build = args.build.overrides().build(Build::default());
    let options =
        Options { arch: build.arch.into(), defines: build.defines, include: build.include };
    let object =
        ipusim_asm::load_binary(&args.file, &options, &Disk).map_err(ipusim_run::Error::from)?;
    let listing = ipusim_asm::disassemble(&object).map_err(ipusim_run::Error::from)?;
    super::asm::show(object.warnings);
    output::print(listing)?;
    Ok(Verdict::Held)
}
