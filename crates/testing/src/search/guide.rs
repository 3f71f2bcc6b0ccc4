//! Plans each trial from what the earlier ones showed.
//!
//! Effort is shared among tactics by what their trials cost, so there are thousands of small trials
//! for each huge one. As in AFL, a trial that shows a new feature is kept and varied. A feature is a
//! branch direction, or how near a comparison's operands came: equal, one apart, or further.
//!
//! To make a comparison come out equal, one input is moved by the gap between its operands. If the
//! gap changes, the two runs give a slope, and the next trial goes where that line meets zero.

use std::{
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use fastrand::Rng;
use ipusim_array::Number;
use ipusim_run::Params;

use super::{
    Outcome, Space, Trial,
    contents::{Change, Contents, Edit, Style},
    placement::{Meeting, Placement},
    sizes,
    trace::{Comparison, Site, class},
};
use crate::coverage::Visits;

#[derive(Clone, Copy, PartialEq)]
enum Tactic {
    /// A new trial, with sizes at most this many steps from the least.
    Fresh(u64),
    /// A new trial of any size, a kept one grown, or one that another tactic found too large.
    Large {
        is_swift: bool,
    },
    Vary,
    Solve,
}

/// Each tactic's share of the effort.
const SHARES: [(Tactic, u64); 8] = [
    (Tactic::Fresh(8), 8),
    (Tactic::Fresh(100), 14),
    (Tactic::Fresh(600), 12),
    (Tactic::Fresh(5000), 10),
    (Tactic::Large { is_swift: false }, 22),
    (Tactic::Large { is_swift: true }, 8),
    (Tactic::Vary, 14),
    (Tactic::Solve, 12),
];
/// What a trial is taken to cost until one like it has run.
const GUESSED_WORK: u64 = 5000;
/// The length of each queue, and of the list of recent trials.
const KEPT: usize = 64;
/// Once this many trials in a row have shown no new feature, only one in `TRACING_ODDS` is traced.
const DULL_TRIALS: u64 = 32;
const TRACING_ODDS: u8 = 4;
const MAX_STEPS: u8 = 5;
const MAX_EDITS: usize = 8;

/// A trial that has run.
struct Entry {
    trial: Trial,
    comparisons: Vec<Comparison>,
    work: u64,
}

/// A feature, the cheapest trial that has it, and how much attention it has had.
struct Feature {
    entry: Rc<Entry>,
    hits: u64,
}

/// An input that can be moved by a number.
#[derive(Clone, Copy)]
enum Knob {
    Param(usize),
    Element { buffer: usize, index: i64 },
}

/// A comparison that a trial was meant to bring to a gap of `target`.
#[derive(Clone, Copy)]
struct Goal {
    site: Site,
    target: i64,
    knob: Knob,
    /// The gap before, and how far the knob was moved from there.
    gap: i64,
    moved: i64,
    steps: u8,
}

type Planned = (Trial, Option<Goal>);

#[derive(Clone, Copy, Default)]
struct Account {
    work: u64,
    finished: u64,
    planned: u64,
}

pub(super) struct Guide<'a> {
    space: &'a Space<'a>,
    rng: Rng,
    seed: u64,
    starts_plain: bool,
    planned: u64,
    /// How many trials had been planned when a feature was last added.
    latest_news: u64,
    accounts: [Account; SHARES.len()],
    /// For each trial that is under way, its account and its goal.
    pending: VecDeque<(usize, Option<Goal>)>,
    visits: Visits,
    features: Vec<Feature>,
    /// By site and class: the place in `features`, and the number of attempts to bring it about.
    known: HashMap<(Site, u8), (Option<usize>, u64)>,
    recent: VecDeque<Rc<Entry>>,
    meetings: Vec<Meeting>,
    follow_ups: VecDeque<Planned>,
    too_large: VecDeque<Planned>,
}

impl<'a> Guide<'a> {
    pub fn new(space: &'a Space<'a>, seed: u64, starts_plain: bool) -> Self {
        let (planned, accounts, pending, visits, features, known) = Default::default();
        let (recent, meetings, follow_ups, too_large) = Default::default();
        let rng = Rng::with_seed(seed);
        Self {
            space,
            rng,
            seed,
            starts_plain,
            planned,
            latest_news: 0,
            accounts,
            pending,
            visits,
            features,
            known,
            recent,
            meetings,
            follow_ups,
            too_large,
        }
    }

