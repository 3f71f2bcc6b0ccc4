//! Launching and waiting for workers, control registers, weight loads and traps.

use ipusim_isa::{csr, memory};

use super::exchange::{put_exchange, wait_for_other_tiles};
use crate::{
    Cause, Context, ContextState, WEIGHTS,
    code::is_code_address,
    control_registers::{self, note_if_undocumented, owner_of_base},
    core::{AccessRequest, Completion, Core},
    operand::{Immediate, Reg},
    solo::Solo,
    timing::{LAUNCH, SUPERVISOR_PUT, SUPERVISOR_RUNALL, SUPERVISOR_SYNC},
};

const LOCAL_ZONE: u32 = 2;

fn launch(cx: &mut Solo, worker: Context, entry: Reg, vertex: Reg, offset: u32) -> Completion {
    let (entry, vertex) = (cx.word(entry), cx.word(vertex));
    if !is_code_address(entry) || !vertex.is_multiple_of(4) {
        return Err(cx.fault(Cause::Launch { entry, vertex }));
    }
    let processor = &mut cx.tile.processor;
    processor.launch(worker, entry, vertex.wrapping_add(offset), processor.cycle + LAUNCH);
    Ok(())
}

pub fn run(cx: &mut impl Core, entry: Reg, vertex: Reg, Immediate(words): Immediate) -> Completion {
    let cx = &mut cx.solo()?;
    let worker =
        cx.tile.processor.first_idle_worker().expect("the supervisor issues in an idle slot");
    launch(cx, worker, entry, vertex, memory::BASE + 4 * words)
}

pub fn runall(
    cx: &mut impl Core,
    entry: Reg,
    vertex: Reg,
    Immediate(stride): Immediate,
) -> Completion {
    let cx = &mut cx.solo()?;
    if let Some(worker) = cx.tile.processor.first_running_worker() {
        return Err(cx.fault(Cause::WorkerActive(worker)));
    }
    cx.stall(SUPERVISOR_RUNALL);
    let mut workers = Context::WORKERS.into_iter().zip(0..);
    workers.try_for_each(|(worker, number)| launch(cx, worker, entry, vertex, 4 * stride * number))
}

pub fn sync(cx: &mut impl Core, Immediate(zone): Immediate) -> Completion {
    let cx = &mut cx.solo()?;
    if zone != LOCAL_ZONE {
        return wait_for_other_tiles(cx, zone);
    }
    cx.stall(SUPERVISOR_SYNC);
    if cx.tile.processor.first_running_worker().is_some() {
        cx.tile.processor.threads[cx.context.index()].state = ContextState::Syncing;
    }
    Ok(())
}

pub fn trap(cx: &mut impl Core, Immediate(code): Immediate) -> Completion {
    Err(cx.fault(Cause::Trap(code)))
}

#[inline(always)]
pub fn get(cx: &mut impl Core, dst: Reg, Immediate(index): Immediate) -> Completion {
    let value = cx.control_register(index as u16);
    cx.write(dst, [value])
}

pub fn put(cx: &mut impl Core, Immediate(index): Immediate, x: Reg) -> Completion {
    let (cx, index) = (&mut cx.solo()?, index as u16);
    if let Some(worker) = owner_of_base(index).filter(|&it| cx.tile.processor.is_running(it)) {
        return Err(cx.fault(Cause::WorkerBaseInUse(worker)));
    }
    note_if_undocumented(cx, index);
    if csr::EXCHANGE.contains(&index) {
        let value = cx.word(x);
        return put_exchange(cx, index, value);
    }
    cx.stall(SUPERVISOR_PUT);
    control_registers::write(cx, index, x)
}

#[inline(always)]
pub fn uget(cx: &mut impl Core, dst: Reg, Immediate(index): Immediate) -> Completion {
    get(cx, dst, Immediate(index + u32::from(csr::UPPER)))
}

#[inline(always)]
pub fn uput(cx: &mut impl Core, Immediate(index): Immediate, x: Reg) -> Completion {
    control_registers::write(cx, csr::UPPER + index as u16, x)
}

fn load_weights<const W: usize>(cx: &mut Solo, index: u32) -> Completion {
    let first = index as usize;
    if first >= WEIGHTS || !first.is_multiple_of(W / 2) {
        return Err(cx.fault(Cause::WeightIndex(index)));
    }
    let (address, bytes) = (*cx.tile.processor.supervisor_csr(csr::CCCSLOAD), 4 * W as u32);
    let words = cx.load::<W>(AccessRequest::new(address, bytes))?;
    cx.tile.weights_mut()[first..first + W / 2].as_flattened_mut().copy_from_slice(&words);
    *cx.tile.processor.supervisor_csr(csr::CCCSLOAD) = address + bytes;
    Ok(())
}

pub fn ld64putcs(cx: &mut impl Core, Immediate(index): Immediate) -> Completion {
    load_weights::<2>(&mut cx.solo()?, index)
}

pub fn ld128putcs(cx: &mut impl Core, Immediate(index): Immediate) -> Completion {
    load_weights::<4>(&mut cx.solo()?, index)
}
