//! Values for a parameter: the awkward ones to try, and the simpler ones to shrink to.

use fastrand::Rng;
use ipusim_run::Domain;

/// What a power of two is multiplied by: six workers, each with up to eight lanes.
const FACTORS: [u64; 8] = [1, 1, 1, 1, 3, 6, 24, 48];

/// A value at most `reach` steps from the simplest. `hints` are values worth meeting or just missing.
pub(super) fn draw(domain: &Domain, reach: u64, hints: &[i64], rng: &mut Rng) -> i64 {
    let &Domain::Range { min, max, step, .. } = domain else {
        let ladder = Ladder::new(domain, i64::MAX);
        let is_near = |&rung: &u64| ladder.value(rung).unsigned_abs() / 4 <= reach;
        return ladder.value(rng.u64(..=(0..=ladder.top).rfind(is_near).unwrap_or(0)));
    };
    let is_downward = min < 0 && (max <= 0 || rng.bool());
    let ladder = Ladder::new(domain, if is_downward { min } else { max });
    let most = ladder.top.min(reach);
    let nudge = |value: i64, rng: &mut Rng| {
        value.saturating_add(step.saturating_mul([-2, -1, -1, 0, 0, 0, 1, 1, 2][rng.usize(..9)]))
    };
    let wanted = match rng.u8(..20) {
        0..6 => {
            let (factor, largest) = (FACTORS[rng.usize(..FACTORS.len())], ladder.value(most));
            let bits = (largest.unsigned_abs() / factor).max(1).ilog2().min(56);
            let round = (factor << bits.saturating_sub(rng.u32(..5))) as i64;
            Some(nudge(if is_downward { -round } else { round }, rng))
        }
        6 | 7 => rng.choice(hints).map(|&it| nudge(it, rng)),
        8 | 9 => {
            Some(ladder.value(if most == ladder.top { most - rng.u64(..=most.min(1)) } else { 0 }))
        }
        10 | 11 => Some(ladder.value(rng.u64(..=most) >> rng.u32(..=most.max(1).ilog2()))),
        _ => None,
    };
    let span = [ladder.value(0), ladder.value(most)];
    let is_near = |it: &i64| (span[0].min(span[1])..=span[0].max(span[1])).contains(it);
    wanted.filter(is_near).unwrap_or_else(|| ladder.value(rng.u64(..=most)))
}

/// The values of a domain in order, from the one nearest to zero up to a given one.
pub(super) struct Ladder {
    rungs: Rungs,
    pub top: u64,
}

enum Rungs {
    List(Vec<i64>),
    Range { origin: i64, step: i64 },
}

impl Ladder {
    pub fn new(domain: &Domain, end: i64) -> Self {
        match *domain {
            Domain::List(ref values) => {
                let mut values = values.clone();
                values.sort_by_key(|it| it.unsigned_abs());
                let top = values.iter().position(|&it| it == end).unwrap_or(values.len() - 1);
                Self { rungs: Rungs::List(values), top: top as u64 }
            }
            Domain::Range { step, .. } => {
                let origin = domain.nearest(0);
                let top = end.abs_diff(origin) / step as u64;
                Self {
                    rungs: Rungs::Range { origin, step: if end < origin { -step } else { step } },
                    top,
                }
            }
        }
    }

    pub fn value(&self, rung: u64) -> i64 {
        match self.rungs {
            Rungs::List(ref values) => values[rung as usize],
            Rungs::Range { origin, step } => origin.wrapping_add((rung as i64).wrapping_mul(step)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_narrow_fields_come_up_and_nothing_outside_the_range() {
        let (domain, mut rng) =
            (Domain::Range { min: -3, max: 70_000, step: 1, default: 1 }, Rng::with_seed(0));
        let reaches = [600, 6000, u64::MAX].into_iter().cycle().take(9000);
        let drawn: Vec<i64> = reaches.map(|it| draw(&domain, it, &[], &mut rng)).collect();
        assert!(
            [-3, 0, 511, 512, 1024, 4096, 65_535, 65_536, 70_000]
                .iter()
                .all(|it| drawn.contains(it))
        );
        assert!(drawn.iter().all(|it| (-3..=70_000).contains(it)));
    }
}