    pub fn plan(&mut self) -> Trial {
        let load = |&index: &usize| {
            let Account { work, finished, planned } = self.accounts[index];
            planned * ((work + GUESSED_WORK) / (finished + 1)) / SHARES[index].1
        };
        let account = (0..SHARES.len()).min_by_key(load).unwrap_or(0);
        let (trial, goal) = match SHARES[account].0 {
            _ if self.starts_plain && self.planned == 0 => (self.plain(), None),
            Tactic::Fresh(reach) => (self.fresh(reach), None),
            Tactic::Large { is_swift } => {
                let waiting = match self.rng.u8(..4) {
                    0 => self.too_large.pop_back(),
                    1 => None,
                    _ => self.grow().map(|trial| (trial, None)),
                };
                let (trial, goal) = waiting.unwrap_or_else(|| (self.fresh(u64::MAX), None));
                (Trial { is_swift: is_swift && self.is_large(&trial.params), ..trial }, goal)
            }
            tactic => self.derive(tactic).unwrap_or_else(|| (self.fresh(100), None)),
        };
        self.planned += 1;
        self.accounts[account].planned += 1;
        self.pending.push_back((account, goal));
        let is_dull = goal.is_none() && self.planned > self.latest_news + DULL_TRIALS;
        let is_untraced = is_dull && self.rng.u8(..TRACING_ODDS) > 0;
        // Leftovers are much of a small trial's cost, and the sanitizers do without them.
        let leftovers = trial.leftovers.filter(|_| !is_untraced || trial.is_swift);
        Trial { is_untraced, leftovers, ..trial }
    }

    /// Takes the outcome of the oldest trial that is under way, if it ran.
    pub fn learn(&mut self, outcome: Option<&Outcome>) {
        let Some((account, goal)) = self.pending.pop_front() else { return };
        self.accounts[account].finished += 1;
        self.accounts[account].work += outcome.map_or(GUESSED_WORK, |it| it.work);
        let Some(Outcome { trial, trace, work, .. }) = outcome else { return };
        let (trial, comparisons) =
            (Trial { is_swift: false, ..trial.clone() }, trace.comparisons.clone());
        let entry = Rc::new(Entry { trial, comparisons, work: *work });
        let (features, feature) =
            (self.features.len(), || Feature { entry: Rc::clone(&entry), hits: 0 });
        self.features.extend(self.visits.merge(&trace.visits).then(feature));
        for it in &entry.comparisons {
            for class in (0..8).filter(|class| it.classes >> class & 1 == 1) {
                let place =
                    self.known.entry((it.site, class)).or_default().0.get_or_insert_with(|| {
                        self.features.push(feature());
                        self.features.len() - 1
                    });
                let known = &mut self.features[*place];
                known.hits += 1;
                if entry.work <= known.entry.work {
                    known.entry = Rc::clone(&entry);
                }
            }
        }
        if self.features.len() > features {
            self.latest_news = self.planned;
        }
        for meeting in &trace.meetings {
            let is_same = |it: &&mut Meeting| it.map(|it| it.0) == meeting.map(|it| it.0);
            match self.meetings.iter_mut().find(is_same) {
                Some(known) => *known = *meeting,
                None => self.meetings.push(*meeting),
            }
        }
        if let Some(next) = goal.and_then(|goal| self.follow_up(&entry, goal)) {
            keep(&mut self.follow_ups, next);
        }
        if !entry.trial.is_untraced {
            keep(&mut self.recent, entry);
        }
    }

    fn plain(&self) -> Trial {
        Trial { params: self.space.base.params.clone(), ..Trial::default() }
    }

    fn is_large(&self, params: &Params) -> bool {
        let volume = |params: &Params| {
            let sizes = params.iter().zip(&self.space.heavy).filter(|it| *it.1);
            sizes.fold(1u64, |product, (it, _)| product.saturating_mul(it.1.unsigned_abs().max(1)))
        };
        volume(params) > volume(&self.space.base.params).saturating_mul(2).max(8192)
    }

