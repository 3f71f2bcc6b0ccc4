//! Runs one program on many tiles. They do not exchange data, so each is a run of its own.

use std::{
    collections::BTreeMap,
    iter,
    num::NonZero,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::Instant,
};

use rayon::ThreadPoolBuilder;

use crate::{
    Error, Finding, Mismatch, Options, Printed, Report, TileOutcome, load::Loaded, run::Runner,
};

pub(crate) fn run(loaded: &Loaded, options: &Options, tiles: usize) -> Result<Report, Error> {
    loaded.check_tile(tiles - 1)?;
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    let pool =
        ThreadPoolBuilder::new().num_threads(options.jobs.unwrap_or_else(cores).clamp(1, tiles));
    let pool =
        pool.build().map_err(|error| Error::new(format!("cannot start threads: {error}")))?;
    let started = Instant::now();
    // Each thread keeps one tile and one engine, and takes the next tile number when it is free.
    let next = AtomicUsize::new(0);
    let shares = pool.broadcast(|_| {
        let mut runner = Runner::new(loaded, options);
        let ids =
            iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&id| id < tiles);
        ids.map(|id| Ok((id, runner.run(id, None)?))).collect::<Result<Vec<_>, Error>>()
    });
    let seconds = started.elapsed().as_secs_f64();
    let mut reports = BTreeMap::new();
    for share in shares {
        reports.extend(share?);
    }
    Ok(Report { seconds, ..combine(reports.into_values().collect()) })
}

/// Merges the reports of one or more tiles, in tile order.
fn combine(reports: Vec<Report>) -> Report {
    let mut whole = Report {
        instructions: 0,
        findings: Vec::new(),
        hazards: Vec::new(),
        mismatches: Vec::new(),
        printed: Vec::new(),
        buffers: reports[0].buffer_names().map(|name| (name.into(), Vec::new())).collect(),
        ..reports[0].clone()
    };
    for (id, report) in reports.into_iter().enumerate() {
        let tile = Some(id);
        if report.cycles > whole.cycles {
            (whole.cycles, whole.issue_groups) = (report.cycles, report.issue_groups);
            whole.steps = report.steps;
        }
        whole.status = whole.status.max(report.status);
        whole.instructions += report.instructions;
        whole.tiles.push(TileOutcome { status: report.status, cycles: report.cycles });
        whole.findings.extend(report.findings.into_iter().map(|it| Finding { tile, ..it }));
        whole.hazards.extend(report.hazards.into_iter().map(|it| Finding { tile, ..it }));
        whole.printed.extend(report.printed.into_iter().map(|it| Printed { tile, ..it }));
        whole.runtime = whole.runtime.into_iter().chain(report.runtime).max_by_key(|it| it.cycles);
        whole.exit_status &= report.exit_status;
        whole.mismatches.extend(report.mismatches.into_iter().map(|it| Mismatch { tile, ..it }));
        for caveat in report.caveats {
            if !whole.caveats.contains(&caveat) {
                whole.caveats.push(caveat);
            }
        }
        for ((_, all), (_, own)) in whole.buffers.iter_mut().zip(report.buffers) {
            all.extend(own);
        }
    }
    whole
}
