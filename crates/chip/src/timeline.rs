//! A register's value over time.

#[derive(Clone, Copy)]
pub(crate) struct Change {
    /// Of the chip's clock. The value holds from then on.
    pub time: u64,
    pub value: u32,
    /// The instruction that wrote it, and whether that was the partner's.
    pub pc: u32,
    pub by_partner: bool,
}

/// In order of time, and never empty.
pub(crate) struct Timeline {
    pub changes: Vec<Change>,
    /// Where the latest look-up ended. The next is seldom far from it.
    cursor: usize,
}

impl Timeline {
    pub fn new(value: u32) -> Self {
        Self { changes: vec![Change { time: 0, value, pc: 0, by_partner: false }], cursor: 0 }
    }

    /// Of two writes in one cycle, the partner's holds.
    pub fn write(&mut self, change: Change) {
        let is_later = |it: &&Change| (it.time, it.by_partner) > (change.time, change.by_partner);
        let later = self.changes.iter().rev().take_while(is_later).count();
        self.changes.insert(self.changes.len() - later, change);
    }

    #[inline]
    pub fn at(&mut self, time: u64) -> Change {
        while self.cursor > 0 && self.changes[self.cursor].time > time {
            self.cursor -= 1;
        }
        while self.changes.get(self.cursor + 1).is_some_and(|next| next.time <= time) {
            self.cursor += 1;
        }
        self.changes[self.cursor]
    }

    /// When the value next changes after the latest look-up.
    pub fn next_change(&self) -> u64 {
        self.changes.get(self.cursor + 1).map_or(u64::MAX, |next| next.time)
    }

    pub fn last(&self) -> Change {
        self.changes[self.changes.len() - 1]
    }

    pub fn forget_before(&mut self, time: u64) {
        self.at(time);
        self.changes.drain(..std::mem::take(&mut self.cursor));
    }
}
