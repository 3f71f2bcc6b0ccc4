//! Typed arrays, and the `.npy`, `.npz` and `.safetensors` files that hold them.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

mod array;
mod dtype;
pub mod file;
mod npy;
mod safetensors;
mod stored;

pub use array::{Array, element_count, little_endian, row, stack, with_bytes, write_stacked};
pub use dtype::{DType, Number};
pub use stored::{Element, Layout};