    /// The numbers that some recent trial compared.
    fn operands(&mut self) -> Vec<Number> {
        let entry = self.rng.choice(&self.recent);
        entry.iter().flat_map(|it| &it.comparisons).flat_map(|it| it.operands).collect()
    }

    fn fresh(&mut self, reach: u64) -> Trial {
        let operands = self.operands();
        let mut trial =
            Trial { params: self.draw_params(reach, None, &operands), ..Trial::default() };
        self.draw_contents(&mut trial, &operands);
        self.draw_surroundings(&mut trial, &operands);
        trial
    }

    /// All the parameters anew, or else one of `parent`'s.
    fn draw_params(&mut self, reach: u64, parent: Option<&Params>, operands: &[Number]) -> Params {
        let Self { space, rng, .. } = self;
        let count = space.base.params.len();
        if count == 0 {
            return Params::new();
        }
        let sizes: Vec<usize> = (0..count).filter(|&it| space.heavy[it]).collect();
        for _ in 0..8 {
            // A wide range has more limits to cross than a narrow one.
            let entrants =
                (0..if reach == u64::MAX { 2 } else { 1 }).filter_map(|_| rng.choice(&sizes));
            let widest = entrants.copied().max_by_key(|&it| space.widths[it]);
            let lead = widest.filter(|_| parent.is_none() || reach == u64::MAX);
            let lead = lead.unwrap_or(rng.usize(..count));
            let mut hints = integers(operands);
            let (params, is_allowed) = space.choose(|at, domain| {
                if let Some(parent) = parent.filter(|_| at != lead) {
                    return parent[at].1;
                }
                let reach = match (space.heavy[at], rng.u8(..8)) {
                    (true, _) if at == lead => reach,
                    (true, 0..3) => reach.min(3),
                    (true, 3..6) => reach.min(16),
                    (true, 6) => reach.min(100),
                    (false, 0..5) => u64::MAX,
                    _ => reach,
                };
                let value = sizes::draw(domain, reach, &hints, rng);
                // Two parameters that are equal are as likely a corner as all the constants.
                hints.extend(vec![value; hints.len() / 2 + 1]);
                value
            });
            // What is too large is later made as large as fits.
            if is_allowed || reach == u64::MAX && rng.bool() {
                return params;
            }
            let (which, step) = (rng.usize(..count), if rng.bool() { 1 } else { -1 });
            let near = |distance: i64| {
                let value = params[which].1.saturating_add(step * distance);
                Some(space.changed(&params, &[(which, value)])).filter(|it| it.1)
            };
            if let Some((params, _)) = (1..=8).find_map(near) {
                return params;
            }
        }
        rng.choice(&self.recent).map_or(&space.base.params, |it| &it.trial.params).clone()
    }

    fn draw_contents(&mut self, trial: &mut Trial, operands: &[Number]) {
        let Self { space, rng, planned, .. } = self;
        (trial.contents, trial.edits) = Default::default();
        let own_odds = if space.keeps_own_contents { 6 } else { 1 };
        let opening = Style::ALL.get(*planned as usize).filter(|_| !self.starts_plain);
        if opening.is_none() && rng.u8(..16) < own_odds {
            return;
        }
        let shared = rng.bool().then(|| Style::any(rng));
        for &is_varied in &space.varied {
            let style = opening.copied().or(shared).unwrap_or_else(|| Style::any(rng));
            trial.contents.push(match is_varied {
                true => Contents::Drawn { style, seed: rng.u64(..) },
                false => Contents::Own,
            });
        }
        if opening.is_none() && rng.bool() {
            (0..self.rng.usize(1..=4)).for_each(|_| self.plant(trial, operands));
        }
    }

