//! Runs tiles that exchange data, and reports on them together.

mod chip;
mod explain;
mod replay;

use std::{cell::RefCell, time::Instant};

pub use chip::{Chip, join_chip, run_machines};
use ipusim_chip::{Arrival, End, History, Node, Outcome};
use ipusim_tile::{Engine, Stop, Tile};
pub(crate) use replay::Replay;

use crate::{
    Driver, Error, Loaded, Options, Report, RunState,
    chip::{Merger, thread_pool},
    load::tiles::Tiles,
    runtime::Need,
    sanitize,
};

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::default();
}

/// One tile of a run.
struct Member<'a> {
    id: u16,
    loaded: &'a Loaded,
    state: &'a mut RunState,
    options: &'a Options,
    /// The cycles that its calls may take.
    limit: u64,
}

impl Node for Member<'_> {
    fn id(&self) -> u16 {
        self.id
    }

    fn tile(&mut self) -> &mut Tile {
        &mut self.state.tile
    }

    fn run_until(&mut self, cycle: u64) -> Option<Stop> {
        let Self { loaded, state, options, limit, .. } = self;
        let wanted = cycle - state.tile.cycle();
        let until = state.cycles().saturating_add(wanted).min(*limit);
        let stop = ENGINE.with_borrow_mut(|engine| {
            let engine = (!options.exact && wanted > 1).then_some(engine);
            let progress = Some(&options.progress);
            state.run(loaded, until, Driver { engine, observer: None, progress })
        });
        // The caller sees for itself that the run was cancelled.
        Some(stop.unwrap_or(Stop::Observer)).filter(|it| *it != Stop::CycleLimit || until == *limit)
    }

    fn unwatched_until(&self) -> u64 {
        let Self { loaded, state, limit, .. } = self;
        let is_watched = state.sanitizer.is_some() || loaded.watch != Need::Never;
        if is_watched { 0 } else { limit.saturating_add(state.tile.cycle() - state.cycles()) }
    }

    fn undefined_bits(&mut self, address: u32) -> u32 {
        self.state.sanitizer.as_mut().map_or(0, |it| it.sent(address))
    }

    fn received(&mut self, arrival: &Arrival) -> bool {
        self.state.sanitizer.as_mut().is_none_or(|it| it.received(arrival))
    }
}

fn simulate(members: &mut [Member], options: &Options, records: bool) -> Result<Outcome, Error> {
    let outcome =
        thread_pool(options, members.len())?.install(|| ipusim_chip::run(members, records));
    match options.progress.is_cancelled() {
        true => Err(Error::new("the run was cancelled")),
        false => Ok(outcome),
    }
}

/// Judges the tiles of a run that has ended. That uses up their sanitizers.
fn judge(members: &mut [Member], outcome: Outcome, options: &Options) -> Report {
    let places: Vec<_> = members.iter().map(|it| (it.id, it.loaded)).collect();
    let narrator = explain::Narrator::new(&places);
    for mistake in &outcome.mistakes {
        let (finding, tile) = (narrator.finding(mistake, &outcome.ends), mistake.place().tile);
        let Member { loaded, state, .. } = &mut members[narrator.index(tile)];
        if !sanitize::is_allowed(state.sanitizer.as_mut(), loaded, &finding) {
            state.calls.findings.push(finding);
        }
    }
    let merger = Merger::default();
    for (member, end) in members.iter_mut().zip(outcome.ends) {
        let stop = match end {
            End::Stopped(stop) => stop,
            End::Stranded => Stop::Observer,
        };
        let mut report = member.state.report(member.loaded, &stop, options);
        report
            .findings
            .iter_mut()
            .chain(&mut report.hazards)
            .for_each(|it| narrator.locate_sender(it));
        merger.add(member.id.into(), report);
    }
    merger.finish(places.iter().map(|&(id, _)| id.into()))
}

impl Tiles {
    fn start(&self, options: &Options) -> Result<Vec<RunState>, Error> {
        self.members.iter().map(|it| RunState::new(it, 0, options.is_checked())).collect()
    }

    fn members<'a>(&'a self, states: &'a mut [RunState], options: &'a Options) -> Vec<Member<'a>> {
        let member = |((&id, loaded), state): ((_, &'a Loaded), _)| Member {
            id,
            loaded,
            state,
            options,
            limit: loaded.cycle_limit(options),
        };
        self.ids.iter().zip(&self.members).zip(states).map(member).collect()
    }
}

/// Runs a case that has `[[tiles]]`.
pub(crate) fn run(tiles: &std::sync::Arc<Tiles>, options: &Options) -> Result<Report, Error> {
    if options.tiles.is_some() {
        return Err(Error::new("the case lists its tiles, so it takes no number of them"));
    }
    let (mut seconds, mut instructions, mut runs) = (0.0, 0, 0);
    let mut report = loop {
        let mut states = tiles.start(options)?;
        let (mut members, started) = (tiles.members(&mut states, options), Instant::now());
        let outcome = simulate(&mut members, options, false)?;
        seconds += started.elapsed().as_secs_f64();
        instructions += members.iter().map(|it| it.state.tile.instructions()).sum::<u64>();
        runs += 1;
        if runs >= options.repeat
            || outcome.ends.iter().any(|it| *it != End::Stopped(Stop::Finished))
        {
            break Report { seconds, instructions, ..judge(&mut members, outcome, options) };
        }
    };
    blame(tiles, options, &mut report)?;
    Ok(report)
}

/// Says how the mismatches of the first tile that has any came about.
fn blame(
    tiles: &std::sync::Arc<Tiles>,
    options: &Options,
    report: &mut Report,
) -> Result<(), Error> {
    let Some(id) = report.mismatches.first().and_then(|it| it.tile) else { return Ok(()) };
    let index = tiles.ids.iter().position(|&it| usize::from(it) == id).expect("it ran");
    let loaded = tiles.seated(index, options);
    let mut state = RunState::new(&loaded, 0, false)?;
    let driver = Driver { progress: Some(&options.progress), ..Driver::default() };
    let stop = state.run(&loaded, loaded.cycle_limit(options), driver)?;
    let alone = loaded.explained(0, options, state.report(&loaded, &stop, options))?;
    for (mismatch, explained) in report.mismatches.iter_mut().zip(alone.mismatches) {
        *mismatch = crate::Mismatch { tile: Some(id), ..explained };
    }
    Ok(())
}

/// Runs the tiles to find what each needs to be run again alone.
pub(crate) fn record(tiles: &Tiles, options: &Options) -> Result<Vec<History>, Error> {
    let mut states = tiles.start(options)?;
    Ok(simulate(&mut tiles.members(&mut states, options), options, true)?.histories)
}
