//! Makes a failing trial as small and as plain as it can be while it fails for the same cause.
//!
//! Failure is seldom monotonic in a size: `n % 24 == 23` fails and its neighbours pass. So the least
//! values are tried one by one, and a larger value comes down by bisection and then by strides that
//! keep its remainders.

use std::time::Instant;

use fastrand::Rng;
use ipusim_array::Number;

use super::{Bench, Cause, Search, Trial, Witness, contents::Contents, sizes::Ladder};

/// How many of a parameter's least values are tried one by one.
const SCANNED: u64 = 128;
/// The effort for one failure, in watched instructions.
const BUDGET: u64 = 40_000_000;
/// How many smaller trials are drawn at random, for a failure that needs its circumstances to fit.
const JOSTLES: usize = 400;

pub(super) fn shrink(search: &Search, witness: &mut Witness, deadline: Option<Instant>) {
    let mut bench = Bench::new(search.plan.progress.clone());
    bench.is_hasty = witness.cause == Cause::Runaway;
    let (cause, best) = (&witness.cause, &mut witness.smallest);
    let mut shrinker = Shrinker { search, bench, cause, best, work: 0, deadline };
    // A failure that shows on plain surroundings is the more general one.
    for round in 0..8 {
        let before = shrinker.best.clone();
        shrinker.simplify_contents();
        shrinker.lower_params();
        if round == 0 {
            shrinker.jostle();
        }
        shrinker.simplify_surroundings();
        if *shrinker.best == before {
            break;
        }
    }
}

struct Shrinker<'a> {
    search: &'a Search<'a>,
    bench: Bench,
    cause: &'a Cause,
    best: &'a mut Trial,
    work: u64,
    deadline: Option<Instant>,
}

impl Shrinker<'_> {
    /// Adopts a change if the trial still fails with it.
    fn attempt(&mut self, change: impl FnOnce(&mut Trial)) -> bool {
        let mut trial = self.best.clone();
        change(&mut trial);
        let is_late = self.deadline.is_some_and(|it| Instant::now() > it);
        if trial == *self.best || self.work > BUDGET || is_late {
            return false;
        }
        (trial.is_swift, trial.is_untraced) = (matches!(self.cause, Cause::Output(_)), true);
        let outcome = self.search.attempt(trial, &mut self.bench).ok();
        self.work += outcome.as_ref().map_or(1000, |it| it.work);
        let failing = outcome.filter(|it| it.ruling.causes.contains(self.cause));
        failing.map(|it| *self.best = it.trial).is_some()
    }

    fn attempt_params(&mut self, changes: &[(usize, i64)]) -> bool {
        let (params, is_allowed) = self.search.space.changed(&self.best.params, changes);
        is_allowed && self.attempt(|trial| trial.params = params)
    }

    fn ladder(&self, position: usize) -> Option<Ladder> {
        let domain = self.search.space.domain(&self.best.params, position)?;
        Some(Ladder::new(&domain, self.best.params[position].1)).filter(|it| it.top > 0)
    }

    fn lower_params(&mut self) {
        let heavy = &self.search.space.heavy;
        let mut order: Vec<usize> = (0..heavy.len()).collect();
        order.sort_by_key(|&it| !heavy[it]);
        for (rank, &position) in order.iter().enumerate() {
            self.lower(position);
            // Where a sum or a difference matters, a later parameter makes up for this one.
            for &other in &order[rank + 1..] {
                let Some(ladder) = self.ladder(position) else { break };
                let (value, own) = (self.best.params[position].1, self.best.params[other].1);
                let mut moves = [0, 1, ladder.top / 2]
                    .into_iter()
                    .filter(|&it| it < ladder.top)
                    .flat_map(|rung| {
                        let fall = value.saturating_sub(ladder.value(rung));
                        [own.saturating_add(fall), own.saturating_sub(fall)]
                            .map(|it| [(position, value - fall), (other, it)])
                    });
                moves.any(|changes| self.attempt_params(&changes));
            }
        }
    }

    fn lower(&mut self, position: usize) {
        let Some(ladder) = self.ladder(position) else { return };
        let mut fails = |rung| self.attempt_params(&[(position, ladder.value(rung))]);
        if (0..ladder.top.min(SCANNED)).any(&mut fails) {
            return;
        }
        let (mut low, mut high) = (SCANNED - 1, ladder.top);
        while low + 1 < high {
            let middle = low.midpoint(high);
            *if fails(middle) { &mut high } else { &mut low } = middle;
        }
        let strides = (0..62).rev().flat_map(|bits| [3 << bits, 2 << bits]);
        for stride in strides {
            if high.saturating_sub(stride) >= SCANNED && fails(high - stride) {
                high -= stride;
            }
        }
    }

    fn simplify_contents(&mut self) {
        if self.attempt(|it| (it.contents, it.edits) = Default::default()) {
            return;
        }
        self.drop_items(|it| &mut it.edits);
        let values =
            [0.0, 1.0, -1.0, f64::MAX, f64::MIN].map(|it| Contents::Constant(Number::Float(it)));
        for buffer in 0..self.best.contents.len() {
            let simpler = [Contents::Own].into_iter().chain(values);
            let current = self.best.contents[buffer];
            simpler
                .take_while(|it| *it != current)
                .any(|it| self.attempt(|trial| trial.contents[buffer] = it));
        }
    }

    fn simplify_surroundings(&mut self) {
        self.attempt(|it| it.leftovers = None);
        self.attempt(|it| it.placement.seed = None);
        self.drop_items(|it| &mut it.placement.wishes);
    }

    /// Removes all that it can from a list: the whole, then halves, and so on.
    fn drop_items<T>(&mut self, list: fn(&mut Trial) -> &mut Vec<T>) {
        let mut length = list(self.best).len().next_power_of_two();
        while length > 0 {
            let mut start = 0;
            while start < list(self.best).len() {
                let end = list(self.best).len().min(start + length);
                if !self.attempt(|trial| drop(list(trial).drain(start..end))) {
                    start = end;
                }
            }
            length /= 2;
        }
    }

    /// Lowers a parameter and changes the circumstances at once.
    fn jostle(&mut self) {
        let (mut rng, mut plain) = (Rng::with_seed(0), self.best.clone());
        (plain.contents, plain.edits, plain.placement) = Default::default();
        let kept = self.best.clone();
        if self.attempt(|it| *it = plain) {
            *self.best = kept;
            return;
        }
        let limit = self.work + BUDGET / 8;
        for _ in 0..JOSTLES {
            let Some(position) =
                rng.choice(0..self.best.params.len()).filter(|_| self.work < limit)
            else {
                return;
            };
            let Some(ladder) = self.ladder(position) else { continue };
            let rung = ladder.top - 1 - (rng.u64(..ladder.top) >> rng.u32(..4));
            let (params, is_allowed) =
                self.search.space.changed(&self.best.params, &[(position, ladder.value(rung))]);
            _ = is_allowed
                && self.attempt(|trial| {
                    trial.params = params;
                    trial.placement.jostle(&mut rng);
                    trial.contents.iter_mut().for_each(|it| it.reseed(&mut rng));
                });
        }
    }
}
