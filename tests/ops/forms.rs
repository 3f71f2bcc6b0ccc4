//! What the instruction table declares about each form, against what the tile does with it.

use ipusim_isa::{
    Arch, FORMS, Family, Form, Instruction, Kind, Mode, Operand, Operation, Pipeline, Register,
    Registers, csr, memory,
};
use ipusim_tile::{Cause, Context, Stop, Tile};
use proptest::{
    prelude::{Rng, RngExt},
    test_runner::{RngAlgorithm, TestRng},
};

use crate::state::Place;

const TRIALS: usize = 8;
const DATA: u32 = 0x9_0000;
const DATA_BYTES: usize = 0x3_0000;
const FLAGS: [&str; 3] = ["INV", "DIV0", "OFLO"];
const STOCHASTIC_ROUNDING: u32 = 1 << 19;

fn context_for(mode: Mode) -> Context {
    if mode == Mode::Worker { Context::worker(0) } else { Context::SUPERVISOR }
}

fn prepare(tile: &mut Tile, context: Context, instruction: Instruction) {
    // A solo `rpt` stands at 4 mod 8.
    let pc = memory::BASE + 4;
    tile.write(pc, &instruction.word.to_le_bytes()).unwrap();
    match context.mode() {
        Mode::Worker => tile.launch(context, pc, 0),
        Mode::Supervisor => tile.call(pc, 0),
    }
}

#[test]
fn forms_run_only_on_their_architectures_and_in_their_contexts() {
    for form in &FORMS {
        // Every written operand is a register of its own.
        let instruction = form.encode(&[0, 4, 6, 2, 0]);
        for (arch, mode) in
            Arch::ALL.into_iter().flat_map(|it| [(it, Mode::Worker), (it, Mode::Supervisor)])
        {
            let mut tile = Tile::new(arch);
            prepare(&mut tile, context_for(mode), instruction);
            let refusal = match tile.step() {
                Some(Stop::Fault(fault)) => Some(fault.cause),
                _ => None,
            };
            let gated =
                matches!(refusal, Some(Cause::WrongArch { .. } | Cause::WrongContext { .. }));
            let allowed = form.since <= arch && form.runs_in(mode);
            assert_eq!(gated, !allowed, "`{instruction}` in a {mode} on {arch}: {refusal:?}");
        }
    }
}

/// An instance of the form, and registers that are likely to let it retire.
fn arrange(
    tile: &mut Tile,
    form: &'static Form,
    context: Context,
    rng: &mut TestRng,
) -> Instruction {
    let is_main = |kind| matches!(kind, Kind::M | Kind::MPair);
    let mut free: Vec<i64> = vec![0, 2, 4, 6, 8, 10];
    let operand = |operand: &Operand| match operand.kind {
        kind if is_main(kind) => free.swap_remove(rng.random_range(0..free.len())),
        Kind::Target => (memory::BASE / 4).into(),
        Kind::Csr if form.pipeline() == Pipeline::Main => csr::DBG_DATA.into(),
        Kind::Csr => (csr::TAS - csr::UPPER).into(),
        Kind::High => i64::from(rng.next_u32()),
        _ if matches!(operand.name, "zone" | "index") => 2,
        _ => rng.random_range(0..8),
    };
    let values: Vec<_> = form.operands.iter().map(operand).collect();
    let instruction = form.encode(&values);
    prepare(tile, context, instruction);
    for register in Registers::WRITABLE.iter() {
        let special = [0, 0x7f80_0000, 0x7c01_7bff, 0x7f7f_7bff, 0x3c00_3c00, rng.next_u32()];
        let value = special[rng.random_range(0..special.len())] ^ rng.next_u32() & 0x8000_8000;
        let small = 16 * rng.random_range(1..64);
        tile.set_register(context, register, if register < Register::A(0) { small } else { value });
    }
    aim(tile, context, instruction);
    instruction
}

