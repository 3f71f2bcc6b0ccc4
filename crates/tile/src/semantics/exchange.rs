//! Barriers and exchange, as far as one tile goes. `docs/exchange.md` gives the evidence.

use ipusim_isa::{Caveats, Operation, csr, memory};

use crate::{
    AddressProblem, Cause, Direction, NO_SOURCE, Port, SendControl, Signal, Unknown,
    core::{Completion, Core},
    operand::Immediate,
    solo::Solo,
    timing::{SUPERVISOR_BASE_PUT, SUPERVISOR_PUT, SUPERVISOR_SYNC},
};

/// What the selectors of `sendpic` name. `delayxpic` has the first two and `delaypic` the others.
const SELECTED: [u16; 4] =
    [csr::INCOMING_MUX, csr::INCOMING_MUXPAIR, csr::INCOMING_DELTA, csr::INCOMING_FORMAT];
/// Mux values below this are tiles.
const TILES: u32 = 1472;

fn port<'a>(cx: &'a mut Solo, operation: Operation) -> Completion<&'a mut Port> {
    if !cx.tile.port().is_some_and(|port| port.is_open) {
        return Err(cx.fault(Cause::NeedsOtherTiles(operation)));
    }
    Ok(cx.tile.port().expect("it is open"))
}

fn refuse_if(cx: &mut Solo, holds: bool, unknown: Unknown) -> Completion {
    if holds { Err(cx.fault(Cause::Unknown(unknown))) } else { Ok(()) }
}

/// Spends `count + 1` cycles as part of a row, and gives the cycle after them.
fn occupy(cx: &mut Solo, count: u32) -> u64 {
    let (cycles, pc) = (u64::from(count) + 1, cx.tile.pc(cx.context));
    let end = cx.tile.cycle() + cycles;
    cx.stall(cycles);
    cx.tile.port().into_iter().for_each(|port| port.row_end = (end, pc));
    end
}

/// A pair write closes the second mux with `NO_SOURCE ^ 2`.
fn is_off_chip(mux: u32) -> bool {
    mux >= TILES && mux & !2 != NO_SOURCE
}

/// The register that a selector names, and what it is to hold.
fn selected(cx: &mut Solo, select: u32, value: u32) -> Completion<(u16, u32)> {
    match SELECTED[select as usize] {
        csr::INCOMING_DELTA => Ok((csr::INCOMING_DELTA, 4 * value)),
        index @ csr::INCOMING_FORMAT => {
            refuse_if(cx, value > 2, Unknown::Format).map(|()| (index, value))
        }
        index => refuse_if(cx, is_off_chip(value), Unknown::Host).map(|()| (index, value)),
    }
}

/// Sends `count + 1` items, from `delta` bytes past the outgoing base or from where the last ended.
fn stream(cx: &mut Solo, count: u32, delta: Option<u32>, control: SendControl) -> Completion {
    let processor = &mut cx.tile.processor;
    let delta = delta.unwrap_or(*processor.supervisor_csr(csr::OUTGOING_DELTA));
    let address = processor.supervisor_csr(csr::OUTGOING_BASE).wrapping_add(delta);
    let (bytes, mux) = (control.item_bytes(), *processor.supervisor_csr(csr::INCOMING_MUX));
    let length = bytes * (count + 1);
    if control.directions() != 0 {
        refuse_if(cx, is_off_chip(mux), Unknown::Host)?;
        let problem = match address {
            _ if !memory::contains(address) => Some((address, AddressProblem::OutOfRange)),
            _ if !address.is_multiple_of(bytes) => Some((address, AddressProblem::Misaligned)),
            _ if address + length > memory::END => Some((memory::END, AddressProblem::OutOfRange)),
            _ => None,
        };
        if let Some((address, problem)) = problem {
            let direction = Direction::Load;
            return Err(cx.fault(Cause::Address { direction, address, bytes, problem }));
        }
        cx.tile.signal(cx.tile.cycle(), Signal::Send { address, items: count as u16 + 1, control });
    }
    *cx.tile.processor.supervisor_csr(csr::OUTGOING_DELTA) = delta.wrapping_add(length);
    cx.tile.port().into_iter().for_each(|port| port.control = control);
    occupy(cx, count);
    Ok(())
}

pub fn delay(cx: &mut impl Core, Immediate(count): Immediate) -> Completion {
    occupy(&mut cx.solo()?, count);
    Ok(())
}

fn delay_and_steer(cx: &mut Solo, operation: Operation, operands: [u32; 3]) -> Completion {
    let [count, select, value] = operands;
    port(cx, operation)?;
    let (index, value) = selected(cx, select, value)?;
    let end = occupy(cx, count);
    cx.tile.steer(end, index, value);
    Ok(())
}

