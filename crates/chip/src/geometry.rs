//! Where tiles sit, and how long a word takes between two of them. Ids are physical.

use ipusim_tile::SendControl;

pub const TILES: u16 = 1472;
const ROWS: u16 = 23;

/// Bounds on [`latency`].
pub(crate) const SHORTEST: u64 = 24;
pub(crate) const LONGEST: u64 = 129;

/// The id of the tile that Poplar numbers `logical`. Its numbers run up one strip of pairs and down
/// the next.
pub fn physical(logical: u16) -> u16 {
    let (strip, step) = (logical / 2 / ROWS, logical / 2 % ROWS);
    let row = if strip % 2 == 1 { ROWS - 1 - step } else { step };
    64 * row + 4 * (strip / 2) + strip % 2 + 2 * (logical % 2)
}

/// The inverse of [`physical`].
pub fn logical(id: u16) -> u16 {
    let (strip, row) = (2 * (id >> 2 & 15) + id % 2, id >> 6);
    let step = if strip % 2 == 1 { ROWS - 1 - row } else { row };
    2 * (strip * ROWS + step) + (id >> 1 & 1)
}

/// The tile whose bus and mux a 64-bit transfer borrows.
pub fn partner(id: u16) -> u16 {
    id ^ 2
}

fn row(id: u16) -> u64 {
    (id >> 6).into()
}

fn column(id: u16) -> u64 {
    (id >> 2 & 15).into()
}

/// Columns 8 to 15 lie across the spine, and run back the other way.
fn is_far_side(id: u16) -> bool {
    column(id) >= 8
}

fn along_spine(id: u16) -> u64 {
    if is_far_side(id) { 15 - column(id) } else { column(id) }
}

fn is_east_in_column(id: u16) -> bool {
    is_far_side(id) != (id % 2 == 1)
}

/// Where the tile's bus starts, in cycles from the west end.
fn drive(id: u16) -> u64 {
    6 * (along_spine(id) + u64::from(is_east_in_column(id)))
}

/// Where its mux sits.
fn tap(id: u16) -> u64 {
    let inward = u64::from(id >> 1 & 1);
    6 * along_spine(id) + if is_east_in_column(id) { 5 - inward } else { 1 + inward }
}

/// How far the tile's clock is behind the chip's. A barrier releases all at the same cycle of their
/// own clocks.
pub fn skew(id: u16) -> u64 {
    row(id) + column(id) + 4 * along_spine(id)
}

/// Cycles of the chip from the one that sends a word to the one that stores it.
pub fn latency(from: u16, to: u16) -> u64 {
    let crosses = is_far_side(from) != is_far_side(to);
    let crossing = if crosses { 15 - 2 * (column(from) % 8) } else { 0 };
    23 + row(from) + row(to) + tap(to).abs_diff(drive(from)) + crossing
}

/// How long before it stores a word the tile's mux must name the sender.
pub fn lead(id: u16) -> u64 {
    52 + 2 * row(id)
}

/// The bit of a send's control that reaches `to`.
pub fn direction(from: u16, to: u16) -> u8 {
    if tap(to) > drive(from) { SendControl::EAST } else { SendControl::WEST }
}

/// Whether words that travel in `direction` pass this tile before its partner.
pub(crate) fn is_passed_first(id: u16, direction: u8) -> bool {
    (tap(id) < tap(partner(id))) == (direction == SendControl::EAST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logical_numbers_and_ids_map_both_ways() {
        assert_eq!([0, 1, 2, 46, 100].map(physical), [0, 2, 64, 1409, 260]);
        assert!((0..TILES).all(|it| physical(it) < TILES && logical(physical(it)) == it));
    }

    #[test]
    fn the_bounds_on_latency_are_tight() {
        let all = || (0..TILES).flat_map(|from| (0..TILES).map(move |to| latency(from, to)));
        assert_eq!((all().min(), all().max()), (Some(SHORTEST), Some(LONGEST)));
    }
}
