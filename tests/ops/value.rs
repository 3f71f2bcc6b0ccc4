//! The values that fixtures write, as words.

use half::f16;
use ipusim_program::Program;
use ipusim_tile::Context;

/// The start of `@` memory. Each context has its own, so that six workers do not race.
pub fn area(context: Context) -> u32 {
    0x9_0000 + 0x200 * context.index() as u32
}

/// What gives `@offset` and `&label` their meaning.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub program: &'a Program,
    pub context: Context,
}

impl Scope<'_> {
    pub fn words(self, text: &str) -> Vec<u32> {
        let Some((kind, list)) = text.trim_end_matches(']').split_once('[') else {
            return vec![self.word(text)];
        };
        let items = list.split_whitespace();
        match kind {
            "w" => items.map(|item| self.word(item)).collect(),
            "f" => items.map(single).collect(),
            "h" => lanes(items.map(half), 16),
            "b" => lanes(items.map(|item| u32::from_str_radix(item, 16).unwrap()), 8),
            "pack" => pack(items.map(|item| u64::from(self.word(item))).collect()),
            _ => panic!("`{kind}` is not a kind of list"),
        }
    }

    pub fn word(self, text: &str) -> u32 {
        if let Some(offset) = text.strip_prefix('@') {
            return area(self.context).wrapping_add(integer(offset));
        }
        if let Some(label) = text.strip_prefix('&') {
            return self.program.symbol(label).expect("the label exists").address;
        }
        let bit = |name| match name {
            "INV" => 1,
            "DIV0" => 2,
            "OFLO" => 4,
            "ESR" => 1 << 19,
            "NANOO" => 1 << 20,
            _ => integer(name),
        };
        text.split('|').map(bit).fold(0, |word, bit| word | bit)
    }
}

pub fn integer(text: &str) -> u32 {
    let value = match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    value.unwrap_or_else(|_| panic!("`{text}` is not an integer")) as u32
}

fn single(text: &str) -> u32 {
    match text {
        "nan" => 0x7fd9_c07e,
        "qnan" => 0xffc0_0001,
        "snan" => 0x7f80_0001,
        _ if text.starts_with("0x") => integer(text),
        _ => exactly(text, |value| value as f32).to_bits(),
    }
}

fn half(text: &str) -> u32 {
    match text {
        "nan" => 0x7ece,
        "qnan" => 0xfe01,
        "snan" => 0x7c01,
        _ if text.starts_with("0x") => integer(text),
        _ => exactly(text, f16::from_f64).to_bits().into(),
    }
}

/// A fixture never leaves a rounding to the harness.
fn exactly<T: Copy + Into<f64>>(text: &str, narrow: fn(f64) -> T) -> T {
    let value: f64 = text.parse().unwrap_or_else(|_| panic!("`{text}` is not a number"));
    assert_eq!(narrow(value).into(), value, "`{text}` is not exact: write its bits");
    narrow(value)
}

fn lanes(items: impl Iterator<Item = u32>, bits: usize) -> Vec<u32> {
    let items: Vec<u32> = items.collect();
    assert!(items.len().is_multiple_of(32 / bits), "a list must fill whole words");
    let word = |lanes: &[u32]| lanes.iter().rev().fold(0, |word, lane| word << bits | lane);
    items.chunks(32 / bits).map(word).collect()
}

fn pack(addresses: Vec<u64>) -> Vec<u32> {
    let [first, second, third] = addresses[..] else { panic!("`pack` takes three addresses") };
    vec![(first | (third % 2048) << 21) as u32, (second | (third / 2048) << 21) as u32]
}
