//! The barrier that all tiles share.

use std::collections::VecDeque;

/// Cycles from the last tile's arrival to the first tile's release. Whole phases on a C600 leave 49
/// to 114 cycles unexplained, of which up to 58 are skew, and this centres the model on them.
const COST: u64 = 52;

/// A time that holds for the barriers up to a number. `sans` arrives at many at once.
#[derive(Clone, Copy)]
struct Through {
    number: u64,
    time: u64,
}

/// Barriers are numbered from 1, and times are the chip's.
pub(crate) struct Barriers {
    /// For each tile, how many it has reached.
    reached: Vec<u64>,
    /// For each tile, its arrivals at those that have not passed.
    arrivals: Vec<VecDeque<Through>>,
    /// How many tiles have none.
    absent: usize,
    releases: Vec<Through>,
}

impl Barriers {
    pub fn new(tiles: usize) -> Self {
        let (reached, arrivals) = (vec![0; tiles], vec![VecDeque::new(); tiles]);
        Self { reached, arrivals, absent: tiles, releases: vec![Through { number: 0, time: 0 }] }
    }

    pub fn reached(&self, tile: usize) -> u64 {
        self.reached[tile]
    }

    pub fn arrive(&mut self, tile: usize, count: u64, time: u64) {
        self.reached[tile] += count;
        self.absent -= usize::from(self.arrivals[tile].is_empty());
        self.arrivals[tile].push_back(Through { number: self.reached[tile], time });
        while self.absent == 0 {
            let next = || self.arrivals.iter().map(|queue| queue[0]);
            let number = next().fold(u64::MAX, |least, it| least.min(it.number));
            let last = next().fold(0, |last, it| last.max(it.time));
            self.releases.push(Through { number, time: last + COST });
            for queue in &mut self.arrivals {
                queue.pop_front_if(|it| it.number == number);
                self.absent += usize::from(queue.is_empty());
            }
        }
    }

    /// When a barrier releases a tile that has no skew, if it has passed.
    pub fn release(&self, number: u64) -> Option<u64> {
        self.releases.get(self.releases.partition_point(|it| it.number < number)).map(|it| it.time)
    }
}
