//! Hazards of placement. The checker only says what a run has relied on, and code may have tested
//! its pointers first. So the case is run again with the buffers where that would not hold, and
//! only a real fault is reported.

use std::collections::{BTreeMap, BTreeSet};

use ipusim_check::{Execution, FindingKind, Need, Reliances, Sighting};
use ipusim_isa::memory::ELEMENT_BYTES;
use ipusim_tile::{AddressProblem, Cause, Engine, Fault, Stop};

use super::explain::Draft;
use crate::{
    Case, Driver, Finding, Loaded, Options, RunState,
    load::aim::{Aim, aim},
};

/// The most needs of one case that are put to the test.
const MOST_NEEDS: usize = 64;

/// What came of testing each need, so that the tiles of one run test it once.
#[derive(Default)]
pub(crate) struct Witnesses {
    /// What to run again, if not the loaded case.
    case: Option<Case>,
    tested: BTreeMap<Need, Option<(Need, Finding)>>,
}

/// The run that has relied on something.
pub(super) struct Trial<'a> {
    pub loaded: &'a Loaded,
    pub options: &'a Options,
    pub reliances: &'a Reliances,
    pub id: usize,
    pub cycles: u64,
}

impl Witnesses {
    pub fn of(case: Option<Case>) -> Self {
        Self { case, tested: BTreeMap::new() }
    }

    pub(super) fn hazards(&mut self, trial: &Trial) -> Vec<Finding> {
        // A machine's case has no calls to repeat.
        let own = Some(&trial.loaded.case).filter(|_| !trial.loaded.calls.is_empty());
        let Some(case) = self.case.as_ref().or(own) else { return Vec::new() };
        let (mut hazards, mut shown) = (Vec::new(), BTreeSet::new());
        let open = trial.reliances.iter().filter(|(need, _)| is_open(case, **need));
        for (&need, sighting) in open.take(MOST_NEEDS) {
            let outcome = self.tested.entry(need).or_insert_with(|| {
                trial.attacks(case, need, sighting).iter().find_map(|it| trial.test(case, need, it))
            });
            let new = outcome.iter().filter(|(broken, _)| shown.insert(*broken));
            hazards.extend(new.map(|(_, hazard)| hazard.clone()));
        }
        hazards
    }
}

/// Whether the case leaves it to chance.
fn is_open(case: &Case, need: Need) -> bool {
    let is_movable = |buffer: usize| case.buffers[buffer].address.is_none();
    match need {
        Need::Apart(one, other) => {
            let has_both = |names: &Vec<String>| {
                [one, other].iter().all(|&it| names.contains(&case.buffers[it].name))
            };
            (is_movable(one) || is_movable(other)) && !case.apart.iter().any(has_both)
        }
        Need::Alignment(buffer) | Need::Interleaved(buffer) => is_movable(buffer),
    }
}

