//! Random six-worker programs that mostly run to their end, and now and then race, fault or spin.
//!
//! Random instructions write only `$m0` to `$m3`. `$m4:5` holds packed addresses, `$m6` and `$m7`
//! count loops, `$m8` points at data that all workers read, `$m9` is the worker's number and `$m10`
//! a link. Each worker's own data lies at `$mworker_base`.

use ipusim_float::{Format, Generator, join_halves};
use ipusim_isa::{
    Arch, FORMS, Family, Form, Instruction, OperandKind, Pipeline, Register, csr,
    memory::{BASE, REGION1},
};
use ipusim_tile::{Context, Tile};

use crate::program::{Program, encode};

const SHARED: i64 = 0x6_0000;
const OWN: i64 = REGION1 as i64 + 0x1000;
const OWN_BYTES: i64 = 0x2000;
const ZERO: i64 = 15;
const WORKER_BASE: i64 = 12;

pub struct Dice {
    generator: Generator,
    /// One float in this many is an edge case.
    rarity: u32,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        let mut dice = Self { generator: Generator([seed, !seed.rotate_left(17)]), rarity: 1 };
        dice.word();
        dice.choose_temper();
        dice
    }

    pub fn choose_temper(&mut self) {
        self.rarity = self.pick(&[1, 30, 400, u32::MAX, u32::MAX]);
    }

    pub fn word(&mut self) -> u32 {
        (self.generator.draw().0[1] >> 16) as u32
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.word() % bound
    }

    fn upto(&mut self, bound: u32) -> i64 {
        self.below(bound).into()
    }

    pub fn chance(&mut self, one_in: u32) -> bool {
        self.below(one_in) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Moderate both as two halves and as a single, unless it is an edge case.
    pub fn float_word(&mut self) -> u32 {
        const HALVES: [u32; 12] =
            [0, 0x8000, 1, 0x3ff, 0x400, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7d00, 0x7e00, 0x0080];
        const SINGLES: [u32; 10] = [
            1,
            0x0080_0000,
            0x8080_0001,
            0x3300_0000,
            0x3300_0001,
            0x477f_efff,
            0x477f_f000,
            0x7f7f_ffff,
            0x7f80_0000,
            0xff80_0001,
        ];
        if !self.chance(self.rarity) {
            return join_halves([(); 2].map(|()| {
                let bits = Format::F16.from_f64(f64::from(self.word() as i32) / 1e9);
                if self.chance(12) { bits & 0x8000 } else { bits }
            }));
        }
        match self.below(3) {
            0 => self.word(),
            1 => self.pick(&SINGLES),
            _ => join_halves([self.pick(&HALVES), self.pick(&HALVES)]),
        }
    }

    /// Seldom stochastic rounding or traps.
    pub fn float_control(&mut self) -> u32 {
        self.word() & if self.chance(16) { u32::MAX } else { 1 << 20 }
    }
}

/// Random operands for a form that does not access memory.
pub fn instruction(dice: &mut Dice, form: &'static Form) -> Instruction {
    let values = form.operands.iter().map(|operand| match operand.kind {
        OperandKind::M if operand.role.writes() => dice.upto(4),
        OperandKind::M => dice.upto(16),
        OperandKind::Csr => dice.upto(11),
        OperandKind::Unsigned | OperandKind::Signed | OperandKind::High => dice.word().into(),
        kind => {
            let registers = if dice.chance(10) { 16 } else { 8 };
            dice.upto(registers) & !(kind.register_count() as i64 - 1)
        }
    });
    form.encode(&values.collect::<Vec<_>>())
}

struct Writer<'a> {
    dice: &'a mut Dice,
    program: Program,
    integer_forms: Vec<&'static Form>,
    aux_forms: Vec<&'static Form>,
    /// One choice in this many is something that ought to race, fault or spin.
    recklessness: u32,
    /// One store in this many goes to the data that all workers read.
    sharing: u32,
}

