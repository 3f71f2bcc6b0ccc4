//! Straight-line code as a flat list of operations, for a convoy to run with no bookkeeping between.

use ipusim_isa::{Caveats, Class, Instruction, Operation, Register, Registers, csr, memory::BASE};

use crate::{
    Tile,
    code::{BoundOp, Generation, Group, IssuedFrom},
    control_registers::row_of,
    dispatch::{ConvoyHandler, HANDLERS, SoloHandler},
    operand::{Operands, Reg, pack_rows},
    rows::Row,
    timing::ROUND,
};

const MAX_GROUPS: u16 = 64;
const TYPICAL_WORDS: usize = 16;
/// More cycles than any block takes.
pub const MAX_CYCLES: u64 = MAX_GROUPS as u64 * 8 * ROUND;
/// Operations kept before all are dropped, which bounds the cost of code with very many entries.
const MAX_OPS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct ConvoyOp {
    pub handler: ConvoyHandler,
    pub operands: Operands,
    pub one_by_one: SoloHandler,
    /// When its group issues, from the start of the block and at the worst-case latencies.
    pub round: u16,
    /// Where its group is, in words from the start of the block.
    pub word: u8,
    /// Where the first group from its own on is that may finish early, or else the last group.
    pub unsteady_word: u8,
}

/// What is left of a block. Going on to the next is then one addition and one comparison.
pub type Ops<'a> = std::slice::Iter<'a, ConvoyOp>;

impl ConvoyOp {
    fn new(instruction: Instruction, op: BoundOp, round: u16) -> Self {
        let handler = HANDLERS[instruction.form.index()].convoy;
        Self {
            handler,
            operands: op.operands,
            one_by_one: op.solo,
            round,
            word: 0,
            unsteady_word: 0,
        }
    }
}

/// The totals of a block's groups up to some point.
#[derive(Clone, Copy, Default)]
pub struct Prefix {
    pub ops: u16,
    pub groups: u16,
    /// Also its length in words.
    pub instructions: u16,
    /// At the worst-case latencies.
    pub rounds: u16,
    pub caveats: Caveats,
    pub is_repeatable: bool,
    pub ends_in_control: bool,
}

/// Ends after a control instruction, or before a group that a convoy cannot run.
pub struct Block {
    pub ops: Vec<ConvoyOp>,
    /// For each length in words, the shortest prefix that is at least as long.
    prefixes: Vec<Prefix>,
    /// The last of them, where it costs no further miss of the cache.
    whole: Prefix,
    pub is_misaligned_bundle: bool,
    pub reads_clock: bool,
}

impl Block {
    fn build(tile: &mut Tile, start: u32) -> Self {
        let mut prefix = Prefix { is_repeatable: true, ..Prefix::default() };
        let mut block = Self {
            ops: Vec::with_capacity(TYPICAL_WORDS),
            prefixes: Vec::with_capacity(TYPICAL_WORDS),
            whole: prefix,
            is_misaligned_bundle: tile.is_misaligned_bundle(start),
            reads_clock: false,
        };
        block.prefixes.push(prefix);
        while !prefix.ends_in_control && prefix.groups < MAX_GROUPS {
            let pc = start.wrapping_add(4 * u32::from(prefix.instructions));
            let Some(group) = tile.fetch(pc).ok().filter(|group| suits_convoy(group)) else {
                break;
            };
            block.push(group, prefix.rounds);
            block.ops[prefix.ops.into()..]
                .iter_mut()
                .for_each(|op| op.word = prefix.instructions as u8);
            block.reads_clock |= group.instructions[0].csr() == Some(csr::COUNT_L);
            prefix = Prefix {
                ops: block.ops.len() as u16,
                groups: prefix.groups + 1,
                instructions: prefix.instructions + group.instructions.len() as u16,
                rounds: prefix.rounds + group.latency as u16,
                caveats: prefix.caveats | group.caveats,
                is_repeatable: prefix.is_repeatable && group.is_legal(IssuedFrom::RepeatBody),
                ends_in_control: group.instructions[0].operation().class() == Class::Control,
            };
            block.prefixes.resize(usize::from(prefix.instructions) + 1, prefix);
        }
        let (mut unsteady_word, mut next_round) = (None, prefix.rounds);
        for group in block.ops.chunk_by_mut(|first, second| first.word == second.word).rev() {
            let ConvoyOp { word, round, .. } = group[0];
            unsteady_word = unsteady_word.filter(|_| next_round - round == 1).or(Some(word));
            group.iter_mut().for_each(|op| op.unsteady_word = unsteady_word.unwrap_or(word));
            next_round = round;
        }
        Self { whole: prefix, ..block }
    }

