//! What an instruction may read or write beside the registers that it names.

use crate::Operation;

macro_rules! resources {
    ($($(#[doc = $note:literal])* $name:ident = $bit:literal, $title:literal;)+) => {
        bitflags::bitflags! {
            /// Parts of the tile's state. With [`Instruction::reads`](crate::Instruction::reads)
            /// and [`writes`](crate::Instruction::writes) for registers, and
            /// [`Attributes::transfer`](crate::Attributes::transfer) for the PC, they cover all of
            /// it but time.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Resources: u16 {
                $($(#[doc = $note])* const $name = 1 << $bit;)+
            }
        }

        const TITLES: &[&str] = &[$($title),+];
    };
}

resources! {
    MEMORY = 0, "memory";
    ACCUMULATORS = 1, "accumulators";
    WEIGHTS = 2, "weights";
    FP_STS = 3, "$FP_STS";
    FP_CTL = 4, "$FP_CTL";
    TAS = 5, "$TAS";
    F8_FORMAT = 6, "$FP_NFMT and $FP_SCL";
    /// Its state is in the `$PRNG_` registers.
    GENERATOR = 7, "random generator";
    WEIGHT_POINTER = 8, "$CCCSLOAD";
    /// Every control register that has no member of its own here.
    OTHER_CSRS = 9, "other control registers";
    /// Which contexts run, what a launch gives a worker, and the workers' exit statuses.
    CONTEXTS = 10, "state of the contexts";
    EXCHANGE = 11, "links to other tiles";
}

impl Resources {
    /// All that `get` and `put` can name.
    pub const LOWER_CSRS: Self = Self::WEIGHT_POINTER.union(Self::OTHER_CSRS);
    /// All that `uget` and `uput` can name.
    pub const UPPER_CSRS: Self = Self::FP_STS
        .union(Self::FP_CTL)
        .union(Self::TAS)
        .union(Self::F8_FORMAT)
        .union(Self::GENERATOR);

    /// A few words for each of them.
    pub fn titles(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|it| TITLES[it.bits().trailing_zeros() as usize])
    }

    fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::empty() }
    }
}

impl Operation {
    /// All that it may depend on, whatever its operands. Raising a flag only ever sets a bit, so
    /// that is not counted as reading `$FP_STS`.
    pub fn reads(self) -> Resources {
        let it = self.attributes();
        it.reads
            | it.updates
            | Resources::MEMORY.when(it.loads > 0)
            | Resources::FP_CTL.when(!it.raises.is_empty())
            | Resources::GENERATOR.when(it.stochastic)
    }

    /// All that it may change, whatever its operands.
    pub fn writes(self) -> Resources {
        let it = self.attributes();
        it.writes
            | it.updates
            | Resources::MEMORY.when(it.stores)
            | Resources::FP_STS.when(!it.raises.is_empty())
            | Resources::GENERATOR.when(it.stochastic)
    }
}
