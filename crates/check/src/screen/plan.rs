//! What an issue group reads and writes, and what else the screen must do for it.

use arrayvec::ArrayVec;
use ipusim_isa::{
    Instruction, OperandKind, OperandRole, Operation, Register, Registers,
    amp::{Inflow, SetPlan},
    csr,
};
use ipusim_tile::{Joint, Lanes};

use super::{
    FIRST_ACCUMULATOR, GENERATOR, NEVER, OWN_NUMBER, PACKED, ROUNDING, STATUS, Slots, TAS,
    access::{Address, Reaches},
    pace::Pace,
    values::Value,
};
use crate::{
    Layout,
    anchor::Anchor,
    plan::ShadowPlan,
    rule::{Accumulate, Condition, Control, MatrixRule, Rule, Sparse},
};

#[derive(Clone)]
pub(super) struct GroupPlan {
    /// The latest in which it was met.
    pub stretch: u64,
    pub reads: Slots,
    pub writes: Slots,
    /// Only those that need more than that what they read is defined.
    pub halves: ArrayVec<(Half, Work), 2>,
    /// Whether even those need nothing while no tag is read or overwritten.
    pub is_idle_if_plain: bool,
    pub reaches: Reaches,
    /// What it was made from.
    sources: ArrayVec<(Instruction, Setting), 2>,
}

/// All that a plan takes from the layout, for one instruction.
#[derive(Clone, Copy, PartialEq)]
struct Setting {
    ends_function: bool,
    jumps_to_end: bool,
    constant: Anchor,
}

impl Setting {
    fn new(instruction: Instruction, pc: u32, layout: &Layout) -> Self {
        let ends_function = layout.is_at_an_end(pc);
        let constant = match instruction.operation() {
            Operation::Setzi => {
                let constant = instruction.form.operands[1].extract(instruction.word);
                layout.constant_anchor(pc, constant as u32)
            }
            _ => Anchor::NONE,
        };
        let jumps_to_end = ends_function && layout.end_jumps.contains_key(&pc);
        Self { ends_function, jumps_to_end, constant }
    }
}

#[derive(Clone)]
pub(super) struct Half {
    pub pc: u32,
    pub plan: ShadowPlan,
    /// The registers that it reads.
    pub sources: u64,
}

impl Half {
    /// The slot of an operand's first register.
    #[inline(always)]
    pub fn slot(&self, position: usize) -> usize {
        self.plan.operands[position].value as usize % 32
    }
}

#[derive(Clone)]
pub(super) enum Work {
    Plain(Address),
    /// With the bytes of both loads together.
    Sparse(Sparse, u32),
    Tapack,
    Pace(Pace),
    Weights {
        used: u64,
        /// The workers that have come here in this stretch.
        seen: Lanes,
    },
    Value(Value),
}

fn slots(registers: Registers) -> Slots {
    registers.iter().fold(0, |slots, it| slots | 1 << it.index())
}

fn accumulators(numbers: impl IntoIterator<Item = usize>) -> Slots {
    numbers.into_iter().fold(0, |slots, number| slots | 1 << (FIRST_ACCUMULATOR + number))
}

impl GroupPlan {
    pub fn new(group: &Joint, layout: &Layout) -> Self {
        let (halves, reaches, sources) = Default::default();
        let mut plan = Self {
            stretch: 0,
            reads: 0,
            writes: 0,
            halves,
            is_idle_if_plain: false,
            reaches,
            sources,
        };
        let instructions = group.tile.group_at(group.pc).expect("a convoy is about to run it");
        for (pc, instruction) in (group.pc..).step_by(4).zip(instructions) {
            let setting = Setting::new(instruction, pc, layout);
            let sources = slots(instruction.reads());
            let half = Half {
                pc,
                plan: ShadowPlan::new(instruction, setting.ends_function),
                sources: sources as u64,
            };
            let ShadowPlan { draws, rounds, is_last, jumps, .. } = half.plan;
            let may_run_on = is_last && (!jumps || setting.jumps_to_end);
            plan.reads |= Slots::from(draws) << GENERATOR
                | Slots::from(rounds) << ROUNDING
                | Slots::from(may_run_on) << NEVER;
            plan.writes |= slots(instruction.writes() & Registers::WRITABLE);
            plan.sources.push((instruction, setting));
            if !half.plan.cancels() {
                plan.reads |= sources;
                let work = plan.work(instruction, &half, setting);
                plan.halves.extend(work.map(|work| (half, work)));
            }
        }
        let is_idle = |work: &Work| {
            matches!(work, Work::Value(Value::Copy { .. } | Value::Bits | Value::Loop))
        };
        plan.is_idle_if_plain = plan.halves.iter().all(|(_, work)| is_idle(work));
        plan
    }

