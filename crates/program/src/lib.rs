//! Sources, diagnostics, relocatable objects and linked programs.
//!
//! This crate is internal to `ipusim` and makes no promise of stability. It knows what a program
//! is and where each word came from, but not how code is made or run.

mod container;
mod defines;
mod demangle;
mod diagnostic;
mod elf;
mod error;
mod image;
mod infer;
mod lines;
mod link;
mod matrix_modes;
mod object;
mod program;
mod raw;
mod relocation;
mod render;
mod source;
mod stack;
mod stand_in;
mod suggest;
mod text;
mod vertex;

pub use container::{is_archive, read_archive, read_gp};
pub use defines::{Define, Defines, Mentions};
pub use demangle::demangle;
pub use diagnostic::{Diagnostic, Diagnostics, Fix, Label, Severity};
pub use elf::{is_elf, merge, read_elf, write_elf};
pub use error::{Error, Refusal, refusal};
pub use lines::LineRow;
pub use link::{link, link_builds};
pub use object::{
    Binding, Definition, Object, ObjectSymbol, Origin, Section, SectionKind, StackClaim, SymbolKind,
};
pub use program::{Entry, Program, Segment, Symbol};
pub use relocation::{Relocation, RelocationError, RelocationKind};
pub use source::{Expansion, ExpansionKind, Site, SourceFile, Span};
pub use stand_in::{Routine, StandIn};
pub use suggest::nearest;
pub use text::{NotText, TextDecoder, UNDECODED, decode_text, name_lookalike, restore_undecoded};
pub use vertex::{FieldType, Flow, Vertex, VertexField};
