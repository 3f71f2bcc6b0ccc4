//! The IPU tile's instruction set as data: forms, registers, control registers and the memory map.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

pub mod amp;
mod arch;
mod caveat;
pub mod csr;
mod form;
mod instruction;
pub mod memory;
mod operand;
mod operation;
mod register;
mod table;

pub use arch::{Arch, Mode, Pipeline, UnknownArch, WORKERS};
pub use caveat::{Caveats, Evidence};
pub use form::Form;
pub use instruction::{BUNDLE_BIT, Instruction};
pub use operand::{Kind, Operand, Role};
pub use operation::{Class, FORMS, Family, Operation};
pub use register::{Register, Registers};
