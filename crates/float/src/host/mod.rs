//! The few vector operations that the compiler does not find by itself, for each kind of processor.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;

#[cfg(target_arch = "x86_64")]
pub use avx2::Host;
#[cfg(not(target_arch = "x86_64"))]
pub use portable::Host;

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::{avx2, portable};
    use crate::{Format, Panel, Wide, Word, function::Table};

    static TABLE: LazyLock<Box<Table>> = LazyLock::new(|| {
        let entries = (0..=u16::MAX).map(|index| index.wrapping_mul(40_503).into());
        entries.collect::<Box<[_]>>().try_into().unwrap()
    });

    proptest! {
        #[test]
        fn the_portable_operations_equal_the_avx2_ones(x: [u32; 8], y: [u32; 8], pairs: [u64; 6]) {
            let (Some(ours), Some(plain)) = (avx2::Host::detect(), portable::Host::detect()) else {
                return Ok(());
            };
            // Finite as halves and as singles, since NaN payloads are free to differ.
            let [x, y] = [x, y].map(|words| Wide(words).map(|word| word & 0xfbff_fbff));
            let mask = x.mask(|x| x & 1 == 0);
            let panel = Panel::new(Format::F16, std::array::from_fn(|unit| [x.0[unit], y.0[unit]]));
            let ([a, b], [c, d]) = (plain.widen(x), plain.widen(y));
            macro_rules! same {
                ($($method:ident $arguments:tt),+) => {
                    $(prop_assert_eq!(ours.$method $arguments, plain.$method $arguments);)+
                };
            }
            same!(pin(x), overlap(x.map(|x| x & 1), y), blend(mask, x, y), split(pairs), widen(x));
            same!(narrow([x, y]), dots([a, b, c, d], &panel), look_up(&TABLE, x), ordered_halves(x, y));
            same!(widen_in_order(x), narrow_in_order([x, y]), join([x, y]), bits(x.map(|x| x % 32)));
            same!(without_signs(x), max_by_halves(x, y), excess_by_halves(x, y));
            same!(escapes(x, y), escapes(x, x.zip(y, |x, y| x | y)));
        }
    }
}
