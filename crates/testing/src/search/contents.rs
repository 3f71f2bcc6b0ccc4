//! Makes up contents for a buffer, within what its `random` allows.
//!
//! Uniform bits alone would hide most faults: nearly every sum would saturate and every maximum
//! would be huge. So each array is drawn in one of several styles, and single elements are planted.

use fastrand::Rng;
use ipusim_array::Number;
use ipusim_run::{Array, Buffer, DType, Random, randomness};

use super::patterns::BitPatterns;

/// Longer arrays repeat after this many elements. It is prime, so no stride sees the repetition.
const PERIOD: usize = 4099;
/// Beside a reference, made-up f32 values stay within this many binades of the largest. Products of
/// smaller ones are denormal, which a tile flushes to zero and numpy does not.
const MODELLED_BINADES: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Contents {
    Own,
    /// The allowed value that is nearest to this one.
    Constant(Number),
    Drawn {
        style: Style,
        seed: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    /// As the case draws them or, if it does not, of about the size of its largest element.
    Usual,
    /// Each bit pattern that is allowed is as likely as any other.
    AnyBits,
    Negative,
    /// About some other size, from denormal to huge.
    Scaled,
    Edges,
    /// Powers of two, other numbers with few digits, and their neighbours: thresholds and ties.
    Round,
    /// The case's own elements, in other places.
    Resampled,
    Positive,
    /// Rare edge values, which leave most rows of a reduction ordinary.
    Sprinkled,
    /// One or two values.
    Equal,
    /// Stretches of one value.
    Runs,
    Sorted,
}

impl Style {
    pub(super) const ALL: [Self; 12] = {
        use Style::*;
        [
            Usual, AnyBits, Negative, Scaled, Edges, Round, Resampled, Positive, Sprinkled, Equal,
            Runs, Sorted,
        ]
    };

    pub(super) fn any(rng: &mut Rng) -> Self {
        Self::ALL[rng.usize(..Self::ALL.len() + 2).saturating_sub(2)]
    }
}

impl Contents {
    pub fn reseed(&mut self, rng: &mut Rng) {
        if let Contents::Drawn { seed, .. } = self {
            *seed = rng.u64(..);
        }
    }

    pub fn describe(&self, name: &str, data: &Array) -> Option<String> {
        match self {
            Contents::Own => None,
            Contents::Constant(_) => {
                let most = data.bits().nth(data.len() / 2)?;
                Some(format!("{name} filled with {}", data.dtype().show(most)))
            }
            Contents::Drawn { .. } => Some(format!("other contents in {name}")),
        }
    }
}

/// A change to one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Edit {
    pub buffer: usize,
    /// Modulo the length, so -1 is the last whatever the size.
    pub index: i64,
    pub change: Change,
}

/// Distances are counted in representable values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    /// To this far from a number. In an array of floats, an integer is taken as bits.
    Near(Number, i64),
    /// To one of the edge values.
    Edge(u32),
    By(i64),
}

impl Edit {
    fn position(&self, length: usize) -> Option<usize> {
        Some(self.index.checked_rem_euclid(length as i64)? as usize)
    }

    pub fn describe(&self, Buffer { name, data, .. }: &Buffer) -> Option<String> {
        let at = self.position(data.len())?;
        Some(format!("`{name}[{at}]` = {}", data.dtype().show(data.bits().nth(at)?)))
    }
}

/// What a buffer may hold.
pub(crate) struct Values<'a> {
    like: &'a Array,
    number: BitPatterns,
    random: Option<Random>,
    /// The ranks of the least and the greatest.
    ends: [i128; 2],
    is_finite: bool,
    /// The least magnitude that is made up, zero aside.
    least: u64,
}

impl<'a> Values<'a> {
    pub fn new(buffer: &'a Buffer, is_finite: bool, has_model: bool) -> Self {
        let (like, random) = (&buffer.data, randomness(buffer));
        let number = BitPatterns::new(like.dtype());
        let bounds = random.and_then(|it| it.bounds);
        let is_finite = is_finite || bounds.is_some();
        let ends = match bounds.or(is_finite.then(|| ipusim_run::extremes(like.dtype()))) {
            Some(ends) => ends,
            None if like.dtype().is_float() => [number.all(), number.sign - 1],
            None => ipusim_run::extremes(like.dtype()),
        };
        let largest = number.magnitude(ends[0]).max(number.magnitude(ends[1]));
        let is_modelled = has_model && bounds.is_some() && like.dtype() == DType::F32;
        let least = if is_modelled {
            largest.min(number.one()).saturating_sub(MODELLED_BINADES << 23)
        } else {
            0
        };
        Self { like, number, random, ends: ends.map(|it| number.rank(it)), is_finite, least }
    }

