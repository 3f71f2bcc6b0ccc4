//! An observer that takes totals learns what it would turn by turn, and the run ends alike.

use std::{cell::RefCell, collections::BTreeMap, ops::ControlFlow};

use ipusim_tile::{Context, Engine, Observer, Retired, Sight, Stretch, Tile};
use proptest::prelude::*;

use crate::{difference, for_seeds, generate, generate::Dice};

#[derive(Debug, Default, PartialEq)]
struct Counter {
    /// Issues and cycles, by address and context.
    work: BTreeMap<(u32, Context), [u64; 2]>,
    jumps: BTreeMap<u32, u64>,
    /// The address and cycle of each context's first turn.
    first: BTreeMap<Context, (u32, u64)>,
}

impl Counter {
    fn add(&mut self, pc: u32, context: Context, issues: u64, cycles: u64) {
        let work = self.work.entry((pc, context)).or_default();
        *work = [work[0] + issues, work[1] + cycles];
    }
}

impl Observer for Counter {
    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let (turn, length) = (retired.turn, 4 * retired.instructions.len() as u32);
        self.add(turn.pc, turn.context, 1, retired.cycles);
        *self.jumps.entry(turn.pc).or_default() +=
            u64::from(tile.pc(turn.context) != turn.pc + length);
        self.first.entry(turn.context).or_insert((turn.pc, turn.cycle));
        ControlFlow::Continue(())
    }

    fn sight(&self) -> Sight {
        Sight::Totals
    }

    fn stretch(&mut self, stretch: &Stretch) {
        for group in stretch.groups {
            *self.jumps.entry(group.pc).or_default() += group.jumps();
            for turn in stretch.first.into_iter().filter(|it| group.issues(it.context) > 0) {
                self.add(
                    group.pc,
                    turn.context,
                    group.issues(turn.context),
                    group.cycles(turn.context),
                );
                self.first.entry(turn.context).or_insert((turn.pc, turn.cycle));
            }
        }
    }
}

#[test]
fn totals_equal_the_turns_that_they_stand_for() {
    let engine = RefCell::new(Engine::new());
    for_seeds(200, |seed| {
        let mut dice = Dice::new(seed);
        let mut fast = generate::tile(&mut dice);
        let (mut exact, mut totals, mut turns) =
            (fast.clone(), Counter::default(), Counter::default());
        for limit in [dice.below(5_000).into(), 40_000] {
            let stop = exact.run_observed(limit, &mut turns);
            prop_assert_eq!(
                &engine.borrow_mut().run_observed(&mut fast, limit, &mut totals),
                &stop
            );
            prop_assert!(fast == exact, "{}", difference(&fast, &exact));
            prop_assert_eq!(&totals, &turns);
        }
        Ok(())
    });
    let it = engine.borrow().statistics();
    let counts = [
        it.convoy_instructions,
        it.divergences,
        it.repeat_passes,
        it.shared_in_order,
        it.races,
        it.faults,
    ];
    assert!(!Engine::is_supported() || counts.iter().all(|&count| count >= 10), "{it:?}");
}
