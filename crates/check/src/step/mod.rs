//! Follows one instruction: checks the values that it uses, and works out those that it makes.

mod access;
mod accumulate;
mod address;
mod bounds;
mod calls;
mod control;
mod float;
mod integer;
mod matrix;
mod pace;

use arrayvec::ArrayVec;
use ipusim_isa::{OperandKind, Register};
use ipusim_tile::{Access, Fault, Tile};

pub(crate) use self::{
    bounds::Borrow,
    control::{ZERO_ACCUMULATORS, is_bad_repeat_count, is_below_zero},
    integer::Relation,
    matrix::ShadowWeights,
    pace::may_not_fit,
};
use crate::{
    Execution, Mistake, Use, bits,
    checker::Shared,
    plan::{DecodedOperand, ShadowPlan},
    rule::Rule,
    shadow::{Shadow, Taint},
    thread::ShadowThread,
};

/// What an issue group writes to registers that keep it. No register is written twice.
pub(crate) type Writes = ArrayVec<(Register, Shadow), 10>;

pub(crate) struct ShadowStep<'a> {
    /// As it is after the instruction, unless that faulted. The thread has the values from before.
    pub tile: &'a Tile,
    pub at: Execution,
    pub plan: &'a ShadowPlan,
    /// Empty if the group faulted.
    pub accesses: &'a [Access],
    pub fault: Option<&'a Fault>,
    pub thread: &'a mut ShadowThread,
    /// Empty unless `thread` is the supervisor.
    pub workers: &'a mut [ShadowThread],
    pub shared: &'a mut Shared,
    pub writes: &'a mut Writes,
}

impl ShadowStep<'_> {
    #[inline]
    pub fn follow(&mut self) {
        let draws = self.plan.draws | (self.plan.rounds & self.thread.rounds_randomly);
        if draws && !self.thread.is_seeded {
            self.draw_unseeded();
        }
        match self.plan.rule {
            Rule::Fresh => self.write_defined(),
            _ if self.plan.cancels() => self.write_defined(),
            Rule::Keeps(_) | Rule::And { .. }
                if self.operand(1).is_same_register(self.operand(2)) =>
            {
                self.wordwise(bits::copy);
            }
            Rule::Words(rule) | Rule::Keeps(rule) | Rule::Cancels(rule) => self.wordwise(rule),
            Rule::Xor => self.xor(),
            Rule::And { inverts } => self.and(inverts),
            Rule::Min => self.min(),
            Rule::Max => self.max(),
            Rule::Setzi => self.setzi(),
            Rule::Add => self.sum(bits::add, u32::wrapping_add),
            Rule::Sub => self.sum(bits::sub, u32::wrapping_sub),
            Rule::Movz => self.movz(),
            Rule::Bytes(bytes) => self.wordwise(|x, y| bits::pick(x, y, bytes)),
            Rule::Registers([x, y]) => {
                self.write(0, 0, self.read(1, x));
                self.write(0, 1, self.read(2, y));
            }
            Rule::Control(control) => self.control(control),
            Rule::Load(extend) => self.plain_load(extend),
            Rule::Store => self.plain_store(),
            Rule::Sparse(sparse) => self.sparse_load(sparse),
            Rule::Weights => self.load_weights(),
            Rule::Tapack => self.tapack(),
            Rule::Pace { loads, stores } => self.pace(loads, stores),
            Rule::Lanes(lanes) => self.lanewise(lanes),
            Rule::Accumulate(accumulate) => self.accumulate(accumulate),
            Rule::Matrix(matrix) => self.matrix(matrix),
        }
        if self.plan.is_last {
            self.leave_function();
        }
    }

    #[inline]
    fn operand(&self, position: usize) -> DecodedOperand {
        self.plan.operands[position]
    }

    /// One of the registers that an operand names.
    #[inline]
    fn register(&self, position: usize, word: usize) -> &Shadow {
        &self.thread.registers[(self.operand(position).value as usize + word) % 32]
    }

    /// One word of any operand.
    #[inline]
    fn read(&self, position: usize, word: usize) -> Shadow {
        let broadcast = |bytes| bits::pick(self.register(position, 0), &Shadow::default(), bytes);
        match self.operand(position) {
            DecodedOperand { words: 0, value, .. } => Shadow::constant(value),
            DecodedOperand { kind: OperandKind::ALow, .. } => broadcast([0, 1, 0, 1]),
            DecodedOperand { kind: OperandKind::AHigh, .. } => broadcast([2, 3, 2, 3]),
            DecodedOperand { kind: OperandKind::AWord, .. } => *self.register(position, 0),
            _ => *self.register(position, word),
        }
    }

    #[inline]
    fn write(&mut self, position: usize, word: usize, value: Shadow) {
        let register = Register::from_index(self.operand(position).value as usize + word);
        // A group that faults writes nothing, and may well name a register twice.
        if register.is_writable() && self.fault.is_none() {
            self.thread.written_at[register.index()] = self.at.pc;
            self.writes.push((register, value));
        }
    }

    fn write_defined(&mut self) {
        for word in 0..self.operand(0).words {
            self.write(0, word.into(), Shadow::default());
        }
    }

    /// Notes a use that makes a value matter: it must be defined, and its loads must not race.
    #[inline]
    fn demand(&mut self, taint: Taint, used: Use) {
        self.use_loads(taint.loads);
        if taint.origin.is_some() {
            self.shared.report_undefined(self.at, used, taint.origin);
        }
    }

    /// Demands some bits of a one-word operand.
    #[inline]
    fn demand_bits(&mut self, position: usize, mask: u32, used: impl Fn(Register) -> Use) {
        let operand = self.operand(position);
        if operand.words != 0 {
            self.demand(self.register(position, 0).lane(mask), used(operand.register()));
        }
    }

    fn report(&mut self, mistake: Mistake) {
        self.shared.report(self.at, mistake);
    }
}