    pub fn words(&self) -> usize {
        self.sources.len()
    }

    /// Whether the code is still the same.
    pub fn is_of(&self, group: &Joint) -> bool {
        let mut sources = (group.pc..).step_by(4).zip(&self.sources);
        sources.all(|(pc, (it, _))| group.tile.read(pc, 4) == Some(&it.word.to_le_bytes()))
    }

    /// Whether it holds at `pc` in another run's layout.
    pub fn fits(&self, pc: u32, layout: &Layout) -> bool {
        let mut sources = (pc..).step_by(4).zip(&self.sources);
        sources
            .all(|(pc, &(instruction, setting))| Setting::new(instruction, pc, layout) == setting)
    }

    /// Forgets what earlier stretches have shown, since they may not have held.
    pub fn begin(&mut self, stretch: u64) {
        self.stretch = stretch;
        for (_, work) in &mut self.halves {
            match work {
                Work::Plain(_) | Work::Sparse(..) | Work::Pace(_) => self.reaches.forget(),
                Work::Weights { seen, .. } => *seen = Lanes::default(),
                Work::Tapack | Work::Value(_) => {}
            }
        }
    }

    /// Also adds the slots beyond its registers.
    fn work(&mut self, instruction: Instruction, half: &Half, setting: Setting) -> Option<Work> {
        let (plan, bytes) = (&half.plan, instruction.operation().attributes().moves as u32);
        let value = match plan.rule {
            Rule::Fresh | Rule::Lanes(_) => return None,
            Rule::Load(_) | Rule::Store => return Some(Work::Plain(Address::new(plan, bytes))),
            Rule::Sparse(sparse) => return Some(Work::Sparse(sparse, bytes)),
            Rule::Tapack => {
                self.writes |= 1 << PACKED;
                return Some(Work::Tapack);
            }
            Rule::Pace { loads, stores } => {
                (self.reads, self.writes) = (self.reads | 1 << PACKED, self.writes | 1 << PACKED);
                return Some(Work::Pace(Pace { loads, stores, bytes }));
            }
            Rule::Accumulate(rule) => {
                self.reads |= accumulated(rule, plan);
                return None;
            }
            Rule::Matrix(rule) => return Some(self.matrix(rule, plan)),
            Rule::Weights => self.never()?,
            Rule::Control(control) => self.control(control, half)?,
            Rule::Setzi => match setting.constant {
                Anchor::NONE => return None,
                anchor => Value::Constant(anchor),
            },
            Rule::Add => Value::Sum { subtracts: false },
            Rule::Sub => Value::Sum { subtracts: true },
            Rule::Keeps(_) | Rule::And { .. }
                if plan.operands[1].is_same_register(plan.operands[2]) =>
            {
                Value::Copy { to: half.slot(0), from: half.slot(1), words: plan.operands[0].words }
            }
            Rule::Words(_)
            | Rule::Cancels(_)
            | Rule::Keeps(_)
            | Rule::Xor
            | Rule::And { .. }
            | Rule::Min
            | Rule::Max
            | Rule::Movz
            | Rule::Bytes(_)
            | Rule::Registers(_) => Value::Bits,
        };
        Some(Work::Value(value))
    }

    fn never(&mut self) -> Option<Value> {
        self.reads |= 1 << NEVER;
        None
    }

