//! Floating-point instructions.
//!
//! Narrow types are computed in f64, rounded to odd where that is inexact, and then rounded once as
//! the instruction asks. The `.approx` forms give the correctly rounded result, which a GPU need not.

use std::cmp::Ordering;

use ipusim_float::Format;

use super::{Type, TypeClass, instruction::Function, integer::RELATIONS, opcode::Opcode};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    Nearest,
    TowardZero,
    Down,
    Up,
}

/// How an instruction reads and writes one type.
#[derive(Clone, Copy)]
struct Rules {
    bits: u32,
    rounding: Rounding,
    flush: bool,
    /// Whether results are clamped to [0, 1].
    saturate: bool,
}

type Apply = fn(Rules, [f64; 3]) -> f64;

pub(super) fn function(opcode: &mut Opcode, of: Type) -> Option<Function> {
    let lane = if of.kind == TypeClass::HalfPair { Type::F16 } else { of };
    if opcode.name == "setp" {
        return (lane == of).then(|| compare(opcode, of))?;
    }
    let (arity, apply): (usize, Apply) = match opcode.name {
        "add" => (2, |rules, [a, b, _]| rules.multiply_add(a, 1.0, b)),
        "sub" => (2, |rules, [a, b, _]| rules.multiply_add(a, 1.0, -b)),
        "fma" | "mad" => (3, |rules, [a, b, c]| rules.multiply_add(a, b, c)),
        "mul" => (2, |_, [a, b, _]| a * b),
        "div" => (2, |_, [a, b, _]| a / b),
        "rcp" => (1, |_, [a, ..]| a.recip()),
        "sqrt" => (1, |_, [a, ..]| a.sqrt()),
        "rsqrt" => (1, |_, [a, ..]| a.sqrt().recip()),
        "ex2" => (1, |_, [a, ..]| a.exp2()),
        "lg2" => (1, |_, [a, ..]| a.log2()),
        "neg" => (1, |_, [a, ..]| -a),
        "abs" => (1, |_, [a, ..]| a.abs()),
        "copysign" => (2, |_, [sign, b, _]| b.copysign(sign)),
        "min" => (2, |_, [a, b, _]| extreme(a, b, Ordering::Less)),
        "max" => (2, |_, [a, b, _]| extreme(a, b, Ordering::Greater)),
        _ => return None,
    };
    if matches!(opcode.name, "div" | "rcp" | "sqrt" | "rsqrt" | "ex2" | "lg2") {
        opcode.choose(&[("approx", ()), ("full", ())]);
    }
    let rules = Rules::take(opcode, lane)?;
    let one = move |sources: [u64; 4], shift: u32| {
        rules.write(apply(rules, [0, 1, 2].map(|index| rules.read(sources[index] >> shift))))
    };
    Some(if lane == of {
        Function::new(arity, move |sources| one(sources, 0))
    } else {
        Function::new(arity, move |sources| one(sources, 0) | one(sources, 16) << 16)
    })
}

/// A conversion with a float on at least one side.
pub(super) fn convert(opcode: &mut Opcode, to: Type, from: Type) -> Option<Function> {
    let whole = opcode.choose::<fn(f64) -> f64>(&[
        ("rni", f64::round_ties_even),
        ("rzi", f64::trunc),
        ("rmi", f64::floor),
        ("rpi", f64::ceil),
    ]);
    let target = Rules::take(opcode, to)?;
    // Here `.ftz` concerns only singles.
    let source = Rules { bits: from.bits, flush: target.flush && from.bits == 32, ..target };
    let target = Rules { flush: target.flush && to.bits == 32, ..target };
    Some(match (to.kind, from.kind) {
        (TypeClass::Float, TypeClass::Float) => {
            let whole = whole.unwrap_or(|value| value);
            Function::new(1, move |[a, ..]| target.write(whole(source.read(a))))
        }
        (TypeClass::Float, TypeClass::Signed | TypeClass::Unsigned) => {
            Function::new(1, move |[a, ..]| {
                let (exact, nearest) = (from.value(a), from.value(a) as f64);
                target.write(target.sticky(nearest, (exact - nearest as i128) as f64))
            })
        }
        (TypeClass::Signed | TypeClass::Unsigned, TypeClass::Float) => {
            let whole = whole?;
            let nan = if to.bits == 64 || from.bits == 64 { 1 << (to.bits - 1) } else { 0 };
            Function::new(1, move |[a, ..]| match whole(source.read(a)) {
                value if value.is_nan() => nan,
                value => to.saturate(value as i128) as u64,
            })
        }
        _ => return None,
    })
}

