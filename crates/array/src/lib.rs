//! Typed arrays, and the `.npy`, `.npz` and `.safetensors` files that hold them.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

mod array;
mod bounded;
mod dtype;
pub mod file;
mod member;
mod npy;
mod safetensors;
mod stored;

pub use array::{Array, element_count, little_endian, row, stack, with_bytes};
pub use bounded::MAX_AXES;
pub use dtype::{DType, Number};
pub use file::write_stacked;
pub use stored::{StoredLayout, StoredType};
