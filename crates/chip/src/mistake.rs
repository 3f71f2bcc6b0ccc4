//! What goes wrong in silence, or hangs, on a card.

use std::{collections::HashMap, mem::Discriminant};

use crate::{Arrival, Word};

/// An instruction of a tile, at a cycle of that tile's clock. A `pc` of 0 stands for the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub tile: u16,
    pub pc: u32,
    pub cycle: u64,
}

/// The tile that came nearest to taking some words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listener {
    /// The write that set its mux to the sender or, for words that came late, away from it.
    pub mux: Moment,
    /// How long after that write's window the words came, or before it if negative. With 0 they
    /// were in time and went the wrong way.
    pub late_by: i64,
    /// When the first of the words passed its mux, and the tile that this named then.
    pub passed: u64,
    pub named: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// Nobody took these words.
    Lost {
        first: Moment,
        words: u64,
        listener: Option<Listener>,
    },
    /// Others took them, and so probably should `listener` have.
    Missed {
        first: Moment,
        words: u64,
        listener: Listener,
    },
    /// A tile sent 32-bit words that it alone took.
    SentToItself {
        first: Moment,
        mux: Moment,
    },
    /// `last_send` is the source's in this phase.
    MuxLeftOpen {
        mux: Moment,
        source: u16,
        last_send: Option<Moment>,
    },
    /// A 32-bit word found the format at 64 bits, or else half of an item found no other half.
    Format {
        word: Word,
        stored: Moment,
        format: Moment,
        is_half: bool,
    },
    /// Two words on the bus of a tile in one cycle.
    BusClash {
        bus: u16,
        sends: [Moment; 2],
    },
    SendClash {
        arrival: Arrival,
        send: Word,
    },
    FetchClash {
        arrival: Arrival,
        fetch: u32,
    },
    SendsFromCode {
        word: Word,
    },
    /// It is not in memory, or not aligned to its size.
    Address {
        arrival: Arrival,
        bytes: u32,
    },
    /// The receiver's sanitizers know of nothing that may be written there.
    Stray {
        arrival: Arrival,
    },
    Workers {
        arrival: Arrival,
        worker: usize,
        pc: u32,
    },
    AfterRow {
        arrival: Arrival,
        row_end: Moment,
    },
    /// Barriers count from 1. Of the tiles that wait and of those that do not come, the first.
    Barrier {
        number: u64,
        waiter: Moment,
        waiting: usize,
        absentee: Moment,
        absent: usize,
    },
}

impl Mistake {
    /// Where it is reported.
    pub fn place(&self) -> Moment {
        use Mistake::*;
        match self {
            Lost { first, .. } | SentToItself { first, .. } => *first,
            Missed { listener: Listener { mux, .. }, .. } | MuxLeftOpen { mux, .. } => *mux,
            Format { format, .. } => *format,
            BusClash { sends, .. } => sends[1],
            SendsFromCode { word } => word.sent,
            SendClash { arrival, .. }
            | FetchClash { arrival, .. }
            | Address { arrival, .. }
            | Stray { arrival }
            | Workers { arrival, .. }
            | AfterRow { arrival, .. } => arrival.stored,
            Barrier { waiter, .. } => *waiter,
        }
    }
}

/// The first of each sort at each instruction, in the order of finding.
#[derive(Default)]
pub(crate) struct Mistakes {
    pub list: Vec<Mistake>,
    places: HashMap<(Discriminant<Mistake>, u16), Vec<u32>>,
}

impl Mistakes {
    /// Of one sort on one tile. A row that is a cycle out can be wrong on every line.
    const MOST: usize = 8;

    #[cold]
    pub fn add(&mut self, mistake: Mistake) {
        let Moment { tile, pc, .. } = mistake.place();
        let known = self.places.entry((std::mem::discriminant(&mistake), tile)).or_default();
        if known.len() < Self::MOST && !known.contains(&pc) {
            known.push(pc);
            self.list.push(mistake);
        }
    }
}
