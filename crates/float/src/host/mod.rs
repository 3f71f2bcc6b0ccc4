//! The few vector operations that the compiler does not find by itself, for each kind of processor.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;

#[cfg(target_arch = "x86_64")]
pub use avx2::Host;
#[cfg(not(target_arch = "x86_64"))]
pub use portable::Host;

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use proptest::prelude::*;

    use super::{avx2, portable};
    use crate::{Function, Wide, Word};

    proptest! {
        #[test]
        fn the_portable_operations_equal_the_avx2_ones(x: [u32; 8], y: [u32; 8], pairs: [u64; 6]) {
            let (Some(ours), Some(plain)) = (avx2::Host::detect(), portable::Host::detect()) else {
                return Ok(());
            };
            // Finite as halves and as singles, since NaN payloads are free to differ.
            let [x, y] = [x, y].map(|words| Wide(words).map(|word| word & 0xfbff_fbff));
            let mask = x.mask(|x| x & 1 == 0);
            let table = Function::Tanh.half_table();
            macro_rules! same {
                ($($method:ident $arguments:tt),+) => {
                    $(prop_assert_eq!(ours.$method $arguments, plain.$method $arguments);)+
                };
            }
            same!(pin(x), overlap(x.map(|x| x & 1), y), blend(mask, x, y), split(pairs), widen(x));
            same!(narrow([x, y]), sum_as_doubles([x, y, x]), look_up(table, x), greater_halves(x, y));
            same!(widen_in_order(x), narrow_in_order([x, y]), widen_for_all([x.0[0], y.0[0]]));
        }
    }
}