pub fn delayxpic(
    cx: &mut impl Core,
    count: Immediate,
    select: Immediate,
    value: Immediate,
) -> Completion {
    delay_and_steer(&mut cx.solo()?, Operation::Delayxpic, [count.0, select.0, value.0])
}

pub fn delaypic(
    cx: &mut impl Core,
    count: Immediate,
    select: Immediate,
    value: Immediate,
) -> Completion {
    delay_and_steer(&mut cx.solo()?, Operation::Delaypic, [count.0, 2 + select.0, value.0])
}

pub fn send(
    cx: &mut impl Core,
    Immediate(count): Immediate,
    Immediate(item): Immediate,
    Immediate(control): Immediate,
) -> Completion {
    let (cx, control) = (&mut cx.solo()?, SendControl(control as u8));
    port(cx, Operation::Send)?;
    stream(cx, count, Some(item * control.item_bytes()), control)
}

pub fn sendoff(
    cx: &mut impl Core,
    Immediate(count): Immediate,
    Immediate(delta): Immediate,
    Immediate(control): Immediate,
) -> Completion {
    let cx = &mut cx.solo()?;
    port(cx, Operation::Sendoff)?;
    refuse_if(cx, delta != 0, Unknown::SendoffDelta)?;
    stream(cx, count, None, SendControl(control as u8))
}

pub fn sendpic(
    cx: &mut impl Core,
    Immediate(count): Immediate,
    Immediate(select): Immediate,
    Immediate(value): Immediate,
) -> Completion {
    let cx = &mut cx.solo()?;
    let control = port(cx, Operation::Sendpic)?.control;
    let (index, value) = selected(cx, select, value)?;
    stream(cx, count, None, control)?;
    cx.tile.steer(cx.tile.cycle() + 1, index, value);
    Ok(())
}

pub fn sendpicp(
    cx: &mut impl Core,
    Immediate(count): Immediate,
    Immediate(item): Immediate,
    Immediate(control): Immediate,
    Immediate(select): Immediate,
) -> Completion {
    let (cx, control) = (&mut cx.solo()?, SendControl(control as u8));
    port(cx, Operation::Sendpicp)?;
    let at = cx.next_pc();
    refuse_if(cx, at % 8 != 4, Unknown::MisalignedSendpicp)?;
    let data = cx.tile.read(at, 4).and_then(|bytes| bytes.try_into().ok());
    let data = u32::from_le_bytes(data.expect("region 0 ends on a multiple of 8"));
    refuse_if(cx, select != 0 || data >> 31 != 0, Unknown::SendpicpSelector)?;
    let settings = [selected(cx, 0, data >> 18)?, selected(cx, 2, data & 0x3_ffff)?];
    stream(cx, count, Some(item * control.item_bytes()), control)?;
    for (index, value) in settings {
        cx.tile.steer(cx.tile.cycle() + 1, index, value);
    }
    cx.tile.effects.next_pc += 4;
    Ok(())
}

pub fn sans(cx: &mut impl Core, Immediate(count): Immediate) -> Completion {
    let cx = &mut cx.solo()?;
    port(cx, Operation::Sans)?;
    cx.tile.signal(cx.tile.cycle(), Signal::StandAside(count + 1));
    Ok(())
}

/// A `sync` with any zone but the tile's own.
pub(super) fn wait_for_other_tiles(cx: &mut Solo, zone: u32) -> Completion {
    port(cx, Operation::Sync)?;
    refuse_if(cx, !matches!(zone, 1 | 3), Unknown::Host)?;
    let Some(release) = port(cx, Operation::Sync)?.releases.pop_front() else {
        return Err(cx.fault(Cause::NeedsOtherTiles(Operation::Sync)));
    };
    cx.stall(release.saturating_sub(cx.tile.cycle()).max(SUPERVISOR_SYNC));
    cx.tile.processor.caveats |= Caveats::BARRIER;
    Ok(())
}

/// A `put` to an exchange register. On a tile that runs alone it only stores.
pub(super) fn put_exchange(cx: &mut Solo, index: u16, value: u32) -> Completion {
    if cx.tile.port.is_some() {
        port(cx, Operation::Put)?;
        let is_unknown = matches!(index, csr::INCOMING_SINIT | csr::EXCHANGE_CTL..);
        refuse_if(cx, is_unknown && value != 0, Unknown::Register)?;
        refuse_if(cx, index == csr::INCOMING_FORMAT && value > 2, Unknown::Format)?;
    }
    let cycles = if csr::is_exchange_base(index) { SUPERVISOR_BASE_PUT } else { SUPERVISOR_PUT };
    cx.stall(cycles);
    cx.tile.steer(cx.tile.cycle() + cycles, index, value);
    Ok(())
}
