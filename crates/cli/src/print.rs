//! `ipusim run --print`: values on the way, with no debugger to drive and no edit to the source.

use std::io::Write;

use ipusim_debug::{CodeLocation, Message, Motion, Session, StopReason, parse_hit_filter};
use ipusim_run::{Error, Loaded, Options};

use crate::{Failure, output};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Show values whenever a context reaches a label or FILE:LINE, as in '.Lrow worker 0: $m4, x[0:4]'
    #[arg(long = "print", value_name = "WHERE: EXPR...", help_heading = "Tracing")]
    requests: Vec<String>,
}

impl Args {
    /// Makes a run of its own for each tile. With `--json`, standard output is the report's alone.
    pub fn run(&self, loaded: &Loaded, options: &Options, json: bool) -> Result<(), Failure> {
        if self.requests.is_empty() {
            return Ok(());
        }
        let (mut unchecked, mut hits) = (Options::default(), vec![0; self.requests.len()]);
        unchecked.max_cycles = options.max_cycles;
        let tiles = loaded.tile_ids(options);
        let mut refusals = vec![0; self.requests.len()];
        for &tile in &tiles {
            let mut session = Session::new(loaded.clone(), tile, &unchecked)?;
            // Each of `[[tiles]]` has names of its own, so a request need only suit one.
            let mut taken = Vec::new();
            for (index, request) in self.requests.iter().enumerate() {
                match add(&mut session, request) {
                    Ok(_) => taken.push(index),
                    Err(error) => {
                        refusals[index] += 1;
                        if !loaded.is_chip() || refusals[index] == tiles.len() {
                            return Err(Error::new(format!("`--print {request}`: {error}")).into());
                        }
                    }
                }
            }
            let mut heading = (tiles.len() > 1).then(|| format!("tile {tile}:\n"));
            let mut plan = session.plan(Motion::Run).expect("a run is never refused");
            loop {
                let stop = session.pursue(&mut plan, &mut || false);
                let text = session.take_printed();
                let text = heading.take_if(|_| !text.is_empty()).unwrap_or_default() + &text;
                if json {
                    anstream::stderr().write_all(text.as_bytes())
                } else {
                    output::write(&text)
                }?;
                if !matches!(stop, StopReason::Paused) {
                    break;
                }
            }
            taken.into_iter().zip(session.points()).for_each(|(at, point)| hits[at] += point.hits);
        }
        for (request, _) in self.requests.iter().zip(hits).filter(|&(_, hits)| hits == 0) {
            output::diagnose(format!("warning: `--print {request}` was never reached"));
        }
        Ok(())
    }
}

/// The colon that ends WHERE is the first with no digit after it, unlike those of `k.S:12` and `$a0:1`.
fn add(session: &mut Session, request: &str) -> Result<usize, ipusim_debug::Error> {
    let ends_place =
        |&at: &usize| !request[at + 1..].starts_with(|it: char| it.is_ascii_digit() || it == '\\');
    let colon = request.match_indices(':').map(|(at, _)| at).find(ends_place);
    let (place, values) = colon.map_or((request, ""), |at| (&request[..at], &request[at + 1..]));
    let (location, filter) = parse_hit_filter(place.trim())?;
    session.add_code_point(&CodeLocation::parse(location), filter, Some(Message::parse(values)?))
}
