//! The fast engine equals the exact one: in memory, registers, flags, cycles, issue counts and faults.

mod generate;
mod program;
mod totals;

use std::cell::RefCell;

use ipusim_isa::{Arch, FORMS, Mode, Pipeline, Register, csr, memory};
use ipusim_tile::{ACCUMULATORS, Context, Engine, Stop, Tile, WEIGHTS};
use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::{generate::Dice, program::Program};

/// Checks `property` on seeds that are the same in every run. `PROPTEST_CASES` sets how many,
/// which is given back.
fn for_seeds(cases: u32, property: impl Fn(u64) -> Result<(), TestCaseError>) -> u32 {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    TestRunner::new_with_rng(config, rng).run(&any::<u64>(), property).unwrap();
    cases
}

fn compare(engine: &mut Engine, start: &Tile, limits: &[u64]) -> Result<Stop, TestCaseError> {
    let (mut exact, mut fast) = (start.clone(), start.clone());
    let mut stop = Stop::CycleLimit;
    for &limit in limits {
        stop = exact.run_exact(limit);
        prop_assert_eq!(&engine.run(&mut fast, limit), &stop);
        prop_assert!(fast == exact, "{}", difference(&fast, &exact));
    }
    prop_assert!(fast.clone() == exact, "a copy misses what was stored");
    // Again on the used tile, whose decoded code the engine has blocks for.
    fast.clone_from(start);
    prop_assert!(fast == *start, "a reused tile keeps what was stored");
    prop_assert_eq!(&engine.run(&mut fast, limits[limits.len() - 1]), &stop);
    Ok(stop)
}

fn difference(fast: &Tile, exact: &Tile) -> String {
    let registers = Context::ALL.into_iter().flat_map(|context| {
        (0..32).map(Register::from_index).filter_map(move |register| {
            let values = [fast, exact].map(|tile| tile.register(context, register));
            (values[0] != values[1]).then(|| format!("{context} {register}: {values:x?}\n"))
        })
    });
    format!("fast {fast:?}\nexact {exact:?}\n{}", registers.collect::<String>())
}

#[test]
fn random_programs_end_alike_and_reach_every_path() {
    let engine = RefCell::new(Engine::new());
    let stops = RefCell::new(Vec::new());
    for_seeds(600, |seed| {
        let mut dice = Dice::new(seed);
        let tile = generate::tile(&mut dice);
        let limits = [dice.below(20_000).into(), 150_000];
        let limits = &limits[dice.below(2) as usize..];
        stops.borrow_mut().push(compare(&mut engine.borrow_mut(), &tile, limits)?);
        Ok(())
    });

    let count = |wanted: fn(&Stop) -> bool| stops.borrow().iter().filter(|it| wanted(it)).count();
    let programs = stops.borrow().len();
    assert!(count(|stop| *stop == Stop::Finished) >= programs / 3);
    assert!(count(|stop| *stop == Stop::CycleLimit) >= programs / 60);
    assert!(count(|stop| matches!(stop, Stop::Fault(_))) >= programs / 60);
    let reached = engine.borrow().statistics();
    let counts = [
        reached.convoy_instructions,
        reached.divergences,
        reached.reunions,
        reached.repeat_passes,
        reached.latched_bundles,
        reached.one_by_one,
        reached.shared_in_order,
        reached.races,
        reached.faults,
    ];
    assert!(!Engine::is_supported() || counts.iter().all(|&count| count >= 10), "{reached:?}");
}

/// Six workers with floats of every kind in their registers, accumulators and weights.
fn fill_float_state(tile: &mut Tile, dice: &mut Dice) {
    for worker in Context::WORKERS {
        for number in 0..8 {
            tile.set_register(worker, Register::A(number), dice.float_word());
        }
        for number in 0..ACCUMULATORS {
            tile.set_accumulator(worker, number, dice.float_word());
        }
        tile.set_csr(worker, csr::TAS, dice.float_word());
        tile.set_csr(worker, csr::PRNG_SEED, dice.word());
        tile.set_csr(worker, csr::FP_NFMT, dice.word());
        tile.set_csr(worker, csr::FP_SCL, if dice.chance(2) { 0 } else { dice.word() });
        tile.set_csr(worker, csr::FP_CTL, dice.float_control());
    }
    for index in 0..WEIGHTS {
        tile.set_weight(index, u64::from(dice.float_word()) << 32 | u64::from(dice.float_word()));
    }
}

#[test]
fn every_aux_form_gives_the_bits_and_flags_of_the_reference() {
    let engine = RefCell::new(Engine::new());
    let forms =
        FORMS.iter().filter(|form| form.pipeline() == Pipeline::Aux && form.runs_in(Mode::Worker));
    let forms: Vec<_> = forms.collect();
    let seeds = for_seeds(40, |seed| {
        let mut dice = Dice::new(seed);
        for form in &forms {
            let mut program = Program::default();
            program.solo(generate::instruction(&mut dice, form));
            program.op("exitz $m", &[15]);
            let mut tile = program.load(Arch::Ipu21);
            tile.set_csr(Context::SUPERVISOR, csr::FP_INFMT, dice.word());
            for worker in Context::WORKERS {
                tile.launch(worker, memory::BASE, 0);
            }
            dice.choose_temper();
            fill_float_state(&mut tile, &mut dice);
            compare(&mut engine.borrow_mut(), &tile, &[10_000])
                .map_err(|error| TestCaseError::fail(format!("{form}: {error}")))?;
        }
        Ok(())
    });

    let reached = engine.borrow().statistics();
    let on_vectors = (reached.convoy_instructions / 6).saturating_sub(reached.one_by_one);
    let each_way = on_vectors.min(reached.one_by_one) / u64::from(seeds);
    assert!(!Engine::is_supported() || each_way >= 25, "{reached:?}");
}

#[test]
fn arbitrary_words_end_alike() {
    let engine = RefCell::new(Engine::new());
    for_seeds(1000, |seed| {
        let mut dice = Dice::new(seed);
        let mut program = Program::default();
        for _ in 0..32 {
            let form = &FORMS[dice.below(FORMS.len() as u32) as usize];
            let noise =
                dice.word() & if dice.chance(8) { u32::MAX } else { !form.mask() & !(1 << 31) };
            program.word(form.value | noise);
        }
        let mut tile = program.load(Arch::ALL[dice.below(2) as usize]);
        for context in Context::ALL {
            for number in 0..12 {
                let address = memory::BASE + 16 * dice.below(memory::BYTES / 16);
                tile.set_register(
                    context,
                    Register::M(number),
                    if dice.chance(2) { address } else { 0 },
                );
            }
        }
        for worker in Context::WORKERS {
            tile.launch(worker, memory::BASE, 0);
        }
        tile.call(memory::BASE + 64, 0);
        compare(&mut engine.borrow_mut(), &tile, &[20_000]).map(drop)
    });
}
