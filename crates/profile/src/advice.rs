//! What only a kernel's author can change, since it alters the instructions or the work's division.

use std::cmp::Reverse;

use ipusim_isa::{Arch, Instruction, Operation, Register, WORKERS};
use ipusim_program::Program;
use serde::Serialize;

use crate::{LaunchTotal, Place, Profile, percent, usage::exists_on};

/// The percentage of the cycles below which nothing is worth a remark.
const NOTABLE: f64 = 5.0;
/// The percentage from which set-up, or the supervisor, is.
const LARGE: f64 = 30.0;
/// How many times the average of the others the busiest worker may have without a remark.
const UNEVEN: f64 = 1.25;

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// `imbalance`, `wider`, `dependency`, `set-up`, `supervisor`, or a kind of change of `tune`.
    pub kind: &'static str,
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

pub fn for_the_author(program: &Program, profile: &Profile) -> Vec<Advice> {
    let mut advice = Vec::new();
    let mut add = |kind, address, message| {
        advice.push(Advice { kind, place: Place::at(program, address), message });
    };
    let cycles = profile.run.cycles;
    for total in &profile.launch_totals {
        imbalance(total, cycles).into_iter().for_each(|it| add("imbalance", total.address, it));
    }
    let is_hot = |cycles| percent(cycles, profile.busy_cycles()) >= NOTABLE;
    for hot in profile.loops.iter().filter(|it| it.is_innermost && is_hot(it.work.cycles)) {
        if let Some(bound) = hot.bound.filter(|bound| bound.by == "dependency") {
            let message = format!(
                "each instruction here waits for another, which holds a pass to {:.0} cycles; \
                 load the next pass's values early, into other registers",
                bound.cycles
            );
            add("dependency", hot.address, message);
        }
        let mut narrow: Vec<(Operation, Operation, u32, u64)> = Vec::new();
        for (&start, group) in profile.counts.range(hot.address..=hot.last) {
            for (address, &instruction) in (start..).step_by(4).zip(&group.instructions) {
                let (operation, cycles) = (instruction.operation(), group.work().cycles);
                match narrow.iter_mut().find(|it| it.0 == operation) {
                    Some((.., sum)) => *sum += cycles,
                    None => narrow.extend(
                        wider(instruction, program.arch())
                            .map(|it| (operation, it, address, cycles)),
                    ),
                }
            }
        }
        narrow.sort_by_key(|&(.., cycles)| Reverse(cycles));
        for (narrow, wide, address, cycles) in narrow.into_iter().filter(|it| is_hot(it.3)) {
            let share = percent(cycles, profile.busy_cycles());
            let times = match width(wide) / width(narrow) {
                2 => "twice".into(),
                times => format!("{times} times"),
            };
            let message = format!(
                "`{narrow}` is in {share:.0}% of the cycles; `{wide}` does {times} as much"
            );
            add("wider", address, message);
        }
    }
    let split = profile.run.split;
    if let Some(total) = profile.launch_totals.first() {
        let (set_up, supervisor) =
            (percent(split.set_up, cycles), percent(split.supervisor, cycles));
        if set_up >= LARGE && split.loops > 0 {
            let message = format!(
                "{set_up:.0}% of the run is outside the inner loops; make them longer, \
                 or compute once what does not change"
            );
            add("set-up", total.address, message);
        }
        if supervisor >= LARGE {
            let message = format!(
                "no worker runs for {supervisor:.0}% of the run; \
                 give each launch more to do, or move the supervisor's work to the workers"
            );
            add("supervisor", profile.stints[0].entry, message);
        }
    }
    advice
}

fn imbalance(total: &LaunchTotal, run: u64) -> Option<String> {
    let sum: u64 = total.busy.iter().sum();
    let (worker, &most) = total.busy.iter().enumerate().rev().max_by_key(|&(_, busy)| busy)?;
    let idle = total.busy.iter().filter(|&&busy| busy == 0).count();
    let ratio = most as f64 * (WORKERS - 1) as f64 / (sum - most).max(1) as f64;
    let gain = most - sum / WORKERS as u64;
    let fault = match idle {
        0 => format!("worker {worker} has {ratio:.1} times the average share of the others"),
        _ => format!("only {} of the {WORKERS} workers had work", WORKERS - idle),
    };
    (percent(gain, run) >= NOTABLE && (idle > 0 || ratio >= UNEVEN))
        .then(|| format!("{fault}; even shares would save up to {gain} cycles"))
}

/// Bytes for an access, and lanes in all sets for arithmetic.
fn width(operation: Operation) -> usize {
    let attributes = operation.attributes();
    let sets = attributes.matrix.map_or(1, |matrix| matrix.sets);
    attributes.takes.map_or(attributes.moves, |lanes| sets * lanes.count)
}

/// The mnemonic without the vector length or the access size, which siblings differ in.
fn stem(operation: Operation) -> String {
    let mnemonic = operation.mnemonic();
    if operation.attributes().moves > 0 {
        return mnemonic.replace(|c: char| c.is_ascii_digit(), "");
    }
    ["v2", "v4", "v8"].iter().fold(mnemonic.into(), |stem, length| stem.replace(length, ""))
}

/// The next wider operation that does the same job. `ld128` is left out: it needs interleaved memory.
fn wider(instruction: Instruction, arch: Arch) -> Option<Operation> {
    const WIDEST_ORDINARY_ACCESS: usize = 8;
    let narrow = instruction.operation();
    // Wide accesses reach only the aux registers.
    let data = instruction.form.operands[0].kind.first_register(instruction.operand(0));
    if width(narrow) == 0 || !matches!(data, Some(Register::A(_))) {
        return None;
    }
    let siblings = Operation::ALL.iter().copied().filter(|&it| {
        it.family() == narrow.family()
            && width(it) > width(narrow)
            && it.attributes().moves <= WIDEST_ORDINARY_ACCESS
            && exists_on(it, arch)
            && stem(it) == stem(narrow)
    });
    siblings.min_by_key(|&it| width(it))
}
