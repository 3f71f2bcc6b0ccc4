//! The facts that the table states about an operation, beside its encodings.

use crate::{Caveats, Flags, Lanes, Resources, amp::Matrix};

/// How an instruction can send its context somewhere other than to the next issue group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Jump,
    /// A jump that depends on a register.
    Branch,
    /// A jump that keeps the address to come back to.
    Call,
    Repeat,
    Exit,
}

/// In the table each field is written `name(value)`, or `name` alone for `true`. One that is left
/// out is as in [`Attributes::PLAIN`].
#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    /// The lanes of a float instruction's sources. A broadcast source fills them all.
    pub takes: Option<Lanes>,
    /// The lanes of its second source, if that has a job of its own: limits, partial sums or a
    /// probability.
    pub second: Option<Lanes>,
    /// The lanes of its result. Any room above them takes zeros or copies, as its summary says.
    pub gives: Option<Lanes>,
    /// The fields of `$FP_STS` that it can set.
    pub raises: Flags,
    /// Whether `$FP_CTL.ESR` makes it draw from the random generator and round with the bits.
    pub stochastic: bool,

    /// The bytes of the result, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    pub picks_bytes: Option<[u8; 4]>,
    /// The register of the pair `x`, and that of `y`, which make the result.
    pub picks_registers: Option<[usize; 2]>,
    pub matrix: Option<Matrix>,
    /// How many products it adds up, outside the matrix units.
    pub products: usize,

    /// How many loads it makes.
    pub loads: usize,
    pub stores: bool,
    /// The bytes of its loads and its store together.
    pub moves: usize,
    /// Whether it is a load or a store at `base + delta + offset`, which updates no register.
    pub plain_access: bool,
    /// Whether it leaves alone the first register of the group that it names as its result.
    pub keeps_first_register: bool,
    /// Whether its operand counts control registers from [`UPPER`](crate::csr::UPPER).
    pub upper_csr: bool,

    // What the other attributes do not imply. `Operation::reads` and `writes` give the whole.
    pub(crate) reads: Resources,
    pub(crate) writes: Resources,
    /// Both read and written.
    pub(crate) updates: Resources,

    pub transfer: Option<Transfer>,
    /// Whether it is of [`Class::System`](crate::Class::System).
    pub system: bool,
    pub never_bundled: bool,
    /// Whether the word after it is its data, and no instruction.
    pub data_word: bool,
    /// Rounds of six cycles that a worker spends on it, in the ISA's worst case.
    pub latency: u32,

    /// What every use of it rests on beyond the ISA's exact definitions.
    pub caveats: Caveats,
    /// What a use may also rest on, depending on its operands or on the tile.
    pub occasional_caveats: Caveats,
}

impl Attributes {
    /// An exact operation of one round, which touches only the registers that it names.
    pub const PLAIN: Self = Self {
        takes: None,
        second: None,
        gives: None,
        raises: Flags::empty(),
        stochastic: false,
        picks_bytes: None,
        picks_registers: None,
        matrix: None,
        products: 0,
        loads: 0,
        stores: false,
        moves: 0,
        plain_access: false,
        keeps_first_register: false,
        upper_csr: false,
        reads: Resources::empty(),
        writes: Resources::empty(),
        updates: Resources::empty(),
        transfer: None,
        system: false,
        never_bundled: false,
        data_word: false,
        latency: 1,
        caveats: Caveats::empty(),
        occasional_caveats: Caveats::empty(),
    };
}

/// The value of a field of [`Attributes`], from the way that the table writes it.
macro_rules! attribute {
    (@set $set:ident ($($member:ident)|+)) => { $crate::$set::empty()$(.union($crate::$set::$member))+ };
    (raises $members:tt) => { attribute!(@set Flags $members) };
    (reads $members:tt) => { attribute!(@set Resources $members) };
    (writes $members:tt) => { attribute!(@set Resources $members) };
    (updates $members:tt) => { attribute!(@set Resources $members) };
    (caveats $members:tt) => { attribute!(@set Caveats $members) };
    (occasional_caveats $members:tt) => { attribute!(@set Caveats $members) };
    (transfer ($transfer:ident)) => { Some($crate::Transfer::$transfer) };
    (matrix ($scheme:ident, sets: $sets:literal)) => {
        Some($crate::amp::Matrix {
            scheme: $crate::amp::Scheme::$scheme,
            sets: $sets,
        })
    };
    ($name:ident) => { true };
    ($name:ident ($count:literal x $lane:ident)) => {
        Some($crate::Lanes { count: $count, of: $crate::LaneType::$lane })
    };
    ($name:ident ($number:literal)) => { $number };
    ($name:ident ($($number:literal),+)) => { Some([$($number),+]) };
}

pub(crate) use attribute;
