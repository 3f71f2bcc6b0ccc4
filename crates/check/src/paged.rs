//! A table with an entry for each word of tile memory, which takes room only where it is used.

use ipusim_isa::memory::{BASE, BYTES};

pub(crate) const PAGE_WORDS: usize = 64;
pub(crate) const PAGE_BYTES: u32 = 4 * PAGE_WORDS as u32;

#[derive(Clone)]
pub(crate) struct Paged<T> {
    /// For each page, one more than its place in `pages`.
    directory: Box<[u16; (BYTES / PAGE_BYTES) as usize]>,
    /// Each with its first address.
    pages: Vec<(u32, Box<[T; PAGE_WORDS]>)>,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self { directory: Box::new([0; _]), pages: Vec::new() }
    }
}

impl<T: Copy + Default> Paged<T> {
    /// The entry for an address in memory.
    #[inline]
    pub fn entry(&mut self, address: u32) -> &mut T {
        self.entry_with(address, |_, _| {})
    }

    /// As [`entry`](Self::entry), with `fill` to prepare a new page, given its first address.
    #[inline]
    pub fn entry_with(&mut self, address: u32, fill: impl FnOnce(u32, &mut [T])) -> &mut T {
        let page = ((address - BASE) / PAGE_BYTES) as usize;
        if self.directory[page] == 0 {
            fill(address - address % PAGE_BYTES, self.add(page));
        }
        &mut self.pages[usize::from(self.directory[page]) - 1].1[address as usize / 4 % PAGE_WORDS]
    }

    #[cold]
    fn add(&mut self, page: usize) -> &mut [T] {
        self.directory[page] = self.pages.len() as u16 + 1;
        let start = BASE + page as u32 * PAGE_BYTES;
        &mut *self.pages.push_mut((start, Box::new([T::default(); PAGE_WORDS]))).1
    }

    /// The pages in use, each with its first address, in that order.
    pub fn pages(&self) -> impl Iterator<Item = (u32, &[T])> {
        let mut pages: Vec<_> = self.pages.iter().map(|(start, it)| (*start, &it[..])).collect();
        pages.sort_unstable_by_key(|&(start, _)| start);
        pages.into_iter()
    }

    /// The entries of the pages in use, in order of address.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.pages().flat_map(|(start, entries)| (start..).step_by(4).zip(entries))
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.directory) + self.pages.len() * size_of::<[T; PAGE_WORDS]>()
    }
}
