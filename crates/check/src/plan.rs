//! An instruction with its rule looked up and its operands decoded, which is done once for each
//! address.

use ipusim_isa::{Instruction, Mode, OperandKind, OperandRole, Register};

use crate::rule::Rule;

#[derive(Clone, Copy)]
pub(crate) struct ShadowPlan {
    pub word: u32,
    pub rule: Rule,
    /// Constant zeros follow the instruction's own.
    pub operands: [DecodedOperand; 5],
    pub operand_count: usize,
    /// Whether its result is random.
    pub draws: bool,
    /// Whether it draws if stochastic rounding is on.
    pub rounds: bool,
    /// Whether it may lead past the end of its function.
    pub is_last: bool,
    /// Whether it is a `bri`.
    pub jumps: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct DecodedOperand {
    pub kind: OperandKind,
    pub role: OperandRole,
    /// How many registers it names.
    pub words: u8,
    /// A constant, or the index of the first register.
    pub value: u32,
}

impl DecodedOperand {
    const ZERO: Self =
        Self { kind: OperandKind::Unsigned, role: OperandRole::In, words: 0, value: 0 };

    pub fn register(self) -> Register {
        Register::from_index(self.value as usize)
    }

    /// Whether what is written to it is kept.
    #[inline]
    pub fn is_writable(self) -> bool {
        self.register().is_writable()
    }

    #[inline]
    pub fn is_same_register(self, other: Self) -> bool {
        self.words != 0 && (self.kind, self.value) == (other.kind, other.value)
    }
}

impl ShadowPlan {
    #[cold]
    pub fn new(instruction: Instruction, ends_function: bool) -> Self {
        let Instruction { form, word } = instruction;
        let mut operands = [DecodedOperand::ZERO; 5];
        for (decoded, operand) in operands.iter_mut().zip(form.operands) {
            let (kind, value) = (operand.kind, operand.extract(word));
            let value = kind.first_register(value).map_or(value as u32, |it| it.index() as u32);
            *decoded = DecodedOperand {
                kind,
                role: operand.role,
                words: kind.register_count() as u8,
                value,
            };
        }
        use ipusim_isa::Operation::*;
        let draws = matches!(
            form.operation,
            Urand32 | Urand64 | F16v2grand | F32v2grand | F16v4rmask | F32v2rmask
        );
        Self {
            word,
            rule: Rule::of(form.operation),
            draws,
            rounds: form.operation.attributes().stochastic,
            is_last: ends_function && !matches!(form.operation, Br | Call),
            jumps: form.operation == Bri,
            operands,
            operand_count: form.operands.len(),
        }
    }

    /// Whether its result is a constant, because both sources are one register.
    #[inline]
    pub fn cancels(&self) -> bool {
        matches!(self.rule, Rule::Cancels(_) | Rule::Sub | Rule::Xor | Rule::And { inverts: true })
            && self.operands[1].is_same_register(self.operands[2])
    }

    /// Of a sum. Workers also use `$m11` for other things, so in them only a constant makes a frame.
    #[inline]
    pub fn may_make_frame(&self, mode: Mode) -> bool {
        let [sum, x, y, ..] = self.operands;
        sum.register() == Register::STACK
            && (y.words == 0 || mode == Mode::Supervisor && sum.is_same_register(x))
    }
}
