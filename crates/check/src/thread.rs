//! The shadow of one context.

use std::ops::Range;

use ipusim_isa::{Flags, Register, Registers, csr};
use ipusim_tile::{ACCUMULATORS, Context, ContextState, Tile};

use crate::{
    HighWater, Layout, LoopCount, StrideOverflow,
    anchor::Anchor,
    origin::OriginId,
    race::{Loads, OpenLoads, Stamp},
    shadow::{Shadow, Taint},
    stack::Frame,
    step::{Borrow, Relation},
};

/// What the caller of the entry expects back. The ABI lists more, but shipped supervisor vertices
/// keep only these.
pub(crate) const CALLEE_SAVED: [Register; 2] = [Register::M(9), Register::STACK];

#[derive(Clone)]
pub(crate) struct ShadowThread {
    /// By [`Register::index`].
    pub registers: [Shadow; 32],
    /// The instruction that last wrote each register, or 0.
    pub written_at: [u32; 32],
    pub accumulators: [Accumulator; ACCUMULATORS],
    pub tas: Shadow,
    /// `$CCCSLOAD`
    pub weight_pointer: Shadow,
    pub loads: OpenLoads,
    pub time: Stamp,
    pub is_running: bool,
    /// Whether it has ever read its number, which registers may have kept.
    pub knows_itself: bool,
    pub own_memory: Range<u32>,
    /// The [`CALLEE_SAVED`] registers at entry, if the context started there.
    pub saved: Option<[Shadow; 2]>,
    /// For each packed address, where a stride that did not fit has taken it.
    pub stride_overflows: [Option<(u32, StrideOverflow)>; 3],
    pub wrapped_loop: Option<WrappedLoop>,
    /// For each packed address, where it points now and what it was made from.
    pub packed: [(u32, Anchor); 3],
    /// Where its stack ends and any scratch starts.
    pub stack_top: u32,
    pub frames: Vec<Frame>,
    pub high_water: HighWater,
    pub borrows: Vec<Borrow>,
    pub relations: Vec<Relation>,
    /// `$FP_STS`
    pub status: Shadow,
    /// The traps that are on in `$FP_CTL`.
    pub traps: Flags,
    /// Those that are off only because the case does not say. The supervisor's are of `$FP_ICTL`.
    pub open_traps: Flags,
    /// `$FP_CTL.ESR`
    pub rounds_randomly: bool,
    pub is_seeded: bool,
}

/// `stacc` and `istacc` move raw halves through the accumulators, so they are followed apart.
#[derive(Clone, Copy, Default)]
pub(crate) struct Accumulator {
    pub taint: Taint,
    /// Bits that are defined although `taint` has an origin.
    pub defined: u32,
}

/// A loop that runs on a count below zero. That is an error only if it never ends.
#[derive(Clone, Copy)]
pub(crate) struct WrappedLoop {
    pub count: LoopCount,
    /// Whether the count is moving away from zero.
    pub is_falling: bool,
    /// How many groups the context had issued at the latest pass.
    pub seen: u64,
}

impl ShadowThread {
    /// `given` are the registers that hold something in a context that has been started.
    pub fn new(tile: &Tile, layout: &Layout, context: Context, given: Registers) -> Self {
        let is_running = tile.state(context) == ContextState::Running;
        let unset = Registers::WRITABLE.without(if is_running { given } else { Registers::NONE });
        let own_memory = layout.own_memory(context);
        let registers = std::array::from_fn(|index| {
            let register = Register::from_index(index);
            let mut value = Shadow::constant(tile.register(context, register));
            if unset.contains(register) {
                (value.undefined, value.origin) = (u32::MAX, OriginId::register(context, register));
            }
            value
        });
        let mut thread = Self {
            registers,
            written_at: [0; 32],
            accumulators: [Taint::undefined(OriginId::ACCUMULATOR).into(); ACCUMULATORS],
            tas: Taint::undefined(OriginId::TAS).into(),
            weight_pointer: Shadow::default(),
            loads: OpenLoads::new(),
            time: Stamp::first(context),
            is_running,
            knows_itself: false,
            own_memory,
            saved: None,
            stride_overflows: [None; 3],
            wrapped_loop: None,
            packed: Default::default(),
            stack_top: layout.stack_top(context),
            frames: Vec::new(),
            high_water: HighWater::default(),
            borrows: Vec::new(),
            relations: Vec::new(),
            status: Shadow::default(),
            traps: Flags::empty(),
            open_traps: Flags::empty(),
            rounds_randomly: false,
            is_seeded: (csr::PRNG_0_0..csr::PRNG_SEED)
                .any(|index| tile.csr(context, index).is_some_and(|bits| bits != 0)),
        };
        if is_running {
            thread.adopt(tile, context, Register::WORKER_BASE);
            thread.adopt(tile, context, Register::STACK);
            thread.saved = Some(CALLEE_SAVED.map(|it| thread.registers[it.index()]));
            thread.start_at(tile, layout, context);
        }
        thread
    }

