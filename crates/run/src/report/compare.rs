//! Compares an array with what was expected of it.

use std::fmt;

use ipusim_array::Number;
use serde::Serialize;

use crate::{Array, DType, Location, Tolerance};

/// How many differing elements a mismatch keeps.
const KEPT: usize = 5;

/// An array that is not as expected. It displays as a count and a table of the first differences.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The name of the expectation.
    pub name: String,
    /// Which tile, in a run of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<usize>,
    /// The type that the elements were compared as.
    #[serde(serialize_with = "super::as_text")]
    pub dtype: DType,
    /// How many elements are outside the tolerance.
    pub differing: usize,
    /// How many were compared.
    pub total: usize,
    /// The largest distance among the differing elements that have one.
    pub max_ulp: Option<u64>,
    /// The first few of them.
    pub first: Vec<Difference>,
    /// The last store to the first of them, if there was one. In a run of several tiles, this and
    /// the notes are worked out for the first tile that has a mismatch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_by: Option<Location>,
    /// How it came about: who stored what, any pattern, and any saturation or NaN on the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// How near an expectation that was met came to its tolerance.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToleranceUse {
    /// The name of the expectation.
    pub name: String,
    /// The largest distance of an element, in representable values.
    pub max_ulp: u64,
    /// The largest share of its tolerance that an element took, from 0 to 1.
    pub used: f64,
}

impl ToleranceUse {
    /// `None` if there is no tolerance.
    pub(super) fn of(
        name: &str,
        expected: &Array,
        actual: &[u8],
        tolerance: Tolerance,
    ) -> Option<Self> {
        (tolerance != Tolerance::default()).then_some(())?;
        let (dtype, mut most) =
            (expected.dtype(), Self { name: name.into(), max_ulp: 0, used: 0.0 });
        for (_, expected, actual) in unequal(expected, actual) {
            let Some(ulp @ 1..) = ulp_distance(dtype, expected, actual) else { continue };
            let (error, allowed) = tolerance.error_and_allowed(dtype, expected, actual, ulp);
            let used = (error / allowed).min(ulp as f64 / tolerance.ulp.unwrap_or(0) as f64);
            (most.max_ulp, most.used) = (most.max_ulp.max(ulp), most.used.max(used));
        }
        Some(most)
    }
}

/// The position, the expected bits and the actual bits of each element where those differ.
fn unequal(expected: &Array, actual: &[u8]) -> impl Iterator<Item = (usize, u64, u64)> {
    let actual = actual.chunks_exact(expected.dtype().size()).map(ipusim_array::little_endian);
    let pairs = expected.bits().zip(actual).enumerate();
    pairs.filter(|(_, (one, other))| one != other).map(|(at, (one, other))| (at, one, other))
}

/// As [`unequal`], without those that are within the tolerance.
pub(super) fn wrong(
    expected: &Array,
    actual: &[u8],
    tolerance: Tolerance,
) -> impl Iterator<Item = (usize, u64, u64)> {
    let dtype = expected.dtype();
    unequal(expected, actual).filter(move |&(_, one, other)| !tolerance.allows(dtype, one, other))
}

/// One element that is not as expected.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Its position along each axis of the expected array.
    pub index: Vec<usize>,
    /// The bit pattern that was expected.
    pub expected_bits: u64,
    /// The bit pattern that was found.
    pub actual_bits: u64,
    /// The distance in representable values, if both are finite.
    pub ulp: Option<u64>,
}

/// Compares `expected` with as many elements at the start of `actual`, read as the same type.
pub fn compare(
    name: &str,
    expected: &Array,
    actual: &[u8],
    tolerance: Tolerance,
) -> Option<Mismatch> {
    if actual.starts_with(expected.bytes()) {
        return None;
    }
    let (dtype, total) = (expected.dtype(), expected.len());
    let mut mismatch = Mismatch {
        name: name.into(),
        tile: None,
        dtype,
        differing: 0,
        total,
        max_ulp: None,
        first: Vec::new(),
        stored_by: None,
        notes: Vec::new(),
    };
    for (position, expected_bits, actual_bits) in wrong(expected, actual, tolerance) {
        let ulp = ulp_distance(dtype, expected_bits, actual_bits);
        mismatch.differing += 1;
        mismatch.max_ulp = mismatch.max_ulp.max(ulp);
        if mismatch.first.len() < KEPT {
            let index = unravel(position, expected.shape());
            mismatch.first.push(Difference { index, expected_bits, actual_bits, ulp });
        }
    }
    (mismatch.differing > 0).then_some(mismatch)
}

