//! Loads and stores through three addresses that are packed into a register pair.

use ipusim_float::Word;
use ipusim_isa::{
    memory::ADDRESS_MASK,
    pace::{self, STORE, StrideField},
};

use super::load_store::{in_both_lanes, load_two};
use crate::{
    core::{AccessRequest, Completion, Core},
    operand::{Immediate, Reg},
};

#[inline(always)]
fn pack<W: Word>([first, second, third]: [W; 3]) -> [W; 2] {
    [first.zip(third, pace::pack_even), second.zip(third, pace::pack_odd)]
}

#[inline(always)]
pub fn tapack(cx: &mut impl Core, dst: Reg<2>, first: Reg, second: Reg, third: Reg) -> Completion {
    cx.write(dst, pack([cx.word(first), cx.word(second), cx.word(third)]))
}

/// The addresses of one instruction, each advancing as it is used.
struct Pace<W> {
    register: Reg<2>,
    addresses: [W; 3],
    strides: W,
    select: u32,
    /// How many accesses have been made.
    taken: usize,
}

impl<W: Word> Pace<W> {
    #[inline(always)]
    fn new(cx: &impl Core<Word = W>, register: Reg<2>, strides: Reg, select: Immediate) -> Self {
        let [even, odd] = cx.read(register);
        let addresses = [
            even.map(|even| even & ADDRESS_MASK),
            odd.map(|odd| odd & ADDRESS_MASK),
            even.zip(odd, pace::third_address),
        ];
        Self { register, addresses, strides: cx.word(strides), select: select.0, taken: 0 }
    }

    #[inline(always)]
    fn take(&mut self, which: usize, bytes: u32) -> AccessRequest<W> {
        let stride = match StrideField::selected(self.select, self.taken) {
            None => W::splat(1),
            Some(field) => self.strides.map(|strides| field.of(strides) as u32),
        };
        self.taken += 1;
        let address = self.addresses[which];
        self.addresses[which] = address.plus(stride.map(|stride| stride.wrapping_mul(bytes)));
        AccessRequest::new(address, bytes)
    }

    #[inline(always)]
    fn finish(self, cx: &mut impl Core<Word = W>) -> Completion {
        cx.write(self.register, pack(self.addresses))
    }
}

macro_rules! dual_loads {
    ($($name:ident: $bytes:literal into $width:literal, $extend:expr;)+) => {$(
        #[inline(always)]
        pub fn $name(
            cx: &mut impl Core,
            first: Reg<2>,
            second: Reg<$width>,
            addresses: Reg<2>,
            strides: Reg,
            select: Immediate,
        ) -> Completion {
            let mut pace = Pace::new(cx, addresses, strides, select);
            let first_load = pace.take(0, 8).for_register(first);
            let second_load = pace.take(1, $bytes).for_register(second);
            let loaded = load_two::<_, 2, $width>(cx, first_load, second_load)?;
            cx.write(first, loaded.0)?;
            cx.write(second, words!($width, |word| loaded.1[word].map($extend)))?;
            pace.finish(cx)
        }
    )+};
}

dual_loads! {
    ld2x64pace: 8 into 2, |word| word;
    ld64a32pace: 4 into 1, |word| word;
    ld64b16pace: 2 into 1, in_both_lanes;
}

#[inline(always)]
pub fn st64pace(
    cx: &mut impl Core,
    x: Reg<2>,
    addresses: Reg<2>,
    strides: Reg,
    select: Immediate,
) -> Completion {
    let mut pace = Pace::new(cx, addresses, strides, select);
    cx.store(pace.take(STORE, 8).address, cx.read(x))?;
    pace.finish(cx)
}

#[inline(always)]
pub fn ldst64pace(
    cx: &mut impl Core,
    dst: Reg<2>,
    x: Reg<2>,
    addresses: Reg<2>,
    strides: Reg,
    select: Immediate,
) -> Completion {
    let mut pace = Pace::new(cx, addresses, strides, select);
    let (load, store) = (pace.take(0, 8).for_register(dst), pace.take(STORE, 8));
    // The store goes ahead even if the load faults.
    let loaded = cx.load(load);
    cx.store(store.address, cx.read(x))?;
    cx.write(dst, loaded?)?;
    cx.require_apart(load.address, store.address)?;
    pace.finish(cx)
}

#[inline(always)]
pub fn ld2xst64pace(
    cx: &mut impl Core,
    dst: Reg<4>,
    x: Reg<2>,
    addresses: Reg<2>,
    strides: Reg,
    select: Immediate,
) -> Completion {
    let mut pace = Pace::new(cx, addresses, strides, select);
    let first = pace.take(0, 8).for_register(dst);
    let second = AccessRequest { interleaved: true, ..pace.take(1, 8).for_register(dst) };
    let store = pace.take(STORE, 8);
    let loaded = (cx.load::<2>(first), cx.load::<2>(second));
    cx.store(store.address, cx.read(x))?;
    let (low, high) = (loaded.0?, loaded.1?);
    cx.require_apart(first.address, second.address)?;
    cx.require_apart(first.address, store.address)?;
    cx.require_apart(second.address, store.address)?;
    cx.write(dst, [low[0], low[1], high[0], high[1]])?;
    pace.finish(cx)
}
