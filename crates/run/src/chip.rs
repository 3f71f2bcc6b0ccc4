//! Runs one program on many tiles. They do not exchange data, so each is a run of its own.

use std::{
    collections::{BTreeMap, HashMap},
    iter, mem,
    num::NonZero,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::Instant,
};

use ipusim_check::FindingKind;
use rayon::ThreadPoolBuilder;

use crate::{
    Error, Finding, Mismatch, Options, Printed, Report, StackUse, TileOutcome, load::Loaded,
    run::Runner,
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
    let pools = Mutex::<[Pool; 2]>::default();
    let shares = pool.broadcast(|_| {
        let mut runner = Runner::new(loaded, options);
        let ids =
            iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&id| id < tiles);
        let run = |id| {
            let mut report = runner.run(id, None)?;
            let [findings, hazards] = &mut *pools.lock().unwrap_or_else(PoisonError::into_inner);
            findings.add(id, mem::take(&mut report.findings));
            hazards.add(id, mem::take(&mut report.hazards));
            Ok((id, report))
        };
        ids.map(run).collect::<Result<Vec<_>, Error>>()
    });
    let seconds = started.elapsed().as_secs_f64();
    let mut reports = BTreeMap::new();
    for share in shares {
        reports.extend(share?);
    }
    if let Some((&id, report)) = reports.iter_mut().find(|(_, it)| !it.mismatches.is_empty()) {
        *report = loaded.explained(id, options, report.clone())?;
    }
    let [mut findings, hazards] =
        pools.into_inner().unwrap_or_else(PoisonError::into_inner).map(Pool::into_list);
    findings.retain(|it| it.kind != FindingKind::UnusedAllow.name() || it.tiles.len() == tiles);
    Ok(Report { seconds, findings, hazards, ..combine(reports.into_values().collect()) })
}

/// The findings of many tiles. One that they share is held once, as the first of them has it, with
/// its place in that tile's list.
#[derive(Default)]
struct Pool(HashMap<(&'static str, u32, String), (usize, Finding)>);

impl Pool {
    fn add(&mut self, id: usize, findings: Vec<Finding>) {
        for (place, finding) in findings.into_iter().enumerate() {
            let key = (finding.kind, finding.location.pc, finding.message.clone());
            let mut held = (place, Finding { tile: Some(id), ..finding });
            if let Some(mut other) = self.0.remove(&key) {
                let tiles = mem::take(&mut other.1.tiles);
                held = if other.1.tile < held.1.tile { other } else { held };
                held.1.tiles = tiles;
            }
            held.1.tiles.push(id);
            self.0.insert(key, held);
        }
    }

    fn into_list(self) -> Vec<Finding> {
        let mut held: Vec<_> = self.0.into_values().collect();
        held.sort_by_key(|(place, finding)| (finding.tile, *place));
        held.iter_mut().for_each(|(_, finding)| finding.tiles.sort_unstable());
        held.into_iter().map(|(_, finding)| finding).collect()
    }
}

/// Merges the reports of one or more tiles, in tile order, but for their findings and hazards.
fn combine(reports: Vec<Report>) -> Report {
    let mut whole = Report {
        instructions: 0,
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
        whole.printed.extend(report.printed.into_iter().map(|it| Printed { tile, ..it }));
        whole.runtime = whole.runtime.into_iter().chain(report.runtime).max_by_key(|it| it.cycles);
        whole.stack = whole.stack.zip(report.stack).map(|(most, own)| StackUse {
            supervisor: most.supervisor.max(own.supervisor),
            worker: most.worker.max(own.worker),
            scratch: most.scratch.max(own.scratch),
        });
        for own in report.tolerances {
            match whole.tolerances.iter_mut().find(|it| it.name == own.name) {
                Some(it) => {
                    (it.max_ulp, it.used) = (it.max_ulp.max(own.max_ulp), it.used.max(own.used))
                }
                None => whole.tolerances.push(own),
            }
        }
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