    /// Orders the halves of a bundle so that neither sees what the other writes.
    fn push(&mut self, group: &Group, round: u16) {
        let mut main_op = ConvoyOp::new(group.instructions[0], group.ops[0], round);
        let [main, aux] = group.instructions[..] else { return self.ops.push(main_op) };
        let aux_op = ConvoyOp::new(aux, group.ops[1], round);
        if feeds(main, aux).is_none() {
            return self.ops.extend([main_op, aux_op]);
        }
        if let Some(source) = feeds(aux, main) {
            self.ops.push(latch(main, &mut main_op, source));
        }
        self.ops.extend([aux_op, main_op]);
    }

    /// The length in words of the groups that issue in the first `rounds`, but at least one.
    pub fn words_within(&self, rounds: u64) -> u32 {
        self.prefixes.partition_point(|it| u64::from(it.rounds) < rounds).max(1) as u32
    }

    #[inline]
    pub fn prefix(&self, words: u32) -> &Prefix {
        if words >= self.whole.instructions.into() {
            &self.whole
        } else {
            &self.prefixes[words as usize]
        }
    }
}

/// A register that `writer` changes and `reader` reads.
fn feeds(writer: Instruction, reader: Instruction) -> Option<Register> {
    (writer.writes() & reader.reads() & Registers::WRITABLE).iter().next()
}

/// Makes `op` read the pair around `source` from the latch, and gives the copy that fills it.
fn latch(instruction: Instruction, op: &mut ConvoyOp, source: Register) -> ConvoyOp {
    let (pair, _) = Row::of(source).in_pair();
    for (packed, operand) in op.operands.iter_mut().zip(instruction.form.operands) {
        if operand.role.reads() && operand.registers(instruction.word).contains(source) {
            let Reg::<1> { read, write } = Reg::from(*packed);
            *packed = pack_rows(Row::LATCH.plus(read.in_pair().1), write);
        }
    }
    let or = Operation::Or64.forms()[0].encode(&[]);
    let mut copy = ConvoyOp::new(or, BoundOp::new(or), op.round);
    copy.operands[..3].fill(pack_rows(pair, Row::LATCH));
    copy
}

/// Whether a group neither depends on another context nor affects one.
fn suits_convoy(group: &Group) -> bool {
    let main = group.instructions[0];
    let is_private = match main.operation() {
        Operation::Get => main
            .csr()
            .is_some_and(|it| matches!(it, csr::WSR | csr::COUNT_L) || row_of(it).is_some()),
        Operation::Put | Operation::Trap => false,
        operation => !operation.is_exit(),
    };
    is_private && group.is_legal(IssuedFrom::Worker)
}

/// The blocks built so far, by the word that they start at.
#[derive(Default)]
pub struct Blocks {
    by_word: Vec<Option<Box<Block>>>,
    ops: usize,
    /// That of the decoded code which the blocks were built from.
    generation: Generation,
}

impl Blocks {
    pub fn drop_stale(&mut self, tile: &Tile) {
        if self.generation != tile.code.generation || self.ops > MAX_OPS {
            self.generation = tile.code.generation;
            self.by_word.clear();
            self.ops = 0;
        }
    }

    /// `pc` must be a code address, or the end of region 0.
    #[inline]
    pub fn at(&mut self, tile: &mut Tile, pc: u32) -> &Block {
        let word = (pc - BASE) as usize / 4;
        if word >= self.by_word.len() {
            self.by_word.resize_with(word + 1, || None);
        }
        self.by_word[word].get_or_insert_with(|| {
            let block = Block::build(tile, pc);
            self.ops += block.ops.len();
            Box::new(block)
        })
    }
}
