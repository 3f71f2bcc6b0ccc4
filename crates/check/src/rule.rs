//! The rule by which each operation passes on what is known about its operands. The match is
//! exhaustive, so an operation with no rule does not compile. What the table states about an
//! operation, such as its lanes and its flags, is taken from there.

use ipusim_isa::{
    Flags, LaneType, Operation,
    amp::{Scheme, SetPlan},
};

use crate::{bits, shadow::Shadow};

#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// It uses no value that could be undefined, and what it writes is defined.
    Fresh,
    /// Each word of the result comes from the same word of the sources.
    Words(fn(&Shadow, &Shadow) -> Shadow),
    /// As `Words`, and the result is a constant if both sources are one register.
    Cancels(fn(&Shadow, &Shadow) -> Shadow),
    /// As `Words`, and it is a move if both sources are one register.
    Keeps(fn(&Shadow, &Shadow) -> Shadow),
    /// As `Cancels(bits::xor)`, and it can undo an earlier `xor`.
    Xor,
    /// As `Keeps(bits::and)`, or if inverted as `Cancels(bits::andc)`, on one word.
    And {
        inverts: bool,
    },
    Min,
    Max,
    Setzi,
    Add,
    Sub,
    Movz,
    /// Takes four of the sources' eight bytes.
    Bytes([u8; 4]),
    /// Takes one register of each of two pairs.
    Registers([usize; 2]),
    Control(Control),
    Load(Extend),
    Store,
    Sparse(Sparse),
    Weights,
    Tapack,
    /// Loads through so many of the packed addresses, and perhaps stores through the third.
    Pace {
        loads: usize,
        stores: bool,
    },
    Lanes(LaneRule),
    Accumulate(Accumulate),
    Matrix(MatrixRule),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Control {
    Jump,
    Call,
    Branch(Condition),
    BranchAndDecrement,
    Repeat,
    Exit(Condition),
    Run,
    Runall,
    Sync,
    /// With the number that its operand counts control registers from.
    Get(u16),
    Put(u16),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Zero,
    Sign,
}

/// How a load of less than a word fills its register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extend {
    Zero,
    Sign,
    Repeat,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sparse {
    /// An element through these bits of the delta, and the next delta.
    Chained(u32),
    /// `ld64a32`
    WithDense,
    /// `ldb16b16`
    Twin,
}

/// Lane n of the result depends on lane n of the sources.
#[derive(Clone, Copy)]
pub(crate) struct LaneRule {
    /// How many lanes the result has.
    pub count: usize,
    /// The bits of a source that make one of them.
    pub from: usize,
    /// The bits in a lane of the result.
    pub to: usize,
    /// What a bad operand can raise.
    pub raises: Flags,
    /// Whether all of the second source bears on every lane.
    pub shares_second: bool,
    /// Whether the lanes are repeated to fill the result, rather than followed by zeros.
    pub repeats: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Accumulate {
    /// Adds lane n of the sources, of so many bits, to accumulator 2n.
    Lanes(usize),
    Outer,
    /// `axpy` or `mix`, with the bits in a lane.
    Scaled(usize),
    Gacc,
    /// With the bits in a lane.
    Gina(usize),
    Istacc,
    Stacc,
}

#[derive(Clone, Copy)]
pub(crate) struct MatrixRule {
    pub scheme: Scheme,
    /// Whether `x` is one single, rather than halves or 8-bit floats.
    pub single: bool,
    pub sets: usize,
    /// The bits in a lane of the partial sums that go in, and of those that come out.
    pub lane_bits: [usize; 2],
}

impl Accumulate {
    /// The first accumulator that a `gina` reads out.
    pub fn gina_head(select: u32) -> usize {
        (16 * (select >> 1 & 1) + (select & 1)) as usize
    }
}

impl MatrixRule {
    /// For each of the two sets of units.
    #[inline]
    pub fn plans(self, mode: u32) -> [SetPlan; 2] {
        [0, 1].map(|set| match self.single {
            true => SetPlan::single(self.scheme, mode, set),
            false => SetPlan::narrow(self.scheme, mode, set),
        })
    }

