//! Just enough of an assembler to build programs from the instruction table.

use ipusim_isa::{Arch, BUNDLE_BIT, Instruction, OperandKind, Operation, memory::BASE};
use ipusim_tile::Tile;

/// The first form that matches a pattern such as `add $m $m #`, where `#` is any constant.
pub fn encode(pattern: &str, values: &[i64]) -> Instruction {
    let mut words = pattern.split(' ');
    let operation = Operation::from_mnemonic(words.next().unwrap()).unwrap();
    let shape = |kind| match kind {
        OperandKind::M | OperandKind::MPair => "$m",
        OperandKind::A | OperandKind::APair | OperandKind::AQuad => "$a",
        _ => "#",
    };
    let form = operation.forms().iter().find(|form| {
        form.operands.iter().map(|operand| shape(operand.kind)).eq(words.clone())
            && form.operands.iter().zip(values).all(|(operand, &value)| operand.accepts(value))
    });
    form.unwrap_or_else(|| panic!("no form for {pattern} {values:?}")).encode(values)
}

#[derive(Default)]
pub struct Program(Vec<u32>);

impl Program {
    pub fn here(&self) -> i64 {
        i64::from(BASE) + 4 * self.0.len() as i64
    }

    pub fn word(&mut self, word: u32) {
        self.0.push(word);
    }

    pub fn solo(&mut self, instruction: Instruction) {
        self.word(instruction.word);
    }

    pub fn op(&mut self, pattern: &str, values: &[i64]) {
        self.solo(encode(pattern, values));
    }

    pub fn bundle(&mut self, main: Instruction, aux: Instruction) {
        self.0.extend([main.word | BUNDLE_BIT, aux.word | BUNDLE_BIT]);
    }

    /// Points the branch at `branch` to the end of the program so far.
    pub fn land(&mut self, branch: i64) {
        let target = self.here() / 4;
        let word = &mut self.0[(branch - i64::from(BASE)) as usize / 4];
        *word =
            Instruction::decode(*word).unwrap().form.operands.last().unwrap().insert(*word, target);
    }

    pub fn load(&self, arch: Arch) -> Tile {
        let mut tile = Tile::new(arch);
        let bytes: Vec<u8> = self.0.iter().flat_map(|word| word.to_le_bytes()).collect();
        tile.write(BASE, &bytes).unwrap();
        tile
    }
}