    /// Takes a register as the host or a launch has set it.
    pub fn adopt(&mut self, tile: &Tile, context: Context, register: Register) {
        let bits = tile.register(context, register);
        let is_own = matches!(register, Register::STACK | Register::WORKER_BASE)
            && bits >= self.own_memory.start
            && bits <= self.own_memory.end;
        let anchor = if is_own { Anchor::OWN } else { Anchor::NONE };
        self.registers[register.index()] = Shadow { anchor, ..Shadow::constant(bits) };
    }

    /// Begins at the instruction that the context is about to execute.
    pub fn start_at(&mut self, tile: &Tile, layout: &Layout, context: Context) {
        let budget = layout.stack_budget(tile.pc(context));
        self.frames.clear();
        self.frames.push(Frame { top: self.stack_top, budget, caller: None });
        self.status = Shadow::default();
        self.read_float_control(tile, context);
    }

    pub fn read_float_control(&mut self, tile: &Tile, context: Context) {
        const STOCHASTIC_ROUNDING: u32 = 1 << 19;
        let control = tile.csr(context, csr::FP_CTL).unwrap_or(0);
        self.traps = Flags::from_bits_truncate(control);
        self.rounds_randomly = control & STOCHASTIC_ROUNDING != 0;
    }

    /// A launch clears nothing, but `$TAS` is undefined after it.
    pub fn launch(&mut self, tile: &Tile, worker: Context, time: Stamp, vertex: &Shadow) {
        (self.is_running, self.time) = (true, time.handed_to(worker));
        (self.stride_overflows, self.wrapped_loop) = ([None; 3], None);
        self.tas = Taint::undefined(OriginId::TAS).into();
        for (accumulator, bits) in self.accumulators.iter_mut().zip(tile.accumulators(worker)) {
            accumulator.taint.carried =
                if bits == 0 { OriginId::NONE } else { OriginId::EARLIER_LAUNCH };
        }
        self.adopt(tile, worker, Register::WORKER_BASE);
        self.adopt(tile, worker, Register::VERTEX_BASE);
        let base = &mut self.registers[Register::VERTEX_BASE.index()];
        base.absorb(Taint { loads: 0, ..vertex.whole() }, u32::MAX);
        if vertex.anchor.region().is_some() {
            base.anchor = vertex.anchor;
        }
    }

    /// An access to some bytes of a word, at the present time.
    #[inline]
    pub fn stamp(&self, pc: u32, word: u32, bytes: u8) -> Stamp {
        let is_tied = self.knows_itself || self.own_memory.contains(&word);
        self.time.tied_to_its_worker(is_tied).access(pc, bytes)
    }

    /// How much of its stack is in use down to `address`, if that lies below its top.
    #[inline]
    pub fn depth_of(&self, address: u32) -> Option<u32> {
        (address < self.stack_top).then(|| self.stack_top - address)
    }

    /// The budgets that the instruction at `pc` exceeds by coming down to `address`, each with the
    /// bytes in use.
    pub fn broken_budgets(
        &self,
        layout: &Layout,
        pc: u32,
        address: u32,
    ) -> impl Iterator<Item = (usize, u32)> {
        self.frames.iter().enumerate().filter_map(move |(depth, frame)| {
            let (budget, used) = (frame.budget?, frame.top.saturating_sub(address));
            let (stated, is_innermost) =
                (&layout.stack_budgets[budget], depth + 1 == self.frames.len());
            let applies =
                stated.own_code.as_ref().is_none_or(|it| is_innermost && it.contains(&pc));
            (applies && used > stated.bytes).then_some((budget, used))
        })
    }

    /// The loads that each of the context's values depends on.
    pub fn dependencies(&mut self) -> impl Iterator<Item = &mut Loads> {
        let values = self.registers.iter_mut().chain([&mut self.tas, &mut self.weight_pointer]);
        let accumulators = self.accumulators.iter_mut().map(|it| &mut it.taint.loads);
        values.map(|value| &mut value.loads).chain(accumulators)
    }

    /// The count of the loop that the context is in, if it is below zero and will not come back.
    pub fn endless_count(&self, tile: &Tile, context: Context) -> Option<LoopCount> {
        /// A loop that has not come round for so many groups has been left.
        const LONGEST_PASS: u64 = 1024;
        let it = self.wrapped_loop.filter(|it| self.is_running && it.is_falling)?;
        (tile.issue_groups(context) - it.seen < LONGEST_PASS).then_some(it.count)
    }
}

impl From<Taint> for Accumulator {
    #[inline]
    fn from(taint: Taint) -> Self {
        Self { taint, defined: 0 }
    }
}
