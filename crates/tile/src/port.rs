//! The tile's end of the exchange. The tile records what it asks of the fabric and is told when
//! barriers release it; whoever connects it moves the words.

use std::collections::VecDeque;

use ipusim_isa::{Family, Operation, Resources, csr};

use crate::{Context, Tile};

/// The `$INCOMING_MUX` that takes words from nobody.
pub const NO_SOURCE: u32 = 0x640;

/// The last operand of a `send`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SendControl(pub u8);

impl SendControl {
    pub const EAST: u8 = 1;
    pub const WEST: u8 = 2;
    const WIDE: u8 = 4;

    /// Any of [`EAST`](Self::EAST) and [`WEST`](Self::WEST).
    pub fn directions(self) -> u8 {
        self.0 & (Self::EAST | Self::WEST)
    }

    pub fn item_bytes(self) -> u32 {
        if self.0 & Self::WIDE == 0 { 4 } else { 8 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// One item a cycle, each read from memory in the cycle that sends it.
    Send {
        address: u32,
        items: u16,
        control: SendControl,
    },
    Mux(u32),
    /// Sets this tile's mux and then its partner's.
    MuxPair(u32),
    Format(u32),
    Base(u32),
    Delta(u32),
    /// It counts as having reached this many more barriers.
    StandAside(u32),
}

/// A signal that holds from `cycle` on, and the instruction that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub cycle: u64,
    pub pc: u32,
    pub signal: Signal,
}

#[derive(Clone, Debug, Default)]
pub struct Port {
    /// Until it is open, whatever would use it stops with
    /// [`NeedsOtherTiles`](crate::Cause::NeedsOtherTiles) and can be tried again. So a tile
    /// computes at full speed, and hands over when it comes to exchange.
    pub is_open: bool,
    /// `None` if nobody reads them.
    pub events: Option<Vec<Event>>,
    /// The cycles at which the next waits for a barrier end. With none, such a `sync` stops too.
    pub releases: VecDeque<u64>,
    /// When the latest instruction that is timed for exchange ends, and its address.
    pub row_end: (u64, u32),
    /// That of the latest send, which `sendpic` goes on with.
    pub(crate) control: SendControl,
}

impl Tile {
    /// Gives the tile other tiles to talk to, or takes them away.
    pub fn connect(&mut self, port: Option<Port>) {
        self.port = port.map(Box::new);
    }

    pub fn is_connected(&self) -> bool {
        self.port.is_some()
    }

    pub fn port(&mut self) -> Option<&mut Port> {
        self.port.as_deref_mut()
    }

    /// Sets a register that the fabric moves on, without a signal.
    pub fn update_incoming(&mut self, index: u16, value: u32) {
        *self.processor.supervisor_csr(index) = value;
    }

    /// Whether the upcoming turn is the same whatever has arrived, and leaves alone all that is
    /// still to be sent. That takes its own instruction to be as it is now.
    pub fn is_turn_blind(&mut self) -> bool {
        let pc = self.pc(Context::SUPERVISOR);
        let is_blind = |operation: Operation| {
            use Operation::{Get, Run, Runall, Trap};
            let touched = operation.reads() | operation.writes();
            operation.family() == Family::Exchange
                || !touched.contains(Resources::MEMORY)
                    && !matches!(operation, Get | Run | Runall | Trap)
        };
        self.processor.turn == Some(Context::SUPERVISOR)
            && self.fetch(pc).is_ok_and(|group| is_blind(group.instructions[0].operation()))
    }

    pub(crate) fn signal(&mut self, cycle: u64, signal: Signal) {
        let pc = self.pc(Context::SUPERVISOR);
        if let Some(events) = self.port().and_then(|port| port.events.as_mut()) {
            events.push(Event { cycle, pc, signal });
        }
    }

    /// Sets one of the registers that steer incoming words. The next instruction starts no earlier
    /// than `cycle`, so it may as well change now.
    pub(crate) fn steer(&mut self, cycle: u64, index: u16, value: u32) {
        let signal = match index {
            csr::INCOMING_MUX => Signal::Mux(value),
            csr::INCOMING_MUXPAIR if self.port.is_some() => {
                self.update_incoming(csr::INCOMING_MUX, value);
                Signal::MuxPair(value)
            }
            csr::INCOMING_FORMAT => Signal::Format(value),
            csr::INCOMING_BASE => Signal::Base(value),
            csr::INCOMING_DELTA => Signal::Delta(value),
            _ => return self.update_incoming(index, value),
        };
        self.update_incoming(index, value);
        self.signal(cycle, signal);
    }
}
