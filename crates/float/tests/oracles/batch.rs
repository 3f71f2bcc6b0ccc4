//! The steps that a batch does its own way: a lane equals the reference, or is left to it.

use ipusim_float::{
    Arithmetic, Batch, Draw, Format, Function::*, Generator, Host, Operator, Panel, Unary, Wide,
    Word,
};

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

fn random_words(seed: u32) -> impl FnMut() -> u32 {
    let mut generator = Generator::seeded(seed);
    move || (generator.draw().0[1] >> 16) as u32
}

/// Runs a step on a batch and on the reference, on `$rounds` vectors of words from `$inputs`, with
/// random draws if `$stochastic`. Gives the share of the workers' lanes that the batch kept.
macro_rules! share_kept {
    ($rounds:expr, $stochastic:expr, $inputs:expr, |$fpu:ident, $words:pat_param| $step:expr) => {{
        let Some(host) = Host::detect() else { return };
        let (mut inputs, mut random, mut kept) = ($inputs, random_words(1), 0);
        for _ in 0..$rounds {
            let lanes = [(); 6].map(|()| inputs());
            let mut rows = lanes[0].map(|_| Wide::default());
            for (number, row) in rows.iter_mut().enumerate() {
                row.0[..6].copy_from_slice(&lanes.map(|words| words[number]));
            }
            let draws = [(); 4].map(|()| Wide([(); 8].map(|()| random())));
            let drawing = draws[0].mask(|word| $stochastic && word % 5 != 0);
            let mut batch = Batch::new(host);
            if $stochastic {
                batch = batch.with_draws(drawing, draws);
            }
            let results = {
                let ($fpu, $words) = (&mut batch, rows);
                $step
            };
            let special = batch.special_lanes();
            for lane in (0..6).filter(|&lane| special.0[lane] == 0) {
                let draw = Draw::of_words(draws.map(|words| words.0[lane]));
                let draw = (drawing.0[lane] != 0).then_some(draw);
                let ($fpu, $words) = (&mut Fpu { draw, ..Fpu::default() }, lanes[lane]);
                let expected = ($step, $fpu.raised);
                assert_eq!((results.map(|it| it.0[lane]), QUIET), expected, "{:#x?}", lanes[lane]);
                kept += 1;
            }
        }
        f64::from(kept) / f64::from(6 * $rounds)
    }};
}

/// Singles of either sign, from 2^`lowest` up to 2^`highest`, often with their low bits alike.
fn singles(lowest: i32, highest: i32) -> impl FnMut() -> u32 {
    let mut random = random_words(2);
    move || {
        let exponent = (127 + lowest) as u32 + random() % (highest - lowest) as u32;
        let (bits, low) = (random(), (1 << (random() % 24)) - 1);
        [bits, bits & !low, bits | low][random() as usize % 3] & 0x807f_ffff | exponent << 23
    }
}

#[test]
fn functions_and_integers_of_singles() {
    let functions = [Exp, Exp2, Ln, Log2, Tanh, Sigmoid, SquareRoot, ReciprocalRoot, Reciprocal];
    let others = (0..8).map(Unary::ToWhole).chain([Unary::ToSigned, Unary::ToUnsigned]);
    for unary in functions.map(Unary::Function).into_iter().chain(others) {
        for (mut single, least) in [(singles(-127, 129), 0.2), (singles(-8, 6), 0.45)] {
            let kept = share_kept!(4000, false, || [single()], |fpu, [x]| {
                let x = fpu.single(x);
                [fpu.unary(unary, x)]
            });
            assert!(kept > least, "{unary:?}: {kept}");
        }
    }
}

#[test]
fn rounding_to_halves_and_to_8_bit_floats() {
    for (stochastic, position) in [(false, 0), (true, 0), (true, 1)] {
        let (mut single, mut random) = (singles(-30, 18), random_words(3));
        let kept = share_kept!(20_000, stochastic, || [single(), single()], |fpu, x| {
            [fpu.narrow(x, position)]
        });
        assert!(kept > 0.8, "{kept}");

        let inputs = || [random(), random(), (random() % 64).wrapping_sub(32)];
        let kept = share_kept!(20_000, stochastic, inputs, |fpu, [word, format, scale]| {
            let halves = fpu.halves(word);
            [fpu.narrow_to_quarters(halves, format, scale, 3 * position)]
        });
        assert!(kept > 0.4, "{kept}");
    }
}

#[test]
fn every_8_bit_float_at_every_scale() {
    let mut cases = (0..256 * 2 * 64).cycle();
    let inputs = || {
        let case: u32 = cases.next().unwrap();
        [case % 256 * 0x0101_0101, case >> 8 & 1, (case >> 9).wrapping_sub(32)]
    };
    let kept = share_kept!(6000, false, inputs, |fpu, [word, format, scale]| {
        let [a, b, c, d] = fpu.quarters(word, format);
        [a, b, c, d, fpu.quarters_to_halves(word, format, scale)]
    });
    assert!(kept > 0.6, "{kept}");
}

#[test]
fn clamps() {
    let mut random = random_words(4);
    // Often few bits, so that equal numbers and both zeros are common.
    let mut words = |few: u32| [(); 3].map(|()| random() & [few, !0][random() as usize % 2]);
    let halves = share_kept!(10_000, false, || words(0x8400_8400), |fpu, [x, limits, _]| {
        [fpu.half_clamp(x, limits)]
    });
    let singles = share_kept!(10_000, false, || words(0xc000_0000), |fpu, [x, low, high]| {
        [fpu.single_clamp(x, [low, high])]
    });
    assert!(halves.min(singles) > 0.7, "{halves} and {singles}");
}

fn terms<W: Word, const N: usize>(fpu: &mut impl Arithmetic<W>, words: [W; 3]) -> [W; N] {
    let operands = |word| match N {
        4 => fpu.halves(word).to_vec(),
        _ => fpu.quarters(word, words[2]).to_vec(),
    };
    let Ok(terms) = [words[0], words[1]].map(operands).concat().try_into() else { unreachable!() };
    terms
}

/// Both forms add products as doubles where that is exact, so both are held to the definition.
fn check_dots<const N: usize>(format: Format) {
    let mut random = random_words(5);
    // The masks narrow the spread of the exponents, more or less.
    let mut word = move || random() & [!0, 0xbfbf_bfbf, 0x8f8f_8f8f][random() as usize % 3];
    let mut kept = 0.0;
    for _ in 0..400 {
        let panel = Panel::new(format, [(); 8].map(|()| [word(), word()]));
        let inputs = || {
            let words = [word(), word(), word() & 1];
            let (mut quick, mut slow) = (Fpu::default(), Fpu::default());
            let (x, y) = (terms::<_, N>(&mut quick, words), terms::<_, N>(&mut slow, words));
            assert_eq!(quick.dots(x, &panel), slow.dots_term_by_term(y, &panel), "{words:#x?}");
            assert_eq!(quick.raised, slow.raised);
            words
        };
        kept += share_kept!(10, false, inputs, |fpu, words| {
            let x = terms::<_, N>(fpu, words);
            fpu.dots(x, &panel)
        });
    }
    assert!((40.0..396.0).contains(&kept), "{format:?}: {kept}");
}

#[test]
fn sums_of_products() {
    check_dots::<4>(Format::F16);
    check_dots::<8>(Format::F152);
    check_dots::<8>(Format::F143);
}
