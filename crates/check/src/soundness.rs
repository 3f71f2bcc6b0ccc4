//! Holds every rule against the tile itself: whatever the checker calls defined must come out the
//! same when the undefined inputs are changed.

use ipusim_float::Generator;
use ipusim_isa::{
    Arch, FORMS, Family, Form, Instruction, Mode, Operand, OperandKind, Operation, Register,
    Registers, Resources,
    csr::{self, Csr},
    memory::{BASE, END, REGION1},
    pace::{pack_even, pack_odd},
};
use ipusim_tile::{ACCUMULATORS, Context, Tile, WEIGHTS};

use crate::{
    CallSetup, Checker, Layout, Region, RegionRole,
    origin::OriginId,
    shadow::{Shadow, Taint},
};

/// At 4 mod 8, where a `rpt` may stand.
const ENTRY: u32 = BASE + 4;
/// Each pointer is in memory elements of its own.
const POINTERS: [u32; 3] = [0x9_0000, 0xa_0000, 0xb_0000];
/// The bytes from each pointer on that an instruction may reach.
const REACH: u32 = 96;

struct Dice(Generator);

impl Dice {
    fn bits(&mut self) -> u32 {
        (self.0.draw().0[0] >> 16) as u32
    }

    fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    /// Halves of moderate size, which are moderate singles too, so that no lane hides another.
    fn number(&mut self) -> u32 {
        match self.below(4) {
            0 => self.bits() >> self.below(32),
            _ => self.bits() & 0x83ff_87ff | 0x3c00_3800,
        }
    }

    fn mask(&mut self, rarity: usize) -> u32 {
        match self.below(4 * rarity) {
            0 => 1 << self.below(32),
            1 => 0xff << (8 * self.below(4)),
            2 => 0xffff << (16 * self.below(2)),
            3 => u32::MAX,
            _ => 0,
        }
    }
}

/// Two tiles that differ only in what the checker has been told is undefined.
struct Trial<'a> {
    tiles: [Tile; 2],
    checker: Checker,
    context: Context,
    dice: &'a mut Dice,
}

impl<'a> Trial<'a> {
    fn new(instruction: Instruction, dice: &'a mut Dice) -> Self {
        let context = context_for(instruction.form);
        let tiles = [(); 2].map(|()| {
            let mut tile = Tile::new(Arch::Ipu21);
            tile.write(ENTRY, &instruction.word.to_le_bytes());
            match context.mode() {
                Mode::Supervisor => tile.call(ENTRY, 0),
                Mode::Worker => tile.launch(context, ENTRY, 0),
            }
            tile
        });
        let data = Region::new(String::new(), REGION1..END, RegionRole::Data, true);
        let (given, pointers) = (Registers::WRITABLE, Vec::new());
        let call = CallSetup { given, pointers, return_address: 0, states_traps: true };
        let mut checker = Checker::new(&tiles[0], Layout::new(vec![data], 0), &call);
        checker.parts(context).0.is_seeded = true;
        let mut trial = Self { tiles, checker, context, dice };
        trial.fill_registers(instruction);
        let touched = instruction.operation().reads() | instruction.operation().writes();
        if touched.contains(Resources::MEMORY) {
            trial.fill_memory();
        }
        if touched.intersects(Resources::ACCUMULATORS | Resources::WEIGHTS | Resources::TAS) {
            trial.fill_float_state();
        }
        trial
    }

    /// A value, and the bits that each tile has for it.
    fn vary(&mut self, bits: u32, rarity: usize) -> (Shadow, [u32; 2]) {
        let undefined = self.dice.mask(rarity);
        let origin = OriginId::register(self.context, Register::M(0));
        let other = bits & !undefined
            | if self.dice.below(2) == 0 { !bits } else { self.dice.number() } & undefined;
        (Shadow { bits, undefined, origin, ..Shadow::default() }, [bits, other])
    }

    fn set_register(&mut self, register: Register, bits: u32, rarity: usize) {
        if register.is_writable() {
            let (value, bits) = self.vary(bits, rarity);
            self.checker.parts(self.context).0.registers[register.index()] = value;
            for (tile, bits) in self.tiles.iter_mut().zip(bits) {
                tile.set_register(self.context, register, bits);
            }
        }
    }

    fn fill_registers(&mut self, instruction: Instruction) {
        let [first, second, third] = POINTERS;
        for operand in instruction.form.operands {
            for (word, register) in operand.registers(instruction.word).iter().enumerate() {
                let (bits, rarity) = match operand.name {
                    "base" => (first, 8),
                    "next" => (second, 8),
                    "addresses" => ([pack_even(first, third), pack_odd(second, third)][word], 8),
                    "delta" if instruction.operation() == Operation::Ldb16b16 => (8 << 16, 8),
                    "delta" | "offset" => (0, 8),
                    // An undefined vertex is only followed into the workers.
                    "vertex" => (0, 1 << 20),
                    "target" | "entry" => (BASE, 8),
                    _ => (self.dice.number(), 2),
                };
                self.set_register(register, bits, rarity);
            }
        }
        for tile in &mut self.tiles {
            tile.set_csr(Context::SUPERVISOR, csr::CCCSLOAD, first);
        }
    }

