//! What the chip needs of each of its tiles.

use ipusim_tile::{Stop, Tile};

use crate::Moment;

/// A word on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u32,
    /// The bits that the sender's sanitizers hold to be undefined.
    pub undefined: u32,
    /// Where the sender had it.
    pub address: u32,
    pub sent: Moment,
}

/// A word as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    pub word: Word,
    pub address: u32,
    /// Its `pc` is that of the instruction which set the mux.
    pub stored: Moment,
}

/// A tile with whatever runs and watches it.
pub trait Node: Send {
    /// Its physical id.
    fn id(&self) -> u16;

    fn tile(&mut self) -> &mut Tile;

    /// Takes the turns before `cycle`. Gives `None` if it can then go on.
    fn run_until(&mut self, cycle: u64) -> Option<Stop>;

    /// Before this cycle, the supervisor's turns may be taken on the tile itself, which is quicker.
    fn unwatched_until(&self) -> u64;

    /// The bits of a word in memory that are undefined.
    fn undefined_bits(&mut self, address: u32) -> u32;

    /// Hears of a word that has just been stored. Says whether it was allowed to land there.
    fn received(&mut self, arrival: &Arrival) -> bool;
}
