//! One encoding of an operation.

use std::fmt;

use crate::{Arch, BUNDLE_BIT, FORMS, Instruction, Mode, Operand, Operation, Pipeline};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub operation: Operation,
    /// The fixed bits, which no other form shares.
    pub value: u32,
    /// The only kind of context that may issue it, if there is one.
    pub mode: Option<Mode>,
    pub since: Arch,
    pub operands: &'static [Operand],
}

impl Form {
    /// The bits that must equal [`Form::value`].
    pub const fn mask(&self) -> u32 {
        let mut free = if self.coissue() { BUNDLE_BIT } else { 0 };
        let mut operand = 0;
        while operand < self.operands.len() {
            free |= self.operands[operand].mask();
            operand += 1;
        }
        !free
    }

    /// Whether the form may be half of a bundle.
    pub const fn coissue(&self) -> bool {
        !self.operation.attributes().never_bundled
    }

    pub const fn pipeline(&self) -> Pipeline {
        match self.value >> 24 {
            0x1a | 0x50..=0x52 | 0x58..=0x5b => Pipeline::Aux,
            _ => Pipeline::Main,
        }
    }

    pub fn runs_in(&self, mode: Mode) -> bool {
        self.mode.is_none_or(|only| only == mode)
    }

    /// The form's place in [`FORMS`].
    pub fn index(&self) -> usize {
        FORMS.element_offset(self).expect("forms exist only in the table")
    }

    /// Builds a solo instruction. Check the values with [`Operand::accepts`] first.
    pub fn encode(&'static self, values: &[i64]) -> Instruction {
        let operands = self.operands.iter().zip(values);
        let word = operands.fold(self.value, |word, (operand, &value)| operand.insert(word, value));
        Instruction { form: self, word }
    }
}

/// The form's syntax, such as `add $mDst, $mX, simm16`.
impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands: Vec<_> = self.operands.iter().map(Operand::to_string).collect();
        write!(f, "{} {}", self.operation, operands.join(", "))
    }
}
