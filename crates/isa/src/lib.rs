//! The IPU tile's instruction set as data: forms, registers, control registers and the memory map.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

pub mod amp;
mod arch;
mod attributes;
mod caveat;
pub mod csr;
mod flags;
mod form;
mod instruction;
mod lanes;
pub mod memory;
mod operand;
mod operation;
pub mod pace;
mod register;
mod resources;
mod table;

pub use arch::{Arch, Mode, Pipeline, UnknownArch, WORKERS};
pub use attributes::{Attributes, Transfer};
pub use caveat::{Caveats, Evidence};
pub use flags::Flags;
pub use form::Form;
pub use instruction::{BUNDLE_BIT, Instruction};
pub use lanes::{LaneType, Lanes};
pub use operand::{Operand, OperandKind, OperandRole};
pub use operation::{Class, FORMS, Family, Operation};
pub use register::{Register, Registers};
pub use resources::Resources;
