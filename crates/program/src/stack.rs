//! How much stack a call needs, from the compiler's records and the call graph.
//!
//! A record in a `.stack_sizes` section is a function's address and then, in ULEB128, the bytes of
//! its frame. A `.func_ptrs_def` section lists a function and then those that it may call through
//! pointers. The graph's nodes are sections, which for compiled code are single functions.

use ipusim_isa::Mode;

use crate::{Program, Section};

impl Section {
    pub const STACK_SIZES: &str = ".stack_sizes";
    pub(crate) const INDIRECT_CALLS: &str = ".func_ptrs_def";
    /// Set in a record whose size includes all that the function calls.
    pub const WHOLE_USAGE: u32 = 1 << 31;
}

/// What the records say of one section's code for one kind of context.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StackUse {
    frames: u32,
    whole: u32,
}

impl StackUse {
    /// `size` is what follows the address in a record.
    pub fn add(&mut self, size: &[u8]) {
        let size =
            gimli::leb128::read::unsigned(&mut gimli::EndianSlice::new(size, gimli::LittleEndian));
        match size.ok().and_then(|size| u32::try_from(size).ok()).unwrap_or(0) {
            size @ Section::WHOLE_USAGE.. => {
                self.whole = self.whole.max(size - Section::WHOLE_USAGE)
            }
            size => self.frames = self.frames.saturating_add(size),
        }
    }
}

impl Program {
    /// The most bytes that code for `mode` takes of its stack, starting from any of these segments.
    /// Recursion is counted once, and code with no record takes nothing.
    pub fn stack_needed(&self, entries: &[usize], mode: Mode) -> u32 {
        let mut needs: Vec<Option<u32>> = vec![None; self.segments.len()];
        let mut pending: Vec<(usize, bool)> = entries.iter().map(|&it| (it, false)).collect();
        while let Some((index, has_callees)) = pending.pop() {
            let segment = &self.segments[index];
            let callees = segment.references.iter().chain(&segment.indirect_calls);
            if has_callees {
                let StackUse { frames, whole } = segment.stack[mode as usize];
                let deepest = callees.filter_map(|&callee| needs[callee]).max().unwrap_or(0);
                needs[index] = Some(whole.max(frames.saturating_add(deepest)));
            } else if needs[index].is_none() {
                needs[index] = Some(0);
                pending.push((index, true));
                pending.extend(callees.map(|&callee| (callee, false)));
            }
        }
        entries.iter().filter_map(|&entry| needs[entry]).max().unwrap_or(0)
    }
}
