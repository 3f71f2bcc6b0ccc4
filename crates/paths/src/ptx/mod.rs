//! An interpreter of NVIDIA's PTX, for machines with no GPU.
//!
//! Every instruction is decoded when the module is parsed, and one that is not known, in exactly that
//! form, is an error. Each thread then runs alone until it reaches a barrier or a warp operation.

mod decode;
mod float;
mod instruction;
mod integer;
mod lexer;
mod machine;
mod memory;
mod opcode;
mod parser;
mod symbols;
mod warp;

use ipusim_program::{Diagnostic, SourceFile};

use instruction::Kernel;
pub use opcode::{Type, TypeClass};

/// A parsed PTX file.
pub struct Module {
    kernels: Vec<Kernel>,
    /// The contents of its `.global` and `.const` variables.
    data: Vec<u8>,
}

/// How a kernel is called.
#[derive(Debug)]
pub struct Signature {
    pub name: String,
    /// None if one of them is not a plain number.
    pub parameters: Option<Vec<Type>>,
}

impl Module {
    /// No text makes this panic.
    pub fn parse(file: &str, text: &str) -> Result<Self, Diagnostic> {
        parser::module(&SourceFile::new(file, text))
    }
}

/// Reads only the kernels' headers, so that a GPU can be given PTX that the interpreter would refuse.
pub fn signatures(file: &str, text: &str) -> Result<Vec<Signature>, Diagnostic> {
    parser::signatures(&SourceFile::new(file, text))
}
