//! What a tile holds before its first call.

use std::{
    cell::{Cell, RefCell},
    ops::{Deref, DerefMut},
};

use arrayvec::ArrayVec;
use ipusim_isa::{Arch, Operation, Register, Registers, csr, memory};
use ipusim_tile::{ACCUMULATORS, Background, Context, Tile, WEIGHTS};

use super::{Loaded, call::worker_return_address, pack::Packed, place::GAPS};
use crate::{EntryContext, noise::Noise};

/// A whole memory of leftovers, and the generator's state before and after them.
#[derive(Default)]
struct NoiseImage {
    from: Option<u64>,
    bytes: Vec<u8>,
    to: u64,
}

thread_local! {
    /// It costs more than all the rest of a small run, and a search uses one seed many times.
    static LATEST_IMAGE: Cell<NoiseImage> = Cell::default();
    /// One for each version that `diff` compares.
    static SPARE_TILES: RefCell<ArrayVec<Box<Tile>, 2>> = const { RefCell::new(ArrayVec::new_const()) };
}

/// A tile that goes back to a pool, since zeroing a new memory would be much of a small run.
#[derive(Clone)]
pub(super) struct StartTile(Option<Box<Tile>>);

impl StartTile {
    /// Its memory holds anything, until [`Loaded::fill_memory`].
    pub fn new(arch: Arch) -> Self {
        let mut spare = SPARE_TILES.with_borrow_mut(ArrayVec::pop);
        spare.iter_mut().for_each(|tile| tile.reset(arch));
        Self(spare.or_else(|| Some(Box::new(Tile::new(arch)))))
    }
}

impl Drop for StartTile {
    fn drop(&mut self) {
        _ = SPARE_TILES.try_with(|spare| self.0.take().map(|it| spare.borrow_mut().try_push(it)));
    }
}

impl Deref for StartTile {
    type Target = Tile;

    fn deref(&self) -> &Tile {
        self.0.as_ref().expect("only dropping takes it")
    }
}

impl DerefMut for StartTile {
    fn deref_mut(&mut self) -> &mut Tile {
        self.0.as_mut().expect("only dropping takes it")
    }
}

impl Loaded {
    pub(super) fn fill_memory(&mut self, vertices: &[Packed]) {
        match self.case.leftovers_seed {
            Some(seed) => self.leave_leftovers(&mut Noise(seed)),
            None => self.start.fill_memory(None),
        }
        let tile = &mut *self.start;
        if self.calls.is_empty()
            || self.calls.iter().any(|it| it.context != EntryContext::Supervisor)
        {
            let exit = Operation::Exitz.forms()[0].encode(&[Register::MZERO.index() as i64]);
            tile.write(worker_return_address(&self.linked), &exit.word.to_le_bytes());
        }
        for segment in self.linked.segments() {
            tile.write(segment.address(), segment.bytes());
        }
        for buffer in self.map.buffers.iter().filter(|buffer| buffer.initialised) {
            tile.write(buffer.range.start, buffer.data.bytes());
        }
        for vertex in vertices {
            tile.write(vertex.parts[0].start, &vertex.bytes);
        }
    }

    fn leave_leftovers(&mut self, noise: &mut Noise) {
        let tile = &mut *self.start;
        for context in Context::ALL {
            for register in Registers::WRITABLE.iter() {
                tile.set_register(context, register, noise.leftover());
            }
        }
        for worker in Context::WORKERS {
            tile.set_csr(worker, csr::TAS, noise.leftover());
            (0..ACCUMULATORS)
                .for_each(|number| tile.set_accumulator(worker, number, noise.leftover()));
        }
        (0..WEIGHTS).for_each(|index| tile.set_weight(index, noise.next()));
        let mut image = LATEST_IMAGE.take();
        if image.from != Some(noise.0) {
            image.from = Some(noise.0);
            noise.leftovers(memory::BYTES as usize, &mut image.bytes);
            image.to = noise.0;
        }
        tile.fill_memory(Some(Background { name: image.to, bytes: &image.bytes }));
        noise.0 = image.to;
        LATEST_IMAGE.set(image);
        // Again, so that two programs of different sizes find the same bytes in and around a buffer.
        let mut bytes = Vec::new();
        for (_, range) in self.map.regions() {
            let start = (range.start - GAPS[2]).max(memory::BASE);
            let end = (range.end + GAPS[2]).min(memory::END);
            noise.leftovers((end - start) as usize, &mut bytes);
            tile.write(start, &bytes);
        }
    }
}

/// Gives each worker of tile number `id` a generator state of its own.
pub(super) fn seed_generators(tile: &mut Tile, seed: u64, id: usize) {
    let mut noise = Noise(Noise(seed).next() ^ id as u64);
    for worker in Context::WORKERS {
        for index in [csr::PRNG_0_0, csr::PRNG_0_1, csr::PRNG_1_0, csr::PRNG_1_1] {
            tile.set_csr(worker, index, noise.next() as u32);
        }
    }
}