    pub fn draw(&self, style: Style, seed: u64) -> Array {
        self.make(&Contents::Drawn { style, seed }, &[])
    }

    pub(super) fn make(&self, contents: &Contents, edits: &[&Edit]) -> Array {
        let (dtype, length) = (self.like.dtype(), self.like.len());
        let period = match *contents {
            Contents::Own => self.like.clone(),
            Contents::Constant(value) => {
                Array::from_bits(dtype, [self.nearest(self.rank_of(value))])
            }
            Contents::Drawn { style, seed } => Array::from_bits(
                dtype,
                self.elements(style, length.min(PERIOD), &mut Rng::with_seed(seed)),
            ),
        };
        let mut bytes = period.bytes().repeat(length.div_ceil(period.len().max(1)));
        bytes.truncate(self.like.bytes().len());
        for edit in edits {
            let Some(at) = edit.position(length) else { continue };
            let element = &mut bytes[at * dtype.size()..][..dtype.size()];
            let rank = match edit.change {
                Change::Near(value, distance) => self.rank_of(value) + i128::from(distance),
                Change::By(distance) => {
                    self.number.rank(ipusim_array::little_endian(element)) + i128::from(distance)
                }
                Change::Edge(which) => {
                    let edges = self.edges();
                    self.number.rank(edges[which as usize % edges.len()])
                }
            };
            element.copy_from_slice(&self.nearest(rank).to_le_bytes()[..dtype.size()]);
        }
        ipusim_array::with_bytes(self.like, &bytes)
    }

    fn rank_of(&self, value: Number) -> i128 {
        let dtype = self.like.dtype();
        match value {
            Number::Integer(bits) => self.number.rank(bits as u64 & self.number.all()),
            Number::Float(value) if !dtype.is_float() => value as i64 as i128,
            Number::Float(float) => {
                let extreme = ipusim_run::extremes(dtype)[usize::from(float > 0.0)];
                let bits = value.encode(dtype).ok().filter(|&it| dtype.to_f64(it).is_finite());
                self.number.rank(bits.unwrap_or(extreme))
            }
        }
    }

    fn allows(&self, bits: u64) -> bool {
        let magnitude = self.number.magnitude(bits);
        (self.ends[0]..=self.ends[1]).contains(&self.number.rank(bits))
            && (magnitude == 0 || magnitude >= self.least)
            && !(self.is_finite && self.number.is_quarter_nan(bits))
    }

    /// The bits of the allowed element of this rank, or of one near it.
    fn nearest(&self, rank: i128) -> u64 {
        let at = |rank: i128| self.number.of_rank(rank.clamp(self.ends[0], self.ends[1]));
        Some(at(rank)).filter(|&it| self.allows(it)).unwrap_or_else(|| at(0))
    }

    /// The type's edge values that are allowed, and those of the range, which count double.
    fn edges(&self) -> Vec<u64> {
        let [low, high] = self.ends;
        let mut edges = self.number.edges();
        edges.retain(|&it| self.allows(it));
        let ends = [low, low + 1, low, high, high - 1, high, 0].map(|it| self.nearest(it));
        edges.extend(ends.repeat(edges.len() / ends.len() / 2 + 1));
        edges
    }

    fn usual(&self, count: usize, rng: &mut Rng) -> Vec<u64> {
        let (dtype, number) = (self.like.dtype(), self.number);
        if let Some(random) = self.random {
            let drawn = random.draw(&Array::zeros(dtype, count), rng.u64(..), "");
            return drawn
                .bits()
                .map(|it| if self.allows(it) { it } else { self.nearest(0) })
                .collect();
        }
        let own = self.like.bits().take(PERIOD).filter(|&it| dtype.to_f64(it).is_finite());
        let largest = own.map(|it| number.magnitude(it)).max().filter(|&it| it > 0);
        let bound = largest.unwrap_or(number.one() * if dtype.is_float() { 1 } else { 100 });
        (0..count).map(|_| number.signed(number.below(bound, rng), rng.bool())).collect()
    }