    /// Puts one value into a buffer, most often near an end.
    fn plant(&mut self, trial: &mut Trial, operands: &[Number]) {
        let Self { space, rng, .. } = self;
        let varied: Vec<usize> = (0..space.varied.len()).filter(|&it| space.varied[it]).collect();
        let Some(buffer) = rng.choice(varied).filter(|_| trial.edits.len() < MAX_EDITS) else {
            return;
        };
        let index =
            [0, -1, -1, rng.i64(-8..8), rng.i64(0..1 << 20), rng.i64(0..1 << 20)][rng.usize(..6)];
        let param = rng.choice(&trial.params).map(|it| Number::Integer(it.1.into()));
        let wanted = [rng.choice(operands).copied(), param, None, None][rng.usize(..4)];
        let change = match wanted {
            Some(value) => Change::Near(value, rng.i64(-1..=1) * i64::from(rng.bool())),
            None => Change::Edge(rng.u32(..)),
        };
        trial.edits.push(Edit { buffer, index, change });
    }

    fn draw_surroundings(&mut self, trial: &mut Trial, operands: &[Number]) {
        let buffers = self.space.varied.len();
        trial.placement =
            Placement::draw(buffers, &self.meetings, &integers(operands), &mut self.rng);
        trial.leftovers = self.leftovers();
    }

    /// A run of trials shares its leftovers, since making them costs more than a small trial.
    fn leftovers(&self) -> Option<u64> {
        let run = if self.planned < 16 { self.planned } else { self.planned / 32 + 16 };
        Some(Rng::with_seed(self.seed ^ run << 32).u32(..).into())
    }

    /// A trial made from an earlier one. Those that are too large wait for the large trials' turn.
    fn derive(&mut self, tactic: Tactic) -> Option<Planned> {
        for _ in 0..4 {
            let planned = match tactic {
                Tactic::Vary => self.vary().map(|trial| (trial, None)),
                _ => self.follow_ups.pop_front().or_else(|| self.solve()),
            };
            match planned {
                Some(planned) if self.is_large(&planned.0.params) => {
                    keep(&mut self.too_large, planned)
                }
                Some(planned) => return Some(planned),
                None => {}
            }
        }
        None
    }

    /// A trial with a feature that has had little attention.
    fn rare(&mut self) -> Option<Rc<Entry>> {
        let count = self.features.len();
        let entrants = (0..8).filter_map(|_| self.rng.choice(0..count));
        let feature = entrants.min_by_key(|&it| self.features[it].hits)?;
        self.features[feature].hits += 1;
        Some(Rc::clone(&self.features[feature].entry))
    }

    /// A kept trial with one size drawn anew from its whole range, so that each path meets its limits.
    fn grow(&mut self) -> Option<Trial> {
        let entry = self.rare()?;
        let mut trial = entry.trial.clone();
        let draws = [(); 2].map(|()| self.draw_params(u64::MAX, Some(&entry.trial.params), &[]));
        trial.params = draws.into_iter().max_by_key(|it| self.is_large(it))?;
        if self.rng.bool() {
            self.draw_contents(&mut trial, &[]);
        }
        self.draw_surroundings(&mut trial, &[]);
        Some(trial)
    }

    fn vary(&mut self) -> Option<Trial> {
        let entry = self.rare()?;
        let operands: Vec<Number> = entry.comparisons.iter().flat_map(|it| it.operands).collect();
        let mut trial = entry.trial.clone();
        trial.leftovers = self.leftovers();
        for _ in 0..self.rng.u8(1..=3) {
            match self.rng.u8(..8) {
                0 | 1 => self.draw_contents(&mut trial, &operands),
                2 => self.plant(&mut trial, &operands),
                3 => self.draw_surroundings(&mut trial, &operands),
                4 => trial.placement.jostle(&mut self.rng),
                5 | 6 => {
                    let reach = [8, 100, 600, 5000][self.rng.usize(..4)];
                    trial.params = self.draw_params(reach, Some(&trial.params), &operands);
                }
                _ => {
                    let Some(at) = self.rng.choice(0..trial.params.len()) else { continue };
                    let distance = self.rng.i64(-24..=24) / self.rng.i64(1..=8);
                    trial = self.moved(&trial, Knob::Param(at), distance).map_or(trial, |it| it.0);
                }
            }
        }
        Some(trial)
    }

