//! `random` contents. A case names only its seed, so what is drawn may never change. It is made
//! with integer arithmetic and IEEE's basic operations alone, which are the same on every host.

use ipusim_array::Number;
use ipusim_program::Refusal;

use super::{
    document::{Node, Table},
    reader::Reader,
    setting::{Keys, keys},
};
use crate::{Array, DType, noise::Noise};

/// A normal draw is a sum of twelve uniform ones, so it ends this many deviations from its mean.
const DEVIATIONS: f64 = 6.0;

/// How a buffer's contents are drawn, which also says what else it might hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Random {
    /// The bits of the least and the greatest element. `None` allows any bits, NaNs too.
    pub bounds: Option<[u64; 2]>,
    /// The mean and the deviation. `None` is uniform.
    pub normal: Option<[f64; 2]>,
}

#[derive(Default)]
pub(super) struct RandomKeys {
    random: Option<String>,
    mean: Option<f64>,
    std: Option<f64>,
    min: Option<Node>,
    max: Option<Node>,
}

keys!(RandomKeys {
    /// Draws the contents: "normal", "uniform" or "bits".
    random = random,
    /// The mean of "normal". The default is 0.
    mean = mean,
    /// The deviation of "normal". The default is 1.
    std = std,
    /// The least value of "uniform". The default is 0 for floats, else the type's least.
    min = min,
    /// The greatest value of "uniform". The default is 1 for floats, else the type's greatest.
    max = max,
});

impl RandomKeys {
    pub fn read(
        buffer: &Node,
        dtype: DType,
        reader: &mut Reader,
    ) -> Result<Option<Random>, Refusal> {
        let mut keys = Self::default();
        keys.read_keys(Table(buffer.entries()?), reader)?;
        let kind = keys.random.as_deref();
        if let Some(unknown) = kind.filter(|kind| !KINDS.contains(kind)) {
            return Err(
                Refusal::unknown("distribution", unknown, KINDS).at(&buffer.find("random").span)
            );
        }
        for (key, needs) in
            [("mean", "normal"), ("std", "normal"), ("min", "uniform"), ("max", "uniform")]
        {
            if let Some(node) = buffer.child(key).filter(|_| kind != Some(needs)) {
                return Err(node.refuse(format!("`{key}` needs `random = \"{needs}\"`")));
            }
        }
        Ok(Some(match kind {
            None => return Ok(None),
            Some("normal") => keys.normal(dtype)?,
            Some("uniform") => keys.uniform(dtype, reader)?,
            Some(_) => Random { bounds: None, normal: None },
        }))
    }

    fn normal(&self, dtype: DType) -> Result<Random, Refusal> {
        let (mean, std) = (self.mean.unwrap_or(0.0), self.std.unwrap_or(1.0));
        if !(mean.is_finite() && std.is_finite() && std >= 0.0) {
            return Err(Refusal::new("`mean` and `std` must be finite, and `std` not negative"));
        }
        let bounds = [-DEVIATIONS, DEVIATIONS].map(|it| nearest(dtype, mean + it * std));
        Ok(Random { bounds: Some(bounds), normal: Some([mean, std]) })
    }

    fn uniform(&self, dtype: DType, reader: &mut Reader) -> Result<Random, Refusal> {
        let defaults = if dtype.is_float() {
            [0.0, 1.0].map(|it| nearest(dtype, it))
        } else {
            extremes(dtype)
        };
        let mut end = |given: &Option<Node>, default| match given {
            Some(node) => match reader.element(node, dtype)? {
                bits if dtype.to_f64(bits).is_finite() => Ok(bits),
                _ => Err(node.refuse(format!("this is not a finite {dtype}"))),
            },
            None => Ok(default),
        };
        let bounds = [end(&self.min, defaults[0])?, end(&self.max, defaults[1])?];
        if bounds.map(|bits| Number::decode(dtype, bits)).is_sorted() {
            return Ok(Random { bounds: Some(bounds), normal: None });
        }
        let [min, max] = bounds.map(|bits| dtype.show(bits));
        Err(Refusal::new(format!("`min` is {min}, which is more than `max`, {max}")))
    }
}

const KINDS: [&str; 3] = ["normal", "uniform", "bits"];

impl Random {
    /// An array like `like`. Each name has a sequence of its own, of which a shorter array is a prefix.
    pub fn draw(&self, like: &Array, seed: u64, name: &str) -> Array {
        let mut noise =
            Noise(name.bytes().fold(seed, |state, byte| Noise(state).next() ^ u64::from(byte)));
        let dtype = like.dtype();
        let mut bytes = Vec::with_capacity(like.bytes().len());
        for _ in 0..like.len() {
            bytes.extend_from_slice(&self.element(dtype, &mut noise).to_le_bytes()[..dtype.size()]);
        }
        ipusim_array::with_bytes(like, &bytes)
    }

    fn element(&self, dtype: DType, noise: &mut Noise) -> u64 {
        let Some(bounds) = self.bounds else { return noise.next() };
        if let Some([mean, std]) = self.normal {
            const BITS: u32 = 21;
            let thirds = |bits: u64| (0..3).map(move |it| bits >> (BITS * it) & ((1 << BITS) - 1));
            let sum: u64 = (0..4).flat_map(|_| thirds(noise.next())).sum();
            return nearest(
                dtype,
                mean + std * ((sum + 6) as f64 / f64::from(1 << BITS) - DEVIATIONS),
            );
        }
        match bounds.map(|bits| Number::decode(dtype, bits)) {
            [Number::Integer(min), Number::Integer(max)] => {
                (min + ((u128::from(noise.next()) * (max - min + 1) as u128) >> 64) as i128) as u64
            }
            ends => {
                let ([min, max], share) =
                    (ends.map(Number::to_f64), (noise.next() >> 11) as f64 / (1u64 << 53) as f64);
                nearest(dtype, min + (max - min) * share)
            }
        }
    }
}

/// The bits of the least and the greatest finite value of a type.
pub fn extremes(dtype: DType) -> [u64; 2] {
    let sign = 1 << (8 * dtype.size() - 1);
    let float = |greatest: u64| [sign | greatest, greatest];
    match dtype {
        DType::F16 => float(0x7bff),
        DType::F32 => float(f32::MAX.to_bits().into()),
        _ if dtype.is_float() => float(sign - 1),
        _ if dtype.to_f64(sign) < 0.0 => [sign, sign - 1],
        _ => [0, sign | (sign - 1)],
    }
}

/// The bits of the finite element that is nearest to `value`.
fn nearest(dtype: DType, value: f64) -> u64 {
    let rounded = if dtype.is_float() { value } else { value.round_ties_even() };
    let encoded = Number::Float(rounded).encode(dtype).ok();
    let finite = encoded.filter(|&bits| dtype.to_f64(bits).is_finite());
    finite.unwrap_or_else(|| extremes(dtype)[usize::from(value > 0.0)])
}
