//! The changes that are worth trying, and how to tell them to an author.

use std::cmp::Reverse;

use ipusim_profile::Place;
use ipusim_tile::timing::{MISALIGNED_BUNDLE_ROUNDS, ROUND};
use serde::Serialize;

use crate::{
    code::{Block, Location},
    group::{Group, Op, Piece, Role, ops_of, rounds_of},
    repeat::{self, Repeat},
    schedule::schedule,
    unit::Unit,
};

/// A `rpt` that costs cycles on a short count must save this many times as much on the case's.
const MARGIN: u64 = 2;

/// In the order in which they are tried. Of two for one block, the later includes the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Align,
    Bundle,
    Repeat,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Align => "align",
            Self::Bundle => "bundle",
            Self::Repeat => "rpt",
        }
    }
}

/// What one block could become.
pub struct Proposal {
    pub unit: usize,
    pub at: Location,
    pub kind: Kind,
    pub pieces: Vec<Piece>,
    /// The cycles that it would save, summed over the workers.
    pub estimate: u64,
    pub message: String,
}

/// A change that was kept.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// `bundle`, `rpt` or `align`.
    pub kind: &'static str,
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
    /// The cycles that it took off the run, measured.
    pub saved: u64,
    /// The parameters of that run, if they are not the case's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<String>,
    /// How to make it by hand.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    #[serde(flatten)]
    pub place: Place,
    pub action: String,
}

pub fn propose(units: &[Unit]) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for (number, unit) in units.iter().enumerate() {
        for (&at, block) in &unit.code.blocks {
            if block.runs == 0 || !block.is_workers || unit.code.pinned.contains_key(&at.0) {
                continue;
            }
            let ideas = [
                (Kind::Align, align(unit, at, block)),
                (Kind::Bundle, bundle(block)),
                (Kind::Repeat, repeat(unit, at, block)),
            ];
            proposals.extend(ideas.into_iter().filter_map(|(kind, idea)| {
                let (pieces, rounds, message) = idea.filter(|&(_, rounds, _)| rounds > 0)?;
                Some(Proposal { unit: number, at, kind, pieces, estimate: rounds * ROUND, message })
            }));
        }
    }
    proposals.sort_by_key(|it| (it.kind, Reverse(it.estimate)));
    proposals
}

/// The new code, the rounds that it saves, and what it does.
type Idea = (Vec<Piece>, u64, String);

fn align(unit: &Unit, at: Location, block: &Block) -> Option<Idea> {
    let fallen = unit.code.before(at).map_or(0, |it| it.runs.saturating_sub(it.taken));
    let rounds = MISALIGNED_BUNDLE_ROUNDS * block.runs.saturating_sub(fallen);
    let message = "align the bundle that is branched to";
    block.is_misaligned.then(|| (vec![block.piece.clone()], rounds, message.into()))
}

fn bundle(block: &Block) -> Option<Idea> {
    let Piece { role, groups: old } = &block.piece;
    if *role == Role::BodyPart || block.is_barrier() {
        return None;
    }
    let groups = Some(schedule(old)).filter(|new| !new.is_empty() || *role != Role::Body)?;
    let (before, after) = (rounds_of(old), rounds_of(&groups));
    let has_more = groups.iter().filter(|it| it.is_pair()).count()
        > old.iter().filter(|it| it.is_pair()).count();
    let means = if has_more { "bundle" } else { "drop `nop`s" };
    let message = format!("{means}, so that {} cycles become {}", before * ROUND, after * ROUND);
    Some((vec![Piece { role: *role, groups }], (before - after) * block.runs, message))
}

fn repeat(unit: &Unit, at: Location, block: &Block) -> Option<Idea> {
    let Repeat { pieces, gain, cost, entries, passes } =
        repeat::convert(&unit.object, &unit.code, at)?;
    let mut message = format!("use `rpt`, for {} cycles less a pass", gain * ROUND);
    let (repeated, margin) = match passes {
        Some(_) => (block.runs, 1),
        None => {
            message += &format!("; it pays from {} passes", cost.checked_div(gain)? + 2);
            (block.runs - entries, MARGIN)
        }
    };
    (gain * repeated >= margin * cost * entries)
        .then(|| (pieces, gain * repeated - cost * entries, message))
}

impl Proposal {
    pub fn place(&self, unit: &Unit) -> Place {
        let last = (self.at.0, unit.code.blocks[&self.at].end - 4);
        Place::of_stretch(unit.label(self.at), unit.site(self.at), unit.site(last))
    }