    fn solve(&mut self) -> Option<Planned> {
        let entry = match self.rng.bool() {
            true => self.rare()?,
            false => Rc::clone(self.rng.choice(&self.recent)?),
        };
        let attention = |guide: &Self, site, target| {
            let (place, attempts) =
                guide.known.get(&(site, class(target))).copied().unwrap_or_default();
            attempts + place.map_or(0, |it| 4 + guide.features[it].hits)
        };
        let mut entrant =
            |_| Some((self.rng.choice(&entry.comparisons)?, [0, 0, 1, -1][self.rng.usize(..4)]));
        let entrants: Vec<_> =
            (0..8).filter_map(&mut entrant).filter(|it| it.0.gap != it.1).collect();
        let &(comparison, target) =
            entrants.iter().min_by_key(|it| attention(self, it.0.site, it.1))?;
        self.known.entry((comparison.site, class(target))).or_default().1 += 1;
        self.first_step(&entry.trial, comparison, target, 0)
    }

    /// Moves some input by about the gap, not knowing which way it counts.
    fn first_step(
        &mut self,
        trial: &Trial,
        comparison: &Comparison,
        target: i64,
        steps: u8,
    ) -> Option<Planned> {
        let elements =
            comparison.sources.into_iter().flatten().filter(|it| self.space.varied[it.0]);
        let element = |(buffer, offset): (usize, u32)| {
            let size = self.space.base.buffers[buffer].data.dtype().size();
            Knob::Element { buffer, index: i64::from(offset) / size as i64 }
        };
        let knobs: Vec<Knob> =
            (0..trial.params.len()).map(Knob::Param).chain(elements.map(element)).collect();
        let (knob, &Comparison { site, gap, .. }) = (self.rng.choice(knobs)?, comparison);
        let sign = if self.rng.bool() { 1 } else { -1 };
        let distances = [target - gap, (target - gap) * 4, (target - gap) / 8, 48];
        let distance = sign * distances[self.rng.usize(..7).saturating_sub(3)];
        let (trial, moved) =
            self.moved(trial, knob, distance).or_else(|| self.moved(trial, knob, -distance))?;
        Some((trial, Some(Goal { site, target, knob, gap, moved, steps })))
    }

    fn follow_up(&mut self, entry: &Entry, goal: Goal) -> Option<Planned> {
        let Goal { site, target, knob, steps, .. } = goal;
        let comparison = entry.comparisons.iter().find(|it| it.site == site)?;
        let gap = comparison.gap;
        if steps == MAX_STEPS || gap == goal.gap || comparison.classes >> class(target) & 1 == 1 {
            return None;
        }
        let distance = (target - gap) as f64 * goal.moved as f64 / (gap - goal.gap) as f64;
        match self.moved(&entry.trial, knob, distance.round() as i64) {
            Some((trial, moved)) => {
                Some((trial, Some(Goal { gap, moved, steps: steps + 1, ..goal })))
            }
            // This knob is at the end of its range, so another must do the rest.
            None => self.first_step(&entry.trial, comparison, target, steps + 1),
        }
    }

    /// The trial with a knob moved, and how far its range let it go.
    fn moved(&self, trial: &Trial, knob: Knob, distance: i64) -> Option<(Trial, i64)> {
        let mut next = Trial { leftovers: self.leftovers(), ..trial.clone() };
        let moved = match knob {
            Knob::Param(at) => {
                let before = trial.params[at].1;
                let (params, is_allowed) =
                    self.space.changed(&trial.params, &[(at, before.saturating_add(distance))]);
                next.params = params;
                if is_allowed { next.params[at].1.saturating_sub(before) } else { 0 }
            }
            Knob::Element { .. } if trial.edits.len() >= 2 * MAX_EDITS => 0,
            Knob::Element { buffer, index } => {
                next.edits.push(Edit { buffer, index, change: Change::By(distance) });
                distance
            }
        };
        (moved != 0).then_some((next, moved))
    }
}

fn keep<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == KEPT {
        queue.pop_front();
    }
    queue.push_back(item);
}

fn integers(operands: &[Number]) -> Vec<i64> {
    let integer = |it: &Number| match *it {
        Number::Integer(value @ 2..) => Some(value as i64),
        _ => None,
    };
    operands.iter().filter_map(integer).collect()
}
