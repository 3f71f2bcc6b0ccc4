//! Control and status registers. The supervisor and the workers number theirs separately.

use crate::{Arch, Mode};

/// `uget` and `uput` add this to their operand.
pub const UPPER: u16 = 0x100;

/// The supervisor's registers for exchange.
pub const EXCHANGE: std::ops::RangeInclusive<u16> = INCOMING_MUX..=EXCHANGE_ADJ;

pub const fn is_exchange_base(index: u16) -> bool {
    matches!(index, INCOMING_BASE | OUTGOING_BASE)
}

#[derive(Debug, PartialEq, Eq)]
pub struct Csr {
    pub name: &'static str,
    pub index: u16,
    /// The only kind of context that has it, if there is one.
    pub mode: Option<Mode>,
    pub since: Arch,
    /// Whether the ISA describes it. The others are known from the first IPU generation.
    pub documented: bool,
    pub fields: &'static [Field],
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub shift: u32,
    pub width: u32,
    pub writable: bool,
}

impl Field {
    /// The field's mask, not shifted into place, as the SDK's `__MASK` constants are.
    pub const fn mask(&self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    pub const fn of(&self, value: u32) -> u32 {
        value >> self.shift & self.mask()
    }
}

impl Csr {
    pub fn by_index(arch: Arch, mode: Mode, index: u16) -> Option<&'static Self> {
        Self::all_in(arch, mode).find(|csr| csr.index == index)
    }

    /// Looks up a name without its `$`.
    pub fn by_name(arch: Arch, mode: Mode, name: &str) -> Option<&'static Self> {
        Self::all_in(arch, mode).find(|csr| csr.name == name)
    }

    pub fn all_in(arch: Arch, mode: Mode) -> impl Iterator<Item = &'static Self> {
        ALL.iter().filter(move |csr| csr.since <= arch && csr.mode.is_none_or(|only| only == mode))
    }

    /// The bits that a write acts on.
    pub fn write_mask(&self) -> u32 {
        let writable = self.fields.iter().filter(|field| field.writable);
        writable.fold(0, |mask, field| mask | field.mask() << field.shift)
    }
}

const fn ro(name: &'static str, high: u32, low: u32) -> Field {
    Field { name, shift: low, width: high - low + 1, writable: false }
}

const fn rw(name: &'static str, high: u32, low: u32) -> Field {
    Field { writable: true, ..ro(name, high, low) }
}

const WORD: &[Field] = &[rw("VALUE", 31, 0)];
const COUNTER: &[Field] = &[ro("VALUE", 31, 0)];
const ADDRESS: &[Field] = &[rw("ADDR", 19, 0)];
const SCALE: &[Field] = &[rw("SCALE", 5, 0)];
const FLOAT_CONTROL: &[Field] = &[
    rw("INV", 0, 0),
    rw("DIV0", 1, 1),
    rw("OFLO", 2, 2),
    ro("RND", 18, 16),
    rw("ESR", 19, 19),
    rw("NANOO", 20, 20),
];

macro_rules! csrs {
    ($($mode:expr, $since:ident, documented: $documented:literal {
        $($name:ident = $index:literal, $fields:expr;)+
    })+) => {
        $($(pub const $name: u16 = $index;)+)+

        pub static ALL: &[Csr] = &[$($(Csr {
            name: stringify!($name),
            index: $index,
            mode: $mode,
            since: Arch::$since,
            documented: $documented,
            fields: $fields,
        },)+)+];
    };
}