fn compare(opcode: &mut Opcode, of: Type) -> Option<Function> {
    let rules = Rules::take(opcode, of)?;
    let all: &[Ordering] = &[Ordering::Less, Ordering::Equal, Ordering::Greater];
    let (holds, with_nan) = (opcode.choose(&[("num", (all, false)), ("nan", (&[], true))]))
        .or_else(|| Some((opcode.choose(&RELATIONS)?, false)))
        .or_else(|| {
            Some((RELATIONS.iter().find(|it| opcode.take(&format!("{}u", it.0)))?.1, true))
        })?;
    Some(Function::new(2, move |[a, b, ..]| {
        rules.read(a).partial_cmp(&rules.read(b)).map_or(with_nan, |it| holds.contains(&it)).into()
    }))
}

/// A number wins over a NaN, and -0 is less than +0.
fn extreme(a: f64, b: f64, wanted: Ordering) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b) == wanted { a } else { b }
}

impl Rules {
    /// Fails for a directed rounding of doubles, which there is no wider type to compute in.
    fn take(opcode: &mut Opcode, of: Type) -> Option<Self> {
        use Rounding::{Down, Nearest, TowardZero, Up};
        let modes = [("rn", Nearest), ("rz", TowardZero), ("rm", Down), ("rp", Up)];
        let rounding = opcode.choose(&modes).unwrap_or(Nearest);
        let (flush, saturate) = (opcode.take("ftz"), opcode.take("sat"));
        (of.bits < 64 || rounding == Nearest).then_some(Self {
            bits: of.bits,
            rounding,
            flush,
            saturate,
        })
    }

    fn read(self, register: u64) -> f64 {
        let value = self.value(register);
        if self.flush && self.is_denormal(value) { 0f64.copysign(value) } else { value }
    }

    fn value(self, register: u64) -> f64 {
        match self.bits {
            16 => Format::F16.to_f64((register as u16).into()),
            32 => f32::from_bits(register as u32).into(),
            _ => f64::from_bits(register),
        }
    }

    fn is_denormal(self, value: f64) -> bool {
        let smallest_normal = match self.bits {
            16 => 1 << 10,
            32 => 1 << 23,
            _ => 1 << 52,
        };
        value.abs() < self.value(smallest_normal)
    }

    fn write(self, value: f64) -> u64 {
        let sign = 1 << (self.bits - 1);
        let value = match value {
            _ if self.saturate => {
                if value > 0.0 {
                    value.min(1.0)
                } else {
                    0.0
                }
            }
            _ if value.is_nan() => return sign - 1,
            _ => value,
        };
        let bits = self.round(value);
        // A result is tiny if it would be so at full precision, even where a denormal rounds up.
        let is_tiny = || self.is_denormal(self.value(self.round(2.0 * value)) / 2.0);
        if self.flush && is_tiny() { bits & sign } else { bits }
    }

    /// Rounds to nearest, then steps to the neighbour if that went the wrong way.
    fn round(self, value: f64) -> u64 {
        let nearest = match self.bits {
            16 => Format::F16.from_f64(value).into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        let away_from_zero = match self.rounding {
            Rounding::Nearest => return nearest,
            Rounding::TowardZero => false,
            Rounding::Down => value < 0.0,
            Rounding::Up => value > 0.0,
        };
        match (self.value(nearest).abs().total_cmp(&value.abs()), away_from_zero) {
            (Ordering::Less, true) => nearest + 1,
            (Ordering::Greater, false) => nearest - 1,
            _ => nearest,
        }
    }

    fn multiply_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.bits == 64 {
            return a.mul_add(b, c);
        }
        // The product of two singles is exact, and two-sum finds what the addition loses.
        let product = a * b;
        let sum = product + c;
        if sum == 0.0 && self.rounding == Rounding::Down {
            return -(-product - c);
        }
        let taken = sum - product;
        self.sticky(sum, (product - (sum - taken)) + (c - taken))
    }

    /// Rounds `nearest + lost` to odd, so that a second, narrower rounding is correct.
    fn sticky(self, nearest: f64, lost: f64) -> f64 {
        match lost.partial_cmp(&0.0) {
            _ if self.bits == 64 || nearest.to_bits() & 1 == 1 => nearest,
            Some(Ordering::Greater) => nearest.next_up(),
            Some(Ordering::Less) => nearest.next_down(),
            _ => nearest,
        }
    }
}