    fn control(&mut self, rule: Control, half: &Half) -> Option<Value> {
        let [first, second, ..] = half.plan.operands;
        let copy = |to, from| Some(Value::Copy { to, from, words: 1 });
        match rule {
            Control::Jump => Some(Value::Jump),
            Control::Call if first.register() != Register::LINK => None,
            Control::Branch(Condition::Zero) if 4 * second.value <= half.pc => Some(Value::Loop),
            Control::Branch(_) => None,
            Control::BranchAndDecrement => Some(Value::Decrement),
            Control::Repeat => Some(Value::Repeat),
            Control::Get(start) => {
                let source = match start + second.value as u16 {
                    csr::VERTEX_BASE => Register::VERTEX_BASE.index(),
                    csr::WORKER_BASE => Register::WORKER_BASE.index(),
                    csr::TAS => TAS,
                    csr::WSR => {
                        self.writes |= 1 << OWN_NUMBER;
                        return None;
                    }
                    csr::FP_STS => {
                        self.reads |= 1 << STATUS;
                        return None;
                    }
                    csr::FP_CTL => return self.never(),
                    _ => return None,
                };
                self.reads |= 1 << source;
                copy(half.slot(0), source)
            }
            Control::Put(start) => match start + first.value as u16 {
                csr::TAS => {
                    self.writes |= 1 << TAS;
                    copy(TAS, half.slot(1))
                }
                csr::FP_CLR => Some(Value::Clear),
                csr::FP_NFMT | csr::FP_SCL => None,
                _ => self.never(),
            },
            Control::Call | Control::Exit(_) | Control::Run | Control::Runall | Control::Sync => {
                self.never()
            }
        }
    }

    /// All the accumulators that it touches must be defined, so that they stay so.
    fn matrix(&mut self, rule: MatrixRule, plan: &ShadowPlan) -> Work {
        let mode = plan.operands[3].value;
        let (sets, mut used) = (rule.plans(mode), 0);
        let lanes = 32 * usize::from(plan.operands[0].words) / rule.lane_bits[1];
        self.reads |= accumulators((0..lanes).map(|lane| rule.output(&sets, mode, lane)));
        let units = |set: SetPlan| (0..set.units()).map(move |unit| (set, unit));
        for (set, unit) in sets.into_iter().take(rule.sets).flat_map(units) {
            let (odd, shifted) = set.shift(unit).unzip();
            let inflows = [set.addend(unit)].into_iter().chain(shifted).filter_map(|it| match it {
                Inflow::Accumulator(number) => Some(number),
                Inflow::Partial(_) => None,
            });
            self.reads |= accumulators(inflows.chain(odd).chain([set.sum(unit)]));
            used |= 1 << (set.first_weight(unit) / 2);
        }
        if rule.single && rule.sets == 2 {
            (self.reads, self.writes) = (self.reads | 1 << TAS, self.writes | 1 << TAS);
        }
        Work::Weights { used, seen: Lanes::default() }
    }
}

/// All that the rule reads or writes beyond its registers.
fn accumulated(rule: Accumulate, plan: &ShadowPlan) -> Slots {
    let every_other = |first: usize, count| accumulators((0..count).map(|it| first + 2 * it));
    match rule {
        Accumulate::Lanes(bits) => every_other(0, 32 * usize::from(plan.operands[0].words) / bits),
        Accumulate::Outer | Accumulate::Gacc => every_other(0, 4),
        Accumulate::Scaled(bits) => every_other(0, 64 / bits) | 1 << TAS,
        Accumulate::Gina(_) => every_other(Accumulate::gina_head(plan.operands[2].value), 8),
        Accumulate::Istacc | Accumulate::Stacc => accumulators(0..16),
    }
}

impl Address {
    fn new(plan: &ShadowPlan, bytes: u32) -> Self {
        let operands = &plan.operands[..plan.operand_count];
        let (last, is_store) = (operands.len() - 1, matches!(plan.rule, Rule::Store));
        let stepped = (operands[last - 1].role == OperandRole::Stepped).then_some(last - 1);
        let (mut parts, mut offset) = (ArrayVec::new(), 0);
        for (position, operand) in operands.iter().enumerate().skip(1) {
            let shift = if position == last { bytes.trailing_zeros() } else { 0 };
            match operand.words {
                _ if position == last && stepped.is_some() => {}
                0 => offset = operand.value << shift,
                _ if operand.register() == Register::M(15) => {}
                _ => parts.push((operand.register(), shift)),
            }
        }
        let is_kept = is_store || operands[0].is_writable();
        let may_load_pointer =
            is_kept && !is_store && bytes == 4 && operands[0].kind == OperandKind::M;
        Self { parts, offset, bytes, stepped, is_store, is_kept, may_load_pointer }
    }
}
