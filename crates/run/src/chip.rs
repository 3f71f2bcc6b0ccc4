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
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{
    Array, Error, Finding, Mismatch, Options, Printed, Report, StackUse, TileOutcome, load::Loaded,
    run::Runner,
};

pub(crate) fn run(loaded: &Loaded, options: &Options, tiles: usize) -> Result<Report, Error> {
    loaded.check_tile(tiles - 1)?;
    let pool = thread_pool(options, tiles)?;
    let started = Instant::now();
    // Each thread keeps one tile and one engine, and takes the next tile number when it is free.
    let next = AtomicUsize::new(0);
    let merger = Merger::default();
    let shares = pool.broadcast(|_| {
        let mut runner = Runner::new(loaded, options);
        let mut ids =
            iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&id| id < tiles);
        ids.try_for_each(|id| runner.run(id, None).map(|report| merger.add(id, report)))
    });
    let seconds = started.elapsed().as_secs_f64();
    shares.into_iter().collect::<Result<(), Error>>()?;
    let mut merged = merger.0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((&id, report)) = merged.reports.iter_mut().find(|(_, it)| !it.mismatches.is_empty())
    {
        *report = loaded.explained(id, options, report.clone())?;
    }
    drop(merged);
    Ok(Report { seconds, ..merger.finish(0..tiles) })
}

pub(crate) fn thread_pool(options: &Options, tiles: usize) -> Result<ThreadPool, Error> {
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    let pool =
        ThreadPoolBuilder::new().num_threads(options.jobs.unwrap_or_else(cores).clamp(1, tiles));
    pool.build().map_err(|error| Error::new(format!("cannot start threads: {error}")))
}

/// Makes one report of those of many tiles, which may come in any order.
#[derive(Default)]
pub(crate) struct Merger(Mutex<Merged>);

#[derive(Default)]
struct Merged {
    findings: Pool,
    hazards: Pool,
    reports: BTreeMap<usize, Report>,
}

impl Merger {
    pub fn add(&self, id: usize, mut report: Report) {
        let mut merged = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        merged.findings.add(id, mem::take(&mut report.findings));
        merged.hazards.add(id, mem::take(&mut report.hazards));
        merged.reports.insert(id, report);
    }

    /// Lists the tiles in the order of `ids`.
    pub fn finish(self, ids: impl Iterator<Item = usize>) -> Report {
        let Merged { findings, hazards, mut reports } =
            self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (mut findings, hazards, tiles) =
            (findings.into_list(), hazards.into_list(), reports.len());
        findings.retain(|it| it.kind != FindingKind::UnusedAllow.name() || it.tiles.len() == tiles);
        Report {
            findings,
            hazards,
            ..combine(ids.filter_map(|id| reports.remove_entry(&id)).collect())
        }
    }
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
fn combine(reports: Vec<(usize, Report)>) -> Report {
    let mut whole = Report {
        instructions: 0,
        mismatches: Vec::new(),
        printed: Vec::new(),
        buffers: Vec::new(),
        ..reports[0].1.clone()
    };
    let mut buffers = Buffers::default();
    for (id, report) in reports {
        let tile = Some(id);
        if report.cycles > whole.cycles {
            (whole.cycles, whole.issue_groups) = (report.cycles, report.issue_groups);
            whole.steps = report.steps;
        }
        whole.status = whole.status.max(report.status);
        whole.instructions += report.instructions;
        whole.tiles.push(TileOutcome { id, status: report.status, cycles: report.cycles });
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
        buffers.add(id, report.buffers);
    }
    (whole.buffers, whole.holders) = buffers.finish().unzip();
    whole
}

/// The buffers of many tiles, by name: the contents on each tile that has one, and those tiles.
#[derive(Default)]
struct Buffers {
    named: Vec<(String, Vec<Array>, Vec<usize>)>,
    places: HashMap<String, usize>,
}

impl Buffers {
    fn add(&mut self, id: usize, buffers: Vec<(String, Vec<Array>)>) {
        for (name, own) in buffers {
            let place = *self.places.entry(name).or_insert_with_key(|name| {
                self.named.push((name.clone(), Vec::new(), Vec::new()));
                self.named.len() - 1
            });
            self.named[place].1.extend(own);
            self.named[place].2.push(id);
        }
    }

    /// Those that cannot be stacked are parted.
    fn finish(self) -> impl Iterator<Item = ((String, Vec<Array>), Vec<usize>)> {
        self.named.into_iter().flat_map(|(name, arrays, ids)| {
            let form = |it: &Array| (it.dtype(), it.shape().to_vec());
            if arrays.iter().all(|it| form(it) == form(&arrays[0])) {
                return vec![((name, arrays), ids)];
            }
            let own = |(array, id)| ((Report::own_name(&name, id), vec![array]), vec![id]);
            arrays.into_iter().zip(ids).map(own).collect()
        })
    }
}