impl Writer<'_> {
    fn reckless(&mut self) -> bool {
        self.dice.chance(self.recklessness)
    }

    fn main(&mut self) -> Instruction {
        let (store_base, delta) = match self.reckless() {
            true => self.dice.pick(&[(8, ZERO), (8, ZERO), (8, 9), (0, ZERO)]),
            false if self.dice.chance(self.sharing) => (8, ZERO),
            false => (WORKER_BASE, ZERO),
        };
        let dice = &mut *self.dice;
        let (base, offset) = (dice.pick(&[8, WORKER_BASE]), dice.upto(16));
        let (m, a, pair, other) = (dice.upto(4), dice.upto(8), 2 * dice.upto(4), 2 * dice.upto(4));
        match dice.below(16) {
            0 => encode(
                dice.pick(&["ld32 $m $m $m #", "lds8 $m $m $m #", "ldz16 $m $m $m #"]),
                &[m, base, delta, offset],
            ),
            1 => encode(dice.pick(&["ldb16 $a $m $m $m", "ldb8 $a $m $m $m"]), &[a, base, ZERO, 9]),
            2 | 3 => encode("ld64 $a $m $m #", &[pair, base, delta, offset]),
            4 => encode("ld128 $a $m $m #", &[pair & 4, WORKER_BASE, ZERO, offset]),
            5 => encode("st32 $m $m $m #", &[dice.pick(&[m, ZERO]), store_base, delta, offset]),
            6 | 7 => encode("st64 $a $m $m #", &[pair, store_base, delta, offset]),
            8 => encode("ldst64pace $a $a $m $m #", &[pair, other, 4, ZERO, dice.pick(&[0, 5])]),
            9 => encode("ld2x64pace $a $a $m $m #", &[pair, pair ^ 2, 4, ZERO, 5]),
            _ => {
                let form = dice.pick(&self.integer_forms);
                instruction(dice, form)
            }
        }
    }

    fn aux(&mut self) -> Instruction {
        let form = self.dice.pick(&self.aux_forms);
        instruction(self.dice, form)
    }

    fn bundle(&mut self, main: Instruction) {
        let mut aux = self.aux();
        while !(aux.writes() & main.writes()).is_empty() {
            aux = self.aux();
        }
        self.program.bundle(main, aux);
    }

    fn branch(&mut self, pattern: &str, values: &[i64]) {
        match self.dice.chance(2) {
            true => self.program.op(pattern, values),
            false => self.bundle(encode(pattern, values)),
        }
    }

    /// A small count that may differ between workers.
    fn count_into(&mut self, register: i64) {
        match self.dice.below(3) {
            0 => self.program.op("setzi $m #", &[register, self.dice.upto(12)]),
            _ => self.program.op("and $m $m #", &[register, self.dice.pick(&[0, 1, 9]), 7]),
        }
    }

    fn repeat(&mut self) {
        self.count_into(3);
        if self.program.here() % 8 == 0 && !self.reckless() {
            self.program.op("setzi $m #", &[14, 0]);
        }
        let size = if self.dice.chance(20) { 70 } else { self.dice.upto(4) };
        self.program.op("rpt $m #", &[3, size]);
        for _ in 0..=size {
            let main = self.main();
            self.bundle(main);
        }
    }

    fn tile_wide(&mut self) {
        let (read, written) =
            (self.dice.pick(&[csr::COUNT_L, csr::DBG_DATA, csr::PC]), self.dice.upto(4));
        self.program.op("get $m #", &[self.dice.upto(4), read.into()]);
        self.program.op("put # $m", &[csr::DBG_DATA.into(), written]);
    }

    fn statements(&mut self, depth: i64) {
        for _ in 0..2 + self.dice.below(10) {
            match self.dice.below(24) {
                0 | 1 if depth < 2 => {
                    self.count_into(6 + depth);
                    let top = self.program.here();
                    self.statements(depth + 1);
                    let closing = if self.reckless() { "brpos $m #" } else { "brnzdec $m #" };
                    self.branch(closing, &[6 + depth, top / 4]);
                }
                2 | 3 if depth < 3 => {
                    self.count_into(0);
                    let (branch, test) =
                        (self.program.here(), self.dice.pick(&["brz $m #", "brnz $m #"]));
                    self.branch(test, &[0, 0]);
                    self.statements(depth + 1);
                    self.program.land(branch);
                }
                4 | 5 => self.repeat(),
                6 => self.branch("call $m #", &[10, i64::from(BASE) / 4]),
                7 if self.dice.chance(4) => self.tile_wide(),
                7 => self.program.op("get $m #", &[self.dice.upto(4), csr::COUNT_L.into()]),
                8..=15 => {
                    let main = self.main();
                    self.bundle(main);
                }
                _ => {
                    let instruction = if self.dice.chance(2) { self.main() } else { self.aux() };
                    self.program.solo(instruction);
                }
            }
        }
    }

    fn worker(&mut self) -> i64 {
        let program = &mut self.program;
        let entry = program.here();
        program.op("get $m #", &[9, csr::WSR.into()]);
        program.op("setzi $m #", &[8, SHARED]);
        program.op("add $m $m #", &[0, WORKER_BASE, 8]);
        program.op("tapack $m $m $m $m", &[4, WORKER_BASE, 8, 0]);
        self.statements(0);
        if self.reckless() {
            // Overwrites the subroutine, which faults or not by how far away the code has grown.
            self.program.op("setzi $m #", &[0, BASE.into()]);
            self.program.op("st32 $m $m $m #", &[9, 0, ZERO, 0]);
        }
        self.program.op("exitnz $m", &[0]);
        entry
    }

    fn launch(&mut self, entries: [i64; 2]) {
        let program = &mut self.program;
        program.op("setzi $m #", &[0, entries[0]]);
        program.op("setzi $m #", &[1, entries[1]]);
        if self.dice.chance(3) {
            for _ in 0..=self.dice.below(7) {
                program.op("run $m $m #", &[self.dice.upto(2), ZERO, 0]);
            }
        } else {
            program.op("runall $m $m #", &[self.dice.upto(2), ZERO, 2]);
        }
        // What the supervisor does before its `sync` happens while workers run.
        program.op("setzi $m #", &[2, self.dice.pick(&[SHARED, OWN])]);
        match self.dice.below(12) {
            0 => program.op("ld32 $m $m $m #", &[3, 2, ZERO, 1]),
            1 => program.op("st32 $m $m $m #", &[2, 2, ZERO, 2]),
            2 => program.op("ld64putcs #", &[self.dice.upto(8)]),
            3 => program.op("get $m #", &[4, csr::CTXT_STS.into()]),
            _ => {}
        }
        if !self.reckless() {
            self.program.op("sync #", &[2]);
        }
    }
}

