//! The steps that a batch does its own way: a lane equals the reference, or is left to it.

use ipusim_float::{Arithmetic, Batch, Host, Operator, Wide, Word};

use crate::{halves::pairs, *};

/// `vector` must give the results of `scalar` in each lane that it keeps, and must keep lanes
/// whose words are in `ordinary`.
fn check(
    vector: impl Fn(&mut Batch, u32, Wide) -> Wide,
    scalar: impl Fn(&mut Fpu, u32, u32) -> u32,
    ordinary: impl Fn(u32, u32) -> bool,
) {
    let Some(host) = Host::detect() else { return };
    for (lane, (edge, other)) in (0..8).cycle().zip(pairs()) {
        let word = if other % 3 == 0 { other << 16 | 0x3c00 } else { 0x3c00_0000 | other };
        let mut words = Wide::splat(0);
        words.0[lane] = word;
        let mut batch = Batch::new(host);
        let result = vector(&mut batch, edge, words).0[lane];
        if batch.special_lanes().0[lane] == 0 {
            let expected = simulate(false, |fpu| scalar(fpu, edge, word));
            assert_eq!((result, QUIET), expected, "{edge:#06x} and {word:#010x}");
        } else {
            assert!(!ordinary(edge, other), "{edge:#06x} and {word:#010x} were given up");
        }
    }
}

fn are_near_one(x: u32, y: u32) -> bool {
    [x, y].iter().all(|bits| (0x3000..0x5000).contains(&(bits & 0x7fff)))
}

#[test]
fn arithmetic_on_halves() {
    for operator in [Operator::Add, Operator::Multiply] {
        check(
            |batch, x, y| batch.apply_to_halves(operator, Wide::splat(x << 16 | x), y, 0),
            |fpu, x, y| fpu.apply_to_halves(operator, x << 16 | x, y, 0),
            are_near_one,
        );
    }
}

fn weighted<W: Word>(fpu: &mut impl Arithmetic<W>, weight: u32, x: W) -> W {
    let [low, high] = fpu.halves(x);
    let weights = [weight << 16 | 0x4000, 0xbc00_0000 | weight];
    fpu.accumulate_weighted(W::splat(1.5f32.to_bits()), [low, high, low, W::splat(0)], weights)
}

#[test]
fn weighted_sums() {
    check(weighted, weighted, are_near_one);
}
