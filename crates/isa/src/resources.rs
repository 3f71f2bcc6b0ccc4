//! What an instruction may read or write beside the registers that it names.

use crate::Operation;

bitflags::bitflags! {
    /// Parts of the tile's state. With [`Instruction::reads`](crate::Instruction::reads) and
    /// [`writes`](crate::Instruction::writes) for registers, and
    /// [`Attributes::transfer`](crate::Attributes::transfer) for the PC, they cover all of it but time.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Resources: u16 {
        const MEMORY = 1 << 0;
        const ACCUMULATORS = 1 << 1;
        const WEIGHTS = 1 << 2;
        const FP_STS = 1 << 3;
        const FP_CTL = 1 << 4;
        const TAS = 1 << 5;
        /// `$FP_NFMT` and `$FP_SCL`.
        const F8_FORMAT = 1 << 6;
        /// The state of the random generator, which is in the `$PRNG_` registers.
        const GENERATOR = 1 << 7;
        /// `$CCCSLOAD`
        const WEIGHT_POINTER = 1 << 8;
        /// Every control register that has no member of its own here.
        const OTHER_CSRS = 1 << 9;
        /// Which contexts run, what a launch gives a worker, and the workers' exit statuses.
        const CONTEXTS = 1 << 10;
        /// The links to other tiles.
        const EXCHANGE = 1 << 11;
    }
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
