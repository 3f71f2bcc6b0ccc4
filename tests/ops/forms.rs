//! What the instruction table declares about each form, against what the tile does with it.

use ipusim_isa::{
    Arch, FORMS, Family, Form, Instruction, Mode, Operand, OperandKind, Operation, Pipeline,
    Register, Registers, Resources,
    csr::{self, Csr},
    memory, pace,
};
use ipusim_tile::{ACCUMULATORS, Cause, Context, Stop, Tile, WEIGHTS};
use proptest::{
    prelude::{Rng, RngExt},
    test_runner::{RngAlgorithm, TestRng},
};

use crate::state::Place;

const TRIALS: usize = 8;
const DATA: u32 = 0x9_0000;
const DATA_BYTES: usize = 0x3_0000;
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
    let is_main = |kind| matches!(kind, OperandKind::M | OperandKind::MPair);
    let mut free: Vec<i64> = vec![0, 2, 4, 6, 8, 10];
    let operand = |operand: &Operand| match operand.kind {
        kind if is_main(kind) => free.swap_remove(rng.random_range(0..free.len())),
        OperandKind::Target => (memory::BASE / 4).into(),
        OperandKind::Csr if form.pipeline() == Pipeline::Main => csr::DBG_DATA.into(),
        OperandKind::Csr => (csr::TAS - csr::UPPER).into(),
        OperandKind::High => i64::from(rng.next_u32()),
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
            "addresses" => &[DATA, pace::pack_odd(DATA + 0x8000, DATA + 0x1_0000)],
            "delta" if instruction.operation() == Operation::Ldb16b16 => &[0x0010_0008],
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

/// The state beside registers and memory that a context can see, and what the table calls each word.
fn resources(context: Context) -> Vec<(Place, Resources)> {
    let csrs = Csr::all_in(Arch::Ipu21, context.mode()).filter_map(|it| {
        let resource = match it.name {
            // These follow the time, or are commands that hold nothing.
            "PC" | "COUNT_L" | "COUNT_U" | "SCOUNT_L" | "SCOUNT_U" => return None,
            "FP_CLR" | "PRNG_SEED" | "CR" => return None,
            "FP_NFMT" | "FP_SCL" => Resources::F8_FORMAT,
            "PRNG_0_0" | "PRNG_0_1" | "PRNG_1_0" | "PRNG_1_1" => Resources::GENERATOR,
            "CCCSLOAD" => Resources::WEIGHT_POINTER,
            "CTXT_STS" | "SSR" => Resources::CONTEXTS,
            name => Resources::from_name(name).unwrap_or(Resources::OTHER_CSRS),
        };
        Some((Place::Csr(context, it.index), resource))
    });
    let accumulators = (0..ACCUMULATORS)
        .map(|number| (Place::Accumulator(Context::worker(0), number), Resources::ACCUMULATORS));
    let weights = (0..2 * WEIGHTS).map(|word| (Place::Weight(word), Resources::WEIGHTS));
    csrs.chain(accumulators).chain(weights).collect()
}

/// Runs an instance twice, the second time with all that it does not declare as read changed.
/// Returns whether it retired.
fn trial(
    [blank, start, end, other]: &mut [Tile; 4],
    form: &'static Form,
    rng: &mut TestRng,
) -> bool {
    let context = context_for(form.mode.unwrap_or(Mode::Worker));
    let (reads, writes) = (form.operation.reads(), form.operation.writes());
    start.clone_from(blank);
    let instruction = arrange(start, form, context, rng);
    start.set_csr(context, csr::FP_CTL, STOCHASTIC_ROUNDING);
    end.clone_from(start);
    other.clone_from(start);
    let registers = Registers::WRITABLE.iter().map(|it| {
        let (is_read, is_written) =
            (instruction.reads().contains(it), instruction.writes().contains(it));
        (Place::Register(context, it), is_read, is_written)
    });
    let others = resources(context).into_iter();
    let others = others.map(|(place, it)| (place, reads.contains(it), writes.contains(it)));
    let places: Vec<_> = registers.chain(others).collect();
    for &(place, ..) in places.iter().filter(|(_, is_read, _)| !is_read) {
        place.set(other, !place.get(start));
    }
    let touches_memory = (reads | writes).contains(Resources::MEMORY);
    if !touches_memory {
        other.write(DATA, &vec![0; DATA_BYTES]).unwrap();
    }
    let given: Vec<_> = places.iter().map(|(place, ..)| place.get(other)).collect();

    let retired = end.step().is_none();
    assert_eq!(other.step().is_none(), retired, "`{instruction}` reads more than it declares");
    for ((place, _, is_written), given) in places.into_iter().zip(given) {
        let results = (place.get(end), place.get(other));
        let is_kept = results == (place.get(start), given);
        match place {
            _ if !(retired && is_written) => assert!(is_kept, "`{instruction}` wrote {place}"),
            Place::Register(..) => assert_eq!(results.0, results.1, "`{instruction}` reads more"),
            // A resource may be written in part.
            _ => assert!(is_kept || results.0 == results.1, "`{instruction}` reads more: {place}"),
        }
    }
    let alike = if writes.contains(Resources::MEMORY) { &*other } else { &*start };
    assert!(end.read(DATA, DATA_BYTES) == alike.read(DATA, DATA_BYTES), "`{instruction}`");
    assert_eq!(end.pc(context), other.pc(context), "`{instruction}` reads more than it declares");
    if context.mode() == Mode::Worker {
        check_float_effects(instruction, start, end);
    }
    retired
}

fn check_float_effects(instruction: Instruction, start: &Tile, end: &Tile) {
    let (operation, worker) = (instruction.operation(), Context::worker(0));
    let status = end.csr(worker, csr::FP_STS).unwrap();
    let undeclared = status & !operation.attributes().raises.bits();
    assert_eq!(undeclared, 0, "`{instruction}` raised a flag that it does not declare");
    let drew = start.csr(worker, csr::PRNG_0_0) != end.csr(worker, csr::PRNG_0_0);
    let draws = operation.attributes().stochastic || operation.family() == Family::Random;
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
    for (place, resource) in resources(Context::worker(0)) {
        if resource.intersects(Resources::ACCUMULATORS | Resources::WEIGHTS | Resources::TAS) {
            // Moderate both as a single and as two halves, so that every term shows in a sum.
            place.set(&mut blank, rng.next_u32() & 0x83ff_87ff | 0x3c00_3800);
        }
    }
    let mut tiles = std::array::from_fn(|_| blank.clone());
    for form in &FORMS {
        let retired = (0..TRIALS).filter(|_| trial(&mut tiles, form, &mut rng)).count();
        let only_stops =
            form.operation.family() == Family::Exchange || form.operation == Operation::Trap;
        assert_eq!(retired == 0, only_stops, "`{form}` retired {retired} times");
    }
}