/// How many representable values apart two elements are, if both are finite. The zeros are equal.
pub fn ulp_distance(dtype: DType, a: u64, b: u64) -> Option<u64> {
    let rank = |bits: u64| match Number::decode(dtype, bits) {
        Number::Integer(value) => Some(value),
        Number::Float(value) => {
            let magnitude = i128::from(bits & ((1 << (8 * dtype.size() - 1)) - 1));
            value.is_finite().then_some(if value < 0.0 { -magnitude } else { magnitude })
        }
    };
    Some(rank(a)?.abs_diff(rank(b)?) as u64)
}

impl Tolerance {
    fn allows(self, dtype: DType, expected_bits: u64, actual_bits: u64) -> bool {
        if self == Self::default() {
            return false;
        }
        let (expected, actual) = (dtype.to_f64(expected_bits), dtype.to_f64(actual_bits));
        let Some(ulp) = ulp_distance(dtype, expected_bits, actual_bits) else {
            return expected.is_nan() && actual.is_nan();
        };
        let (error, allowed) = self.error_and_allowed(dtype, expected_bits, actual_bits, ulp);
        self.ulp.is_some_and(|most| ulp <= most) || error <= allowed
    }

    /// The difference of two finite elements, and how much of one `atol` and `rtol` allow.
    fn error_and_allowed(self, dtype: DType, expected: u64, actual: u64, ulp: u64) -> (f64, f64) {
        let (expected, actual) = (dtype.to_f64(expected), dtype.to_f64(actual));
        let error = if dtype.is_float() { (actual - expected).abs() } else { ulp as f64 };
        (error, self.atol.unwrap_or(0.0) + self.rtol.unwrap_or(0.0) * expected.abs())
    }
}

fn unravel(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (digit, axis) in index.iter_mut().zip(shape).rev() {
        (position, *digit) = (position / axis, position % axis);
    }
    index
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        mismatch_table(self, "expected", "actual").fmt(f)
    }
}

/// A mismatch as text, with these headings over its two sides.
pub fn mismatch_table(mismatch: &Mismatch, expected: &str, actual: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let Mismatch { name, dtype, differing, total, .. } = mismatch;
        if let Some(tile) = mismatch.tile {
            write!(f, "tile {tile}: ")?;
        }
        write!(f, "`{name}`: {differing} of {total} {dtype} elements differ")?;
        if let Some(ulp) = mismatch.max_ulp {
            write!(f, ", by at most {ulp}{}", if dtype.is_float() { " ulp" } else { "" })?;
        }
        let element = |bits| {
            format!("{} ({bits:#0digits$x})", dtype.show(bits), digits = 2 + 2 * dtype.size())
        };
        let mut rows = vec![["index", expected, actual, "ulp"].map(String::from)];
        rows.extend(mismatch.first.iter().map(|it| {
            let ulp = it.ulp.map_or("-".into(), |ulp| ulp.to_string());
            [format!("{:?}", it.index), element(it.expected_bits), element(it.actual_bits), ulp]
        }));
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        for [index, expected, actual, ulp] in &rows {
            write!(f, "\n  {index:a$}  {expected:>b$}  {actual:>c$}  {ulp:>d$}")?;
        }
        mismatch.notes.iter().try_for_each(|note| write!(f, "\n  = {note}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differing(expected: u16, actual: u16, tolerance: Tolerance) -> bool {
        let expected = Array::from_bits(DType::F16, [expected.into()]);
        compare("x", &expected, &actual.to_le_bytes(), tolerance).is_some()
    }

    #[test]
    fn without_a_tolerance_every_bit_counts() {
        assert!(differing(0x0000, 0x8000, Tolerance::default()));
        assert!(differing(0x7e00, 0x7ece, Tolerance::default()));
        assert!(!differing(0x7e00, 0x7e00, Tolerance::default()));
    }

    #[test]
    fn ulps_are_counted_across_zero() {
        let within = |ulp| Tolerance { ulp: Some(ulp), ..Tolerance::default() };
        assert!(!differing(0x0001, 0x8002, within(3)) && differing(0x0001, 0x8002, within(2)));
        assert!(!differing(0x0000, 0x8000, within(0)) && !differing(0x7e00, 0x7ece, within(0)));
        assert!(
            differing(0x7bff, 0x7c00, within(9)) && differing(0x3c00, 0x7e00, within(u64::MAX))
        );
        assert_eq!(ulp_distance(DType::I8, 0xff, 0x01), Some(2));
    }

    #[test]
    fn relative_and_absolute_tolerances_add_up() {
        let (four, five) = (0x4400, 0x4500);
        let tolerance = |atol| Tolerance { ulp: None, rtol: Some(0.125), atol: Some(atol) };
        assert!(!differing(four, five, tolerance(0.5)) && differing(four, five, tolerance(0.49)));
    }
}