    pub fn describe(&self, unit: &Unit, saved: u64, params: Option<String>) -> Change {
        let old = &unit.code.blocks[&self.at].piece.groups;
        let author = Author { unit, section: self.at.0 };
        let all = match self.kind {
            Kind::Align => {
                let action =
                    "bundle an earlier instruction with `nop` or `fnop`, to move this one 4 bytes";
                vec![Edit { place: unit.place(self.at), action: action.into() }]
            }
            Kind::Bundle => author.rescheduling(old, &self.pieces[0].groups),
            Kind::Repeat => author.repetition(old, &self.pieces),
        };
        // A line of a macro or a `.rept` comes up once for each use.
        let mut edits: Vec<Edit> = Vec::new();
        for edit in all {
            let is_same = |it: &Edit| {
                it.action == edit.action && it.place.to_string() == edit.place.to_string()
            };
            if !edits.iter().any(is_same) {
                edits.push(edit);
            }
        }
        Change {
            kind: self.kind.name(),
            place: self.place(unit),
            message: self.message.clone(),
            saved,
            params,
            edits,
        }
    }
}

/// Speaks of one section's instructions by their lines.
struct Author<'a> {
    unit: &'a Unit,
    section: usize,
}

impl Author<'_> {
    fn edit(&self, op: Op, action: String) -> Edit {
        Edit { place: self.unit.place((self.section, op.offset)), action }
    }

    /// As the source has it, since `mov` and `ldconst` are other instructions underneath.
    fn mnemonic(&self, op: Op) -> &str {
        let site = self.unit.site((self.section, op.offset));
        let written = site.and_then(|site| site.span.text().split_whitespace().next());
        let known = written.filter(|word| ipusim_asm::mnemonics().any(|it| it == *word));
        known.unwrap_or(op.operation().mnemonic())
    }

    /// Names `op` to one who is looking at the line of `from`.
    fn other(&self, op: Op, from: Op) -> String {
        let [there, here] = [op, from].map(|it| self.unit.place((self.section, it.offset)));
        match there.line.filter(|_| there.file == here.file) {
            Some(line) => format!("`{}` of line {line}", self.mnemonic(op)),
            None => format!("`{}` of {there}", self.mnemonic(op)),
        }
    }

    fn rescheduling(&self, old: &[Group], new: &[Group]) -> Vec<Edit> {
        let is_idle = |group: &&Group| group.ops().all(Op::is_idle);
        let dropped = old.iter().filter(is_idle).filter_map(|group| group.ops().next());
        let mut edits: Vec<Edit> =
            dropped.map(|op| self.edit(op, "drop the `nop` that runs here".into())).collect();
        let home = |op: Op| old.iter().position(|it| it.ops().any(|it| it.offset == op.offset));
        for (index, &group) in new.iter().enumerate() {
            let Some(first) = group.ops().next() else { continue };
            let mut steps = Vec::new();
            match group.aux.filter(|_| group.is_pair()) {
                Some(aux) if home(aux) != home(first) => {
                    steps.push(format!(
                        "bundle `{}` with {}",
                        self.mnemonic(first),
                        self.other(aux, first)
                    ));
                }
                None if home(first).is_some_and(|it| old[it].is_pair()) => {
                    steps.push(format!("take `{}` out of its bundle", self.mnemonic(first)));
                }
                _ => {}
            }
            // A group that is where one of its halves was needs no directions.
            let earliest = group.ops().map(home).min().flatten();
            let next = new.get(index + 1).and_then(|next| next.ops().min_by_key(|&it| home(it)));
            if let Some(next) = next.filter(|&next| home(next) < earliest) {
                let subject = if steps.is_empty() {
                    format!("`{}`", self.mnemonic(first))
                } else {
                    "it".into()
                };
                steps.push(format!("put {subject} above {}", self.other(next, first)));
            }
            if !steps.is_empty() {
                edits.push(self.edit(first, steps.join(", and ")));
            }
        }
        edits
    }

    fn repetition(&self, old: &[Group], pieces: &[Piece]) -> Vec<Edit> {
        let mut ops = ops_of(old);
        let (Some(first), Some(last)) = (ops.next(), old.last().and_then(|it| it.ops().next()))
        else {
            return Vec::new();
        };
        let size = pieces[1].groups.len();
        let spell = |piece: &Piece| {
            let each = ops_of(&piece.groups).map(|op| match (op.transfer(), op.is_linked()) {
                (Some(_), true) => format!(
                    "`{} {}` to the old loop",
                    op.operation(),
                    op.instruction.operand_text(0)
                ),
                (Some(_), false) => {
                    format!("`rpt {}, {}`", op.instruction.operand_text(0), size - 1)
                }
                (None, _) => format!("`{}`", op.instruction),
            });
            each.collect::<Vec<_>>()
        };
        let mut after = spell(&pieces[2]);
        after.extend(pieces.get(3).map(|_| "the old code, for the passes that are left".into()));
        vec![
            self.edit(first, format!("start with {}", spell(&pieces[0]).join(", "))),
            self.edit(first, format!("repeat the body, without its counting, as {size} bundles")),
            self.edit(last, format!("end with {}", after.join(", then "))),
        ]
    }
}