    fn fill_memory(&mut self) {
        for address in reachable_words() {
            let bits = self.dice.bits();
            let (value, bits) = self.vary(bits, 2);
            self.checker.parts(self.context).1.memory.cell(address).write(0b1111, &value);
            for (tile, bits) in self.tiles.iter_mut().zip(bits) {
                tile.write(address, &bits.to_le_bytes());
            }
        }
    }

    fn taint(&mut self, rarity: usize) -> (Taint, [u32; 2]) {
        let bits = self.dice.number();
        let (value, bits) = self.vary(bits, rarity);
        (value.whole(), bits)
    }

    fn fill_float_state(&mut self) {
        let context = self.context;
        for number in 0..ACCUMULATORS {
            let (taint, bits) = self.taint(6);
            self.checker.parts(context).0.accumulators[number] = taint.into();
            (0..2).for_each(|side| self.tiles[side].set_accumulator(context, number, bits[side]));
        }
        for index in 0..WEIGHTS {
            let [(low, lows), (high, highs)] = [self.taint(12), self.taint(12)];
            self.checker.parts(context).1.weights.origins[index] = [low.origin, high.origin];
            for (side, tile) in self.tiles.iter_mut().enumerate() {
                tile.set_weight(index, u64::from(highs[side]) << 32 | u64::from(lows[side]));
            }
        }
        let (taint, bits) = self.taint(3);
        self.checker.parts(context).0.tas = taint.into();
        for (tile, bits) in self.tiles.iter_mut().zip(bits) {
            tile.set_csr(context, csr::TAS, bits);
        }
    }

    /// Gives whether there was anything to compare: no fault, and nothing reported.
    fn run(mut self, instruction: Instruction) -> bool {
        let [first, second] = &mut self.tiles;
        if first.step_observed(&mut self.checker).is_some() || !self.checker.issues().is_empty() {
            return false;
        }
        assert_eq!(second.step(), None, "`{instruction}` faults on an undefined value");
        let (context, (thread, shared)) = (self.context, self.checker.parts(self.context));
        let agree = |what: &dyn std::fmt::Debug, undefined: u32, read: &dyn Fn(&Tile) -> u32| {
            let differences = (read(first) ^ read(second)) & !undefined;
            assert_eq!(differences, 0, "`{instruction}` leaves bits of {what:?} undefined");
        };
        agree(&"the PC", 0, &|tile| tile.pc(context));
        agree(&"$TAS", thread.tas.undefined, &|tile| tile.csr(context, csr::TAS).unwrap_or(0));
        for register in Registers::WRITABLE.iter() {
            let undefined = thread.registers[register.index()].undefined;
            agree(&register, undefined, &|tile| tile.register(context, register));
        }
        for (number, it) in thread.accumulators.iter().enumerate() {
            let undefined = Shadow::from(it.taint).undefined & !it.defined;
            agree(&("accumulator", number), undefined, &|tile| tile.accumulators(context)[number]);
        }
        for (word, &origin) in shared.weights.origins[..4].as_flattened().iter().enumerate() {
            let read = |tile: &Tile| (tile.weights()[word / 2] >> (32 * (word % 2))) as u32;
            agree(&("weight", word), Shadow::from(Taint::undefined(origin)).undefined, &read);
        }
        for address in reachable_words() {
            let read = |tile: &Tile| {
                u32::from_le_bytes(tile.read(address, 4).unwrap().try_into().unwrap())
            };
            agree(&address, !shared.memory.cell(address).defined, &read);
        }
        true
    }
}

fn reachable_words() -> impl Iterator<Item = u32> {
    POINTERS.into_iter().flat_map(|start| (start..start + REACH).step_by(4))
}

fn context_for(form: &Form) -> Context {
    if form.runs_in(Mode::Worker) { Context::worker(0) } else { Context::SUPERVISOR }
}

fn any_operand(form: &Form, operand: &Operand, dice: &mut Dice) -> i64 {
    let count = operand.kind.register_count();
    let is_upper = form.operation.attributes().upper_csr;
    let csrs =
        Csr::all_in(Arch::Ipu21, Mode::Worker).filter(|it| (it.index >= csr::UPPER) == is_upper);
    let value = match (operand.kind, operand.name) {
        (OperandKind::M | OperandKind::MPair, _) => dice.below(12) / count * count,
        _ if count != 0 => dice.below(8) / count * count,
        (OperandKind::Target, _) => BASE as usize / 4,
        (OperandKind::Csr, _) => {
            let indices: Vec<u16> = csrs.map(|it| it.index % csr::UPPER).collect();
            indices[dice.below(indices.len())].into()
        }
        (_, "zone") => 2,
        (_, "offset" | "index") => dice.below(4),
        _ => return operand.extract(dice.bits()),
    };
    value as i64
}

#[test]
fn defined_results_do_not_depend_on_undefined_operands() {
    const TRIALS: usize = 24;
    let mut dice = Dice(Generator::seeded(1));
    let always_faults = |form: &Form| {
        form.operation == Operation::Trap || form.operation.family() == Family::Exchange
    };
    for form in FORMS.iter().filter(|form| !always_faults(form)) {
        let mut trial = || {
            let values: Vec<i64> =
                form.operands.iter().map(|it| any_operand(form, it, &mut dice)).collect();
            let instruction = form.encode(&values);
            Trial::new(instruction, &mut dice).run(instruction)
        };
        let compared = (0..20 * TRIALS).filter(|_| trial()).take(TRIALS).count();
        assert_eq!(compared, TRIALS, "`{form}` seldom ran without a fault or a report");
    }
}