csrs! {
    Some(Mode::Worker), Ipu2, documented: true {
        WSR = 0x01, &[ro("CTXTID_M1", 2, 0), ro("ETYPE", 7, 4), ro("ERPT", 9, 9)];
        VERTEX_BASE = 0x02, &[ro("ADDR", 19, 2)];
        WORKER_BASE = 0x03, &[ro("ADDR", 19, 0)];
        REPEAT_COUNT = 0x04, &[ro("VALUE", 15, 0)];
        REPEAT_FIRST = 0x05, &[ro("ADDR", 19, 3)];
        REPEAT_END = 0x06, &[ro("ADDR", 19, 3)];
        COUNT_L = 0x60, COUNTER;
        COUNT_U = 0x61, COUNTER;
        FP_STS = 0x100, &[ro("INV", 0, 0), ro("DIV0", 1, 1), ro("OFLO", 2, 2)];
        FP_CLR = 0x101, &[rw("INV", 0, 0), rw("DIV0", 1, 1), rw("OFLO", 2, 2), rw("ZAACC", 3, 3)];
        FP_CTL = 0x102, FLOAT_CONTROL;
        PRNG_0_0 = 0x103, WORD;
        PRNG_0_1 = 0x104, WORD;
        PRNG_1_0 = 0x105, WORD;
        PRNG_1_1 = 0x106, WORD;
        PRNG_SEED = 0x107, WORD;
        TAS = 0x108, &[rw("F16_0", 15, 0), rw("F16_16", 31, 16)];
    }
    Some(Mode::Worker), Ipu21, documented: true {
        FP_NFMT = 0x109, &[ro("CWEI_FMT", 0, 0), rw("ARF_FMT", 1, 1)];
        FP_SCL = 0x10a, SCALE;
    }
    None, Ipu2, documented: true {
        PC = 0x00, &[ro("ADDR", 19, 2)];
        DBG_DATA = 0x70, WORD;
        DBG_BRK_ID = 0x71, &[ro("CHAN_ID", 0, 0)];
    }
    Some(Mode::Supervisor), Ipu2, documented: true {
        FP_ICTL = 0x20, FLOAT_CONTROL;
        WORKER0_BASE = 0x21, ADDRESS;
        WORKER1_BASE = 0x22, ADDRESS;
        WORKER2_BASE = 0x23, ADDRESS;
        WORKER3_BASE = 0x24, ADDRESS;
        WORKER4_BASE = 0x25, ADDRESS;
        WORKER5_BASE = 0x26, ADDRESS;
        CCCSLOAD = 0x50, ADDRESS;
        CTXT_STS = 0x72, &[
            ro("SU", 1, 0), ro("W0", 3, 2), ro("W1", 5, 4), ro("W2", 7, 6), ro("W3", 9, 8),
            ro("W4", 11, 10), ro("W5", 13, 12), ro("ERERR", 29, 27), ro("EERR", 30, 30),
            ro("MERR", 31, 31),
        ];
    }
    Some(Mode::Supervisor), Ipu21, documented: true {
        FP_INFMT = 0x31, &[rw("CWEI_FMT", 0, 0), rw("ARF_FMT", 1, 1)];
        FP_ISCL = 0x33, SCALE;
    }
    Some(Mode::Supervisor), Ipu2, documented: false {
        SSR = 0x01, &[
            ro("LC", 0, 0), ro("GC", 1, 1), ro("ANS", 2, 2), ro("RAERR", 3, 3), ro("ETYPE", 7, 4),
            ro("PERR", 9, 9),
        ];
        CR = 0x02, &[rw("LC_CLR", 0, 0), rw("LC_SET", 1, 1), rw("ZCWEI", 2, 2)];
        TILE_ID = 0x03, &[ro("VALUE", 10, 0)];
        SCOUNT_L = 0x60, COUNTER;
        SCOUNT_U = 0x61, COUNTER;
        DBG_CTL = 0x73, &[rw("CHAN_EN", 1, 0)];
        DBG_ECSR = 0x74, &[rw("EPCM", 0, 0), rw("CTXT", 3, 1), rw("BOS", 5, 5)];
        DBG_ECLR = 0x75, &[rw("CLR", 6, 0)];
        DBG_IBRK0_CTL = 0x80, &[rw("ENS", 0, 0), rw("ENW", 1, 1), rw("EVM", 2, 2)];
        DBG_IBRK0_PC = 0x81, ADDRESS;
        DBG_IBRK0_VERT = 0x82, ADDRESS;
        DBG_DBRK0_CTL = 0x90, &[
            rw("MLD", 0, 0), rw("MSTNI", 1, 1), rw("SIC", 2, 2), rw("SIZE", 5, 3), rw("MDNR", 6, 6),
            rw("CTXT", 21, 15),
        ];
        DBG_DBRK0_BASE = 0x91, ADDRESS;
        DBG_DBRK0_SIDA = 0x92, WORD;
        INCOMING_MUX = 0xa0, WORD;
        INCOMING_MUXPAIR = 0xa1, WORD;
        INCOMING_DELTA = 0xa2, WORD;
        INCOMING_FORMAT = 0xa3, WORD;
        INCOMING_BASE = 0xa4, WORD;
        INCOMING_SINIT = 0xa5, WORD;
        INCOMING_DCOUNT = 0xa6, WORD;
        OUTGOING_BASE = 0xa7, WORD;
        OUTGOING_DELTA = 0xa8, WORD;
        EXCHANGE_CTL = 0xa9, WORD;
        ANS_DCOUNT = 0xaa, WORD;
        EXCHANGE_ADJ = 0xab, WORD;
    }
}