/// Points the operands that hold addresses at code or data.
fn aim(tile: &mut Tile, context: Context, instruction: Instruction) {
    for (position, operand) in instruction.form.operands.iter().enumerate() {
        let addresses: &[u32] = match operand.name {
            "base" => &[DATA],
            "next" => &[DATA + 0x8000],
            "addresses" => &[DATA, (DATA + 0x8000) | (DATA + 0x1_0000) >> 11 << 21],
            "delta" if instruction.operation().mnemonic() == "ldb16b16" => &[0x0010_0008],
            "entry" | "target" => &[memory::BASE],
            _ => &[],
        };
        let first = operand.kind.first_register(instruction.operand(position));
        for (number, &address) in first.iter().flat_map(|it| (it.index()..).zip(addresses)) {
            tile.set_register(context, Register::from_index(number), address);
        }
    }
    tile.set_csr(Context::SUPERVISOR, csr::CCCSLOAD, DATA);
}

/// Runs an instance twice, the second time with every register that it does not declare as read
/// inverted. Returns whether it retired.
fn trial(
    [blank, start, end, other]: &mut [Tile; 4],
    form: &'static Form,
    rng: &mut TestRng,
) -> bool {
    let context = context_for(form.mode.unwrap_or(Mode::Worker));
    start.clone_from(blank);
    let instruction = arrange(start, form, context, rng);
    start.set_csr(context, csr::FP_CTL, STOCHASTIC_ROUNDING);
    end.clone_from(start);
    other.clone_from(start);
    for register in Registers::WRITABLE.without(instruction.reads()).iter() {
        other.set_register(context, register, !start.register(context, register));
    }
    let retired = end.step().is_none();
    assert_eq!(other.step().is_none(), retired, "`{instruction}` reads more than it declares");
    for place in Place::watched(context, Arch::Ipu21) {
        match place {
            Place::Register(_, it) if !(retired && instruction.writes().contains(it)) => {
                assert_eq!(place.get(end), place.get(start), "`{instruction}` wrote {place}");
            }
            _ => assert_eq!(place.get(end), place.get(other), "`{instruction}` reads more"),
        }
    }
    assert!(end.read(DATA, DATA_BYTES) == other.read(DATA, DATA_BYTES), "`{instruction}`");
    assert_eq!(end.pc(context), other.pc(context), "`{instruction}` reads more than it declares");
    if context.mode() == Mode::Worker {
        check_float_effects(instruction, start, end);
    }
    retired
}

fn check_float_effects(instruction: Instruction, start: &Tile, end: &Tile) {
    let (operation, worker) = (instruction.operation(), Context::worker(0));
    let status = end.csr(worker, csr::FP_STS).unwrap();
    for (bit, flag) in FLAGS.iter().enumerate() {
        let raised = status >> bit & 1 == 1;
        assert!(!raised || operation.float_flags().contains(flag), "`{instruction}` raised {flag}");
    }
    let drew = start.csr(worker, csr::PRNG_0_0) != end.csr(worker, csr::PRNG_0_0);
    let draws = operation.rounds_stochastically() || operation.family() == Family::Random;
    assert_eq!(drew, draws, "whether `{instruction}` draws");
}

#[test]
fn forms_touch_only_what_they_declare() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut blank = Tile::new(Arch::Ipu21);
    let mut data = vec![0; DATA_BYTES];
    rng.fill_bytes(&mut data);
    blank.write(DATA, &data).unwrap();
    blank.set_csr(Context::worker(0), csr::PRNG_SEED, 1);
    let mut tiles = std::array::from_fn(|_| blank.clone());
    for form in &FORMS {
        let retired = (0..TRIALS).filter(|_| trial(&mut tiles, form, &mut rng)).count();
        let only_stops =
            form.operation.family() == Family::Exchange || form.operation == Operation::Trap;
        assert_eq!(retired == 0, only_stops, "`{form}` retired {retired} times");
    }
}