impl Trial<'_> {
    /// The placements that would break a need, with the likeliest first.
    fn attacks(&self, case: &Case, need: Need, sighting: &Sighting) -> Vec<Vec<Aim>> {
        match need {
            Need::Apart(one, other) => {
                let sides = [(one, sighting.offsets[0]), (other, sighting.offsets[1])];
                let mut attacks = vec![vec![Aim::Meet(sides[0], sides[1])]];
                // A test of the distance may be too lenient, or hold in only one order. So the two
                // accesses are also put at either end of an element.
                for (is_interleaved, span) in [(true, 2 * ELEMENT_BYTES), (false, ELEMENT_BYTES)] {
                    for [(low, at_low), (high, at_high)] in [sides, [sides[1], sides[0]]] {
                        let Some(distance) = (span - 16 + at_low).checked_sub(at_high) else {
                            continue;
                        };
                        attacks.push(vec![
                            Aim::Interleaved(low, is_interleaved),
                            Aim::Edge(low, at_low),
                            Aim::Distance(low, high, distance),
                        ]);
                    }
                }
                attacks
            }
            // Code may test some of the low bits and forget another, or test only that two
            // pointers agree.
            Need::Alignment(buffer) => {
                let given = &case.buffers[buffer];
                let align = given.align.max(given.data.dtype().size() as u32);
                let steps = [1, 2, 4, 8].into_iter().filter(|it| it * align < sighting.measure);
                let mut attacks: Vec<_> = steps.map(|it| vec![Aim::Skew(buffer, it)]).collect();
                let all = self.open_needs(case).filter_map(|it| match it {
                    Need::Alignment(buffer) => {
                        Some(Aim::Skew(buffer, sighting.measure / 2 / align))
                    }
                    _ => None,
                });
                attacks.extend(Some(Vec::from_iter(all)).filter(|it| it.len() > 1));
                attacks
            }
            Need::Interleaved(buffer) => vec![vec![Aim::Interleaved(buffer, false)]],
        }
    }

    fn open_needs(&self, case: &Case) -> impl Iterator<Item = Need> {
        self.reliances.keys().copied().filter(|&it| is_open(case, it))
    }

    /// The need that an attack really breaks, and its hazard.
    fn test(&self, case: &Case, need: Need, attack: &[Aim]) -> Option<(Need, Finding)> {
        // The other needs are met if they can be, so that they do not fault first.
        let others = self.open_needs(case).filter(|&it| it != need);
        let mut aims: Vec<Aim> = others
            .filter_map(|other| match other {
                Need::Alignment(buffer) => Some(Aim::Skew(buffer, 0)),
                Need::Interleaved(buffer) => Some(Aim::Interleaved(buffer, true)),
                Need::Apart(..) => None,
            })
            .collect();
        aims.extend(attack);
        let program = &self.loaded.program;
        let moved = aim(program, case, &aims).or_else(|| aim(program, case, attack))?;
        let moved = Loaded::new(program, &moved).ok()?;
        let mut engine = (!self.options.exact).then(Engine::new);
        let progress = Some(&self.options.progress);
        let driver = Driver { engine: engine.as_mut(), observer: None, progress };
        // A safe path may be much slower.
        let limit = self.cycles.saturating_mul(32).saturating_add(100_000);
        match RunState::new(&moved, self.id, false).ok()?.run(&moved, limit, driver) {
            Ok(Stop::Fault(fault)) => self.explain(&moved, &fault, need),
            _ => None,
        }
    }

    fn explain(&self, moved: &Loaded, fault: &Fault, tested: Need) -> Option<(Need, Finding)> {
        let buffers = &moved.map.buffers;
        // The buffer at an address, or that a load has run past.
        let owner = |address: u32| {
            let below = (0..buffers.len()).filter(|&it| buffers[it].range.start <= address);
            below.max_by_key(|&it| (buffers[it].range.start, buffers[it].range.end))
        };
        let need = match fault.cause {
            Cause::Conflict { first, second } => match (owner(first)?, owner(second)?) {
                // A load that runs past one buffer has landed in the other.
                (one, other)
                    if one == other
                        && matches!(tested, Need::Apart(a, b) if a == one || b == one) =>
                {
                    tested
                }
                (one, other) if one == other => Need::Interleaved(one),
                (one, other) => Need::Apart(one.min(other), one.max(other)),
            },
            Cause::Address { problem: AddressProblem::Misaligned, address, .. } => {
                Need::Alignment(owner(address)?)
            }
            Cause::Address { problem: AddressProblem::NotInterleaved, address, .. } => {
                Need::Interleaved(owner(address)?)
            }
            _ => return None,
        };
        let name = |buffer: usize| &buffers[buffer].name;
        let place =
            |buffer: usize| format!("`{}` at {:#x}", name(buffer), buffers[buffer].range.start);
        let (kind, what, witness, key) = match need {
            Need::Apart(one, other) => (
                FindingKind::NeedsApart,
                format!("`{}` and `{}` apart", name(one), name(other)),
                format!("{} and {}", place(one), place(other)),
                format!("`apart = [[\"{}\", \"{}\"]]`", name(one), name(other)),
            ),
            Need::Alignment(buffer) => {
                let Cause::Address { bytes, .. } = fault.cause else { return None };
                let align = self.reliances.get(&need).map_or(bytes, |it| it.measure.max(bytes));
                let what = format!("`{}` aligned to {align} bytes", name(buffer));
                (FindingKind::NeedsAlignment, what, place(buffer), format!("`align = {align}`"))
            }
            Need::Interleaved(buffer) => {
                let what = format!("`{}` in interleaved memory", name(buffer));
                (FindingKind::NeedsInterleaved, what, place(buffer), "`interleaved = true`".into())
            }
        };
        let at = Execution { context: fault.context, pc: fault.address };
        let line = moved.linked().site_at(at.pc).map(|site| site.span.line());
        let subject = line.map_or("this instruction".into(), |line| format!("line {line}"));
        let draft = Draft::new(format!("{subject} needs {what}"), at, "relies on it here")
            .note(format!("the case allows {witness}, and then: {}", fault.cause))
            .help(format!("state it with {key}, and in the vertex's Poplar constraints"));
        Some((need, draft.finish(moved, kind, true)))
    }
}