    /// The accumulator that a lane of the result comes from.
    #[inline]
    pub fn output(self, plans: &[SetPlan; 2], mode: u32, lane: usize) -> usize {
        let set = if self.single { SetPlan::giver_of_singles(mode, self.sets) } else { lane / 2 };
        plans[set].first_output() + 2 * (lane % 2)
    }
}

impl Rule {
    pub fn of(operation: Operation) -> Self {
        use Operation::*;
        const STATED: &str = "the table has the attributes that the operation's rule needs";
        let it = operation.attributes();
        let (takes, gives) = (|| it.takes.expect(STATED), || it.gives.expect(STATED));
        let taken = || takes().of.bits();
        // Where there are fewer results than sources, neighbouring lanes make one.
        let lanes = |repeats| LaneRule {
            count: gives().count,
            from: taken() * takes().count / gives().count,
            to: gives().of.bits(),
            raises: it.raises,
            shares_second: it.second.is_some(),
            repeats,
        };
        match operation {
            Abs => Self::Words(bits::abs),
            Add => Self::Add,
            Sub => Self::Sub,
            Mul => Self::Words(bits::mul),
            Max => Self::Max,
            Min => Self::Min,
            Cmpeq | Cmpne => Self::Cancels(bits::equal),
            Cmpslt => Self::Cancels(bits::less_signed),
            Cmpult => Self::Cancels(bits::less_unsigned),
            Movz => Self::Movz,
            Shl => Self::Words(bits::shl),
            Shr => Self::Words(bits::shr),
            Shrs => Self::Words(bits::shrs),
            And => Self::And { inverts: false },
            Andc => Self::And { inverts: true },
            And64 => Self::Keeps(bits::and),
            Andc64 => Self::Cancels(bits::andc),
            Or | Or64 => Self::Keeps(bits::or),
            Xor => Self::Xor,
            Xnor => Self::Cancels(bits::xnor),
            Not | Not64 => Self::Words(bits::not),
            Atom => Self::Words(bits::copy),
            Clz | Cms | Popc => Self::Words(bits::count),
            Bitrev8 => Self::Words(bits::bitrev8),

            Roll8r | Roll16 | Roll8l | Sort4x16lo | Sort4x16hi | Sort8x8lo | Sort8x8hi
            | Shuf8x8lo | Shuf8x8hi | Sort8 | Swap8 => Self::Bytes(it.picks_bytes.expect(STATED)),
            Roll32 | Sort4x32lo | Sort4x32hi => Self::Registers(it.picks_registers.expect(STATED)),

            Br => Self::Control(Control::Jump),
            Brz | Brnz => Self::Control(Control::Branch(Condition::Zero)),
            Brneg | Brpos => Self::Control(Control::Branch(Condition::Sign)),
            Brnzdec => Self::Control(Control::BranchAndDecrement),
            Rpt => Self::Control(Control::Repeat),
            Exitz | Exitnz => Self::Control(Control::Exit(Condition::Zero)),
            Exitneg | Exitpos => Self::Control(Control::Exit(Condition::Sign)),
            Run => Self::Control(Control::Run),
            Runall => Self::Control(Control::Runall),
            Sync => Self::Control(Control::Sync),
            Get | Uget => Self::Control(Control::Get(operation.first_csr())),
            Put | Uput => Self::Control(Control::Put(operation.first_csr())),
            Call => Self::Control(Control::Call),
            Setzi => Self::Setzi,
            Bri | Delay | Trap | Urand32 | Urand64 | F16v2grand | F32v2grand | Sans | Send
            | Sendoff | Sendpic | Sendpicp | Delaypic | Delayxpic => Self::Fresh,

            Ld32 | Ld32step | Ld64 | Ld64step | Ld128 | Ld128step | Ldz8 | Ldz8step | Ldz16
            | Ldz16step => Self::Load(Extend::Zero),
            Lds8 | Lds8step | Lds16 | Lds16step => Self::Load(Extend::Sign),
            Ldb8 | Ldb8step | Ldb16 | Ldb16step => Self::Load(Extend::Repeat),
            Ldd16b16 | Ldd16a32 | Ldd16a64 => Self::Sparse(Sparse::Chained(0xffff)),
            Ldd16v2a32 => Self::Sparse(Sparse::Chained(0xffff_0000)),
            Ld64a32 => Self::Sparse(Sparse::WithDense),
            Ldb16b16 => Self::Sparse(Sparse::Twin),
            Ld64putcs | Ld128putcs => Self::Weights,
            St32 | St32step | St64 | St64step | Stm32 | Stm32step => Self::Store,
            Tapack => Self::Tapack,
            Ld2x64pace | Ld64a32pace | Ld64b16pace | Ldst64pace | Ld2xst64pace | St64pace => {
                Self::Pace { loads: it.loads, stores: it.stores }
            }

            F16v2add | F16v4add | F32add | F32v2add | F16v2sub | F16v4sub | F32sub | F32v2sub
            | F16v2mul | F16v4mul | F32mul | F32v2mul | F16v2absadd | F16v4absadd | F32absadd
            | F32v2absadd | F16v2max | F16v4max | F32max | F32v2max | F16v2min | F16v4min
            | F32min | F32v2min | F16v2absmax | F16v4absmax | F32absmax | F32v2absmax
            | F16v2cmpeq | F16v4cmpeq | F32cmpeq | F32v2cmpeq | F16v2cmpne | F16v4cmpne
            | F32cmpne | F32v2cmpne | F16v2cmplt | F16v4cmplt | F32cmplt | F32v2cmplt
            | F16v2cmple | F16v4cmple | F32cmple | F32v2cmple | F16v2cmpgt | F16v4cmpgt
            | F32cmpgt | F32v2cmpgt | F16v2cmpge | F16v4cmpge | F32cmpge | F32v2cmpge
            | F16v2class | F16v4class | F32class | F32v2class | F8v4class | F16tof32
            | F16v2tof32 | F32v2tof16 | F32v4tof16 | F16v8tof8 | F8v2tof16 | F8v4tof16
            | F32fromi32 | F32fromui32 | F32toi32 | F32toui32 | F32int | F16v2sufromui
            | F16v4sufromui | F32sufromui | F32v2sufromui | F32div | F32oox | F32sqrt | F32oorx
            | F16v2exp | F32exp | F16v2exp2 | F32exp2 | F16v2ln | F32ln | F16v2log2 | F32log2
            | F16v2tanh | F32tanh | F16v2sigm | F32sigm | F16v2sum | F16v4sum | F16v2maxc
            | F16v4maxc | F16v2clamp | F16v4clamp | F32clamp | F32v2clamp | F16v4rmask
            | F32v2rmask => Self::Lanes(lanes(false)),
            F32tof16 | F16v2tof8 => Self::Lanes(lanes(true)),

            F16v4acc | F16v4absacc | F16v8acc | F16v8absacc | F16v8sqacc | F32v4acc
            | F32v4absacc | F32v4sqacc | F32mac | F32v2mac => {
                Self::Accumulate(Accumulate::Lanes(taken()))
            }
            F16v2cmac | F16v4cmac => Self::Accumulate(Accumulate::Lanes(2 * taken())),
            F32v2aop => Self::Accumulate(Accumulate::Outer),
            F32v2axpy | F16v4mix => Self::Accumulate(Accumulate::Scaled(taken())),
            F16v4gacc => Self::Accumulate(Accumulate::Gacc),
            F16v2gina | F32v2gina => Self::Accumulate(Accumulate::Gina(taken())),
            F16v4istacc => Self::Accumulate(Accumulate::Istacc),
            F16v4stacc => Self::Accumulate(Accumulate::Stacc),

            F16v4sisoamp | F16v4sisoslic | F16v4sihoamp | F16v4sihoslic | F16v4hihoamp
            | F16v4hihoslic | F16v4hihov4amp | F16v4hihov4slic | F8v8hihov4amp | F8v8hihov4slic
            | F32sisoamp | F32sisoslic | F32sisov2amp | F32sisov2slic => {
                let matrix = it.matrix.expect(STATED);
                Self::Matrix(MatrixRule {
                    scheme: matrix.scheme,
                    single: takes().of == LaneType::F32,
                    sets: matrix.sets,
                    lane_bits: [it.second.expect(STATED).of.bits(), gives().of.bits()],
                })
            }
        }
    }
}