/// A tile that is about to run a random program.
pub fn tile(dice: &mut Dice) -> Tile {
    let forms = |wanted: fn(&Form) -> bool| FORMS.iter().filter(|it| wanted(it)).collect();
    let mut writer = Writer {
        recklessness: dice.pick(&[8, 60, u32::MAX, u32::MAX]),
        sharing: dice.pick(&[2, 10, u32::MAX]),
        dice,
        program: Program::default(),
        integer_forms: forms(|it| {
            it.pipeline() == Pipeline::Main && it.operation.family() <= Family::Shuffle
        }),
        aux_forms: forms(|it| {
            it.pipeline() == Pipeline::Aux && !it.operation.attributes().upper_csr
        }),
    };
    writer.program.op("add $m $m #", &[1, 1, 3]);
    writer.program.op("br $m", &[10]);
    if writer.dice.chance(4) {
        // Leaves the subroutine in a memory element of its own.
        (0..4096).for_each(|_| writer.program.word(0));
    }
    let entries = [writer.worker(), writer.worker()];
    let entry = writer.program.here();
    for _ in 0..=writer.dice.below(3) {
        writer.launch(entries);
    }

    let Writer { program, dice, .. } = writer;
    let mut tile = program.load(Arch::Ipu21);
    let supervisor = Context::SUPERVISOR;
    let mut fill = |tile: &mut Tile, address: i64| {
        let bytes: Vec<u8> = (0..128).flat_map(|_| dice.float_word().to_le_bytes()).collect();
        tile.write(address as u32, &bytes).unwrap();
    };
    fill(&mut tile, SHARED);
    for worker in 0..6 {
        let base = OWN + i64::from(worker) * OWN_BYTES;
        fill(&mut tile, base);
        tile.set_csr(supervisor, csr::WORKER0_BASE + worker, base as u32);
    }
    crate::fill_float_state(&mut tile, dice);
    tile.set_csr(supervisor, csr::FP_ICTL, dice.float_control());
    tile.set_csr(supervisor, csr::CCCSLOAD, SHARED as u32);
    tile.set_register(Context::worker(1), Register::M(1), dice.word());
    tile.call(entry as u32, program.here() as u32);
    tile
}
