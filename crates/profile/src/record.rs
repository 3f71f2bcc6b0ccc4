//! All that is noted during a run: counts by address and context, and who ran when.

use std::{
    collections::{BTreeMap, HashMap},
    ops::{AddAssign, ControlFlow},
};

use ipusim_isa::{Instruction, Mode};
use ipusim_run::{Error, Loaded, Options, Report};
use ipusim_tile::{Context, ContextState, Observer, Retired, Sight, Stretch, Tile, Turn};
use serde::Serialize;

/// The most stints that are kept. Counts by address go on regardless.
pub const KEPT: usize = 200_000;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Work {
    pub cycles: u64,
    pub issue_groups: u64,
    /// How many of the issue groups gave both pipelines work.
    pub bundles: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.issue_groups += other.issue_groups;
        self.bundles += other.bundles;
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(works: I) -> Self {
        works.fold(Self::default(), |mut sum, work| {
            sum += work;
            sum
        })
    }
}

/// The issue groups that ran, by address.
pub type Counts = BTreeMap<u32, Executed>;

#[derive(Clone, Default)]
pub struct Executed {
    pub instructions: Vec<Instruction>,
    /// By [`Context::index`].
    pub by_context: [Work; Context::COUNT],
    /// How often its branch went elsewhere than to the next group.
    pub taken: u64,
}

impl Executed {
    pub fn work(&self) -> Work {
        self.by_context.into_iter().sum()
    }

    pub fn work_in(&self, mode: Mode) -> Work {
        let contexts = Context::ALL.into_iter().filter(|context| context.mode() == mode);
        contexts.map(|context| self.by_context[context.index()]).sum()
    }

    pub fn bytes(&self) -> u32 {
        4 * self.instructions.len() as u32
    }

    /// Its instructions, but for `nop` and `fnop`.
    pub fn useful(&self) -> impl Iterator<Item = Instruction> + '_ {
        self.instructions.iter().copied().filter(|instruction| !instruction.is_idle())
    }
}

/// One context's run, from its start to its exit or its `sync`.
#[derive(Clone, Copy, Debug)]
pub struct Stint {
    pub context: Context,
    /// Which of the case's calls it belongs to.
    pub call: usize,
    pub entry: u32,
    pub start: u64,
    pub end: u64,
    pub work: Work,
}

pub struct Recording {
    /// For each call that started.
    pub calls: Vec<Counts>,
    /// In order of their starts.
    pub stints: Vec<Stint>,
    pub truncated: bool,
}

impl Recording {
    pub fn of(loaded: &Loaded, tile: usize, options: &Options) -> Result<(Report, Self), Error> {
        let mut recorder = Recorder::default();
        let report = observe_once(loaded, tile, options, &mut recorder)?;
        Context::ALL.into_iter().for_each(|context| recorder.close(context));
        recorder.end_call();
        let Recorder { calls, mut stints, truncated, .. } = recorder;
        stints.sort_by_key(|stint| stint.start);
        Ok((report, Self { calls, stints, truncated }))
    }

    /// The counts of all calls together.
    pub fn counts(&self) -> Counts {
        let mut all = Counts::new();
        for (&address, group) in self.calls.iter().flatten() {
            let sum = all.entry(address).or_default();
            sum.instructions.clone_from(&group.instructions);
            sum.taken += group.taken;
            sum.by_context.iter_mut().zip(group.by_context).for_each(|(sum, work)| *sum += work);
        }
        all
    }
}

pub fn observe_once(
    loaded: &Loaded,
    tile: usize,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let mut once = options.clone();
    once.repeat = 1;
    loaded.observe(tile, &once, observer)
}

#[derive(Default)]
struct Recorder {
    groups: HashMap<u32, Executed>,
    calls: Vec<Counts>,
    stints: Vec<Stint>,
    truncated: bool,
    open: [Option<Stint>; Context::COUNT],
}

impl Recorder {
    fn close(&mut self, context: Context) {
        match self.open[context.index()].take() {
            Some(_) if self.stints.len() == KEPT => self.truncated = true,
            stint => self.stints.extend(stint),
        }
    }

    /// Adds work that began with this turn.
    fn extend_stint(&mut self, Turn { context, cycle, pc }: Turn, work: Work) {
        let stint = self.open[context.index()].get_or_insert(Stint {
            context,
            call: self.calls.len(),
            entry: pc,
            start: cycle,
            end: cycle,
            work: Work::default(),
        });
        stint.work += work;
        stint.end = cycle + work.cycles;
    }

    fn end_call(&mut self) {
        if !self.groups.is_empty() {
            self.calls.push(self.groups.drain().collect());
        }
    }
}

impl Executed {
    fn of(instructions: &[Instruction]) -> Self {
        Self { instructions: instructions.to_vec(), ..Self::default() }
    }

    /// Counts issues of the group, and gives their work.
    fn add(&mut self, context: Context, issue_groups: u64, cycles: u64) -> Work {
        let is_full = self.instructions.len() == 2 && self.useful().count() == 2;
        let work = Work { cycles, issue_groups, bundles: issue_groups * u64::from(is_full) };
        self.by_context[context.index()] += work;
        work
    }

    fn add_jumps(&mut self, jumps: u64) {
        let may_jump = self.instructions[0].operation().attributes().transfer.is_some();
        self.taken += jumps * u64::from(may_jump);
    }
}

impl Observer for Recorder {
    fn sight(&self) -> Sight {
        Sight::Totals
    }

    fn stretch(&mut self, stretch: &Stretch) {
        let mut works = stretch.first.map(|turn| (turn, Work::default()));
        for total in stretch.groups {
            let group =
                self.groups.entry(total.pc).or_insert_with(|| Executed::of(&total.instructions));
            group.add_jumps(total.jumps());
            for (Turn { context, .. }, work) in &mut works {
                *work += group.add(*context, total.issues(*context), total.cycles(*context));
            }
        }
        for (turn, work) in works.into_iter().filter(|(_, work)| work.issue_groups > 0) {
            self.extend_stint(turn, work);
        }
    }

    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let Turn { context, pc, .. } = retired.turn;
        let group = self.groups.entry(pc).or_insert_with(|| Executed::of(&retired.instructions));
        group.add_jumps((tile.pc(context) != pc + group.bytes()).into());
        let work = group.add(context, 1, retired.cycles);
        self.extend_stint(retired.turn, work);
        if tile.state(context) != ContextState::Running {
            self.close(context);
            if tile.upcoming().is_none() {
                self.end_call();
            }
        }
        ControlFlow::Continue(())
    }
}
