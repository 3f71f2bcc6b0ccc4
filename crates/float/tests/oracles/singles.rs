//! Operations on singles, with edge values and random ones.

use ipusim_float::{Arithmetic, Flags, Fpu, Operator};
use proptest::{prelude::*, sample::select};
use rustc_apfloat::{
    Float, FloatConvert, Round, Status, StatusAnd,
    ieee::{Quad, Single},
};

use crate::*;

/// Fields that are often at their extremes.
fn single() -> impl Strategy<Value = u32> {
    let exponent =
        prop_oneof![select(&[0, 1, 2, 126, 127, 128, 158, 254, 255]), 100..160u32, 0..256u32];
    let fraction = prop_oneof![select(&[0, 1, 1 << 22, (1 << 23) - 1]), 0..1u32 << 23];
    (0..2u32, exponent, fraction)
        .prop_map(|(sign, exponent, fraction)| sign << 31 | exponent << 23 | fraction)
}

/// IPU: a denormal is a zero of the same sign, going in and coming out.
fn flushed(x: Single) -> Single {
    if x.is_denormal() { Single::ZERO.copy_sign(x) } else { x }
}

fn operand(bits: u32) -> Single {
    flushed(Single::from_bits(bits.into()))
}

fn outcome(result: StatusAnd<Single>) -> Outcome {
    // IPU: there are no flags for underflow or inexactness, and there is one NaN.
    let flags = [
        (Status::INVALID_OP, Flags::INVALID),
        (Status::DIV_BY_ZERO, Flags::DIVIDE_BY_ZERO),
        (Status::OVERFLOW, Flags::OVERFLOW),
    ];
    let raised = flags.into_iter().filter(|it| result.status.contains(it.0)).map(|it| it.1);
    let bits =
        if result.value.is_nan() { SINGLE_NAN } else { flushed(result.value).to_bits() as u32 };
    (bits, raised.collect())
}

fn binary(operation: fn(&mut Fpu, u32, u32) -> u32, x: u32, y: u32) -> Outcome {
    simulate(false, |fpu| {
        let (x, y) = (fpu.single(x), fpu.single(y));
        operation(fpu, x, y)
    })
}

/// IPU: what does not fit gives `otherwise`, whatever its sign.
fn integer(result: StatusAnd<i128>, otherwise: u32) -> Outcome {
    match result.status.contains(Status::INVALID_OP) {
        true => (otherwise, Flags::INVALID),
        false => (result.value as u32, QUIET),
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn arithmetic(x in single(), y in single()) {
        let (a, b) = (operand(x), operand(y));
        prop_assert_eq!(binary(|fpu, x, y| fpu.apply(Operator::Add, x, y), x, y), outcome(a + b));
        prop_assert_eq!(binary(|fpu, x, y| fpu.apply(Operator::Multiply, x, y), x, y), outcome(a * b));
        prop_assert_eq!(binary(|fpu, x, y| fpu.apply(Operator::Divide, x, y), x, y), outcome(a / b));
    }

    #[test]
    fn integers(x in single()) {
        let (a, even) = (operand(x), Round::NearestTiesToEven);
        let signed = a.to_i128_r(32, even, &mut false);
        let unsigned = a.to_u128_r(32, even, &mut false).map(|it| it as i128);
        prop_assert_eq!(binary(|fpu, x, _| fpu.to_signed(x), x, 0), integer(signed, 1 << 31));
        prop_assert_eq!(binary(|fpu, x, _| fpu.to_unsigned(x), x, 0), integer(unsigned, 0));
        let (up, down) = (Round::TowardPositive, Round::TowardNegative);
        let modes = [even, up, down, Round::TowardZero, Round::NearestTiesToAway];
        for (number, mode) in (0..).zip(modes) {
            let actual = simulate(false, |fpu| {
                let x = fpu.single(x);
                fpu.to_whole(x, number)
            });
            prop_assert_eq!(actual, outcome(a.round_to_integral(mode)));
        }
    }

    /// A quad has room for any sum of products of halves, so it rounds only once.
    #[test]
    fn dot_products(fields in any::<[(bool, u16); 8]>()) {
        let halves =
            fields.map(|(sign, bits)| u32::from(u16::from(sign) << 15 | (bits % 0x7c00)));
        let quad = |bits| -> Quad { half(bits).convert(&mut false).value };
        let products = (0..4).map(|lane| (quad(halves[lane]) * quad(halves[lane + 4])).value);
        let sum = products.fold(-Quad::ZERO, |sum, product| (sum + product).value);
        let actual = simulate(false, |fpu| {
            let [a, b, c, d, e, f, g, h] = halves.map(|bits| fpu.halves(bits)[0]);
            fpu.dot([a, b, c, d], [e, f, g, h])
        });
        prop_assert_eq!(actual, outcome(sum.convert(&mut false)));
    }
}
