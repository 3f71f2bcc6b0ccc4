//! What reading and writing each control register does.

use ipusim_float::{Generator, Word};
use ipusim_isa::{
    Caveats, Mode,
    csr::{self, Csr},
};

use crate::{
    Context, ContextState, Tile, WEIGHTS,
    core::{Completion, Core},
    operand::{Immediate, Readable},
    rows::Row,
    solo::Solo,
};

const ZERO_ACCUMULATORS: u32 = 1 << 3;
const CLEAR_CONSENSUS: u32 = 1 << 0;
const SET_CONSENSUS: u32 = 1 << 1;
const ZERO_WEIGHTS: u32 = 1 << 2;

impl Tile {
    /// `None` if the context has no such register. Indices are those in [`csr`].
    pub fn csr(&self, context: Context, index: u16) -> Option<u32> {
        Csr::by_index(self.arch, context.mode(), index).map(|_| self.read_csr(context, index))
    }

    /// Writes as `put` or `uput` does, except that the host may set `$TILE_ID`. Returns `None` if
    /// the context has no such register.
    pub fn set_csr(&mut self, context: Context, index: u16, value: u32) -> Option<()> {
        let register = Csr::by_index(self.arch, context.mode(), index)?;
        if (context, index) == (Context::SUPERVISOR, csr::TILE_ID) {
            *self.processor.supervisor_csr(index) = register.fields[0].of(value);
            return Some(());
        }
        let mut solo = Solo::begin(self, context);
        write(&mut solo, index, Immediate(value)).ok()?;
        solo.commit();
        Some(())
    }

    /// Reads a register that is known to exist.
    pub(crate) fn read_csr(&self, context: Context, index: u16) -> u32 {
        let processor = &self.processor;
        if let (Mode::Worker, Some(row)) = (context.mode(), row_of(index)) {
            return processor.rows[(row, context)];
        }
        match (context.mode(), index) {
            (_, csr::PC) => self.pc(context),
            (_, csr::COUNT_L) => processor.cycle as u32,
            (_, csr::COUNT_U) => (processor.cycle >> 32) as u32,
            (Mode::Worker, csr::WSR) => context.index() as u32,
            (_, csr::CTXT_STS) => Context::ALL.iter().rev().fold(0, |status, &context| {
                status << 2 | u32::from(self.state(context) != ContextState::Idle)
            }),
            _ => match owner_of_base(index) {
                Some(worker) => processor.rows[(Row::WORKER_BASE, worker)],
                None => processor.supervisor_csrs[usize::from(index)],
            },
        }
    }
}

/// Where a worker keeps a control register of its own.
#[inline(always)]
pub(crate) fn row_of(index: u16) -> Option<Row> {
    Some(match index {
        csr::VERTEX_BASE => Row::VERTEX_BASE,
        csr::WORKER_BASE => Row::WORKER_BASE,
        csr::REPEAT_COUNT => Row::REPEAT_COUNT,
        csr::REPEAT_FIRST => Row::REPEAT_FIRST,
        csr::REPEAT_END => Row::REPEAT_END,
        csr::UPPER.. => Row::of_upper_csr(index),
        _ => return None,
    })
}

/// The worker whose `$mworker_base` a supervisor register holds.
pub(crate) fn owner_of_base(index: u16) -> Option<Context> {
    Context::WORKERS.get(usize::from(index.checked_sub(csr::WORKER0_BASE)?)).copied()
}

pub(crate) fn note_if_undocumented(cx: &mut Solo, index: u16) {
    if cx.context == Context::SUPERVISOR && !describe(cx, index).documented {
        cx.tile.processor.caveats |= Caveats::SUPERVISOR_CSR;
    }
}

fn describe(cx: &Solo, index: u16) -> &'static Csr {
    Csr::by_index(cx.tile.arch, cx.context.mode(), index).expect("decoding checked the index")
}

/// Writes a register that is known to exist. Inner loops write the first two.
#[inline(always)]
pub(crate) fn write(cx: &mut impl Core, index: u16, source: impl Readable<1>) -> Completion {
    let value = cx.word(source);
    match index {
        csr::TAS => cx.set(Row::TAS, value),
        csr::FP_CLR => {
            cx.set(Row::FP_STS, cx.get(Row::FP_STS).zip(value, |flags, cleared| flags & !cleared));
            cx.clear_accumulators(value.mask(|value| value & ZERO_ACCUMULATORS != 0));
        }
        _ => write_seldom_used(&mut cx.solo()?, index, source),
    }
    Ok(())
}

fn write_seldom_used(cx: &mut Solo, index: u16, source: impl Readable<1>) {
    let value = cx.word(source);
    let mask = describe(cx, index).write_mask();
    let merged = cx.tile.read_csr(cx.context, index) & !mask | value & mask;
    let processor = &mut cx.tile.processor;
    match index {
        _ if mask == 0 => {}
        csr::PRNG_SEED => cx.set_generator(Generator::seeded(value).words()),
        csr::UPPER.. => cx.set(Row::of_upper_csr(index), merged),
        _ if csr::EXCHANGE.contains(&index) => cx.tile.steer(cx.tile.cycle(), index, value),
        csr::CR => {
            if value & (CLEAR_CONSENSUS | SET_CONSENSUS) != 0 {
                processor.set_local_consensus(value & SET_CONSENSUS != 0);
            }
            if value & ZERO_WEIGHTS != 0 {
                *cx.tile.weights_mut() = [[0; 2]; WEIGHTS];
            }
        }
        _ => match owner_of_base(index) {
            Some(worker) => processor.rows[(Row::WORKER_BASE, worker)] = merged,
            None => *processor.supervisor_csr(index) = merged,
        },
    }
}