    fn elements(&self, style: Style, count: usize, rng: &mut Rng) -> Vec<u64> {
        let (number, edges, mut elements) = (self.number, self.edges(), self.usual(count, rng));
        let edge = |rng: &mut Rng| edges[rng.usize(..edges.len())];
        let any = |rng: &mut Rng| number.of_rank(rng.i128(self.ends[0]..=self.ends[1]));
        let own: Vec<u64> = match style {
            Style::Resampled if self.random.is_none() => self.like.bits().collect(),
            _ => elements[..count.min(rng.usize(2..8))].to_vec(),
        };
        let either = |usual: u64, rng: &mut Rng| if rng.u8(..3) > 0 { edge(rng) } else { usual };
        let mut pair = [0; 2].map(|_| either(own.first().copied().unwrap_or(0), rng));
        let (odds, is_mixed) = (1 << rng.u32(2..10), rng.u8(..3) == 0);
        let scale = number.magnitude(any(rng))
            >> if number.exponent.is_some() { 0 } else { rng.u32(..number.sign.ilog2()) };
        for it in &mut elements {
            let signed = |is_negative| {
                self.nearest(number.rank(number.signed(number.magnitude(*it), is_negative)))
            };
            let made = match style {
                Style::Usual | Style::Sorted => *it,
                Style::AnyBits => any(rng),
                Style::Negative => signed(true),
                Style::Positive => signed(false),
                Style::Scaled => number.signed(number.below(scale, rng), rng.bool()),
                Style::Edges => edge(rng),
                Style::Round => {
                    (0..4).map(|_| number.round(rng)).find(|&it| self.allows(it)).unwrap_or(*it)
                }
                Style::Resampled => own[rng.usize(..own.len())],
                Style::Sprinkled if rng.u32(..odds) == 0 => edge(rng),
                Style::Sprinkled => *it,
                Style::Equal => pair[usize::from(is_mixed && rng.bool())],
                Style::Runs => {
                    if rng.u32(..odds) == 0 {
                        pair[0] = either(*it, rng);
                    }
                    pair[0]
                }
            };
            let mirrored = number.signed(number.magnitude(made), self.ends[1] < 0);
            *it = [made, mirrored].into_iter().find(|&it| self.allows(it)).unwrap_or(*it);
        }
        if style == Style::Sorted {
            let sign = if rng.bool() { 1 } else { -1 };
            elements.sort_by_key(|&it| sign * number.rank(it));
        }
        elements
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(values: &Values) -> Vec<u64> {
        let arrays: Vec<_> =
            Style::ALL.iter().zip(0..).map(|(&it, seed)| values.draw(it, seed)).collect();
        arrays.iter().flat_map(Array::bits).collect()
    }

    fn zeros(dtype: DType) -> Buffer {
        Buffer::new("x", Array::zeros(dtype, 600))
    }

    #[test]
    fn the_edges_of_each_kind_of_type_come_up() {
        for (dtype, edges) in [
            (DType::F16, &[0x8000, 0x0001, 0x03ff, 0x7bff, 0xfc00, 0x7e00, 0x7c01, 0x6000][..]),
            (DType::F32, &[0x8000_0000, 0x0080_0000, 0x7f7f_ffff, 0x7f80_0000]),
            (DType::F143, &[0x80, 0x7f, 0x01]),
            (DType::I32, &[0, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 0xffff]),
            (DType::U64, &[0, u64::MAX]),
        ] {
            let bits = drawn(&Values::new(&zeros(dtype), false, false));
            assert!(edges.iter().all(|edge| bits.contains(edge)), "{dtype}");
        }
    }

    #[test]
    fn finite_means_finite_in_every_type() {
        for &dtype in DType::ALL {
            let bits = drawn(&Values::new(&zeros(dtype), true, false));
            assert!(bits.iter().all(|&it| dtype.to_f64(it).is_finite()), "{dtype}");
        }
    }

    #[test]
    fn both_ends_of_a_range_come_up_and_nothing_beyond_them() {
        for &dtype in DType::ALL {
            for [min, max] in [[-3.0, 6.0], [2.0, 12.0], [-12.0, -1.0], [4.0, 4.0]] {
                let Ok(ends) = Array::from_values(dtype, [min, max]) else { continue };
                let (buffer, ends) = (zeros(dtype), Vec::from_iter(ends.bits()));
                let mut values = Values::new(&buffer, true, false);
                values.random = Some(Random { bounds: Some([ends[0], ends[1]]), normal: None });
                values.ends = [0, 1].map(|it| values.number.rank(ends[it]));
                let changes =
                    [Change::By(1 << 40), Change::By(-1), Change::Near(Number::Integer(-7), 1)];
                let edits =
                    [0, 1, 2].map(|it| Edit { buffer: 0, index: it as i64, change: changes[it] });
                let edited =
                    values.make(&Contents::Constant(Number::Float(f64::MIN)), &edits.each_ref());
                let all = [drawn(&values), edited.bits().collect()].concat();
                assert!(all.iter().all(|&it| (min..=max).contains(&dtype.to_f64(it))), "{dtype}");
                assert!(ends.iter().all(|it| all.contains(it)), "{dtype}");
            }
        }
    }
}
