//! A Cap'n Proto struct of any shape, in place of the types that a schema would generate.

use capnp::introspect::{Introspect, Type, TypeVariant};
use capnp::private::layout::{
    PointerBuilder, PointerReader, StructBuilder, StructReader, StructSize,
};
use capnp::traits::{
    FromPointerReader, HasStructSize, IntoInternalStructReader, OwnedStruct, SetterInput,
};
use capnp::{Error, Result, Word, data_list, struct_list};

/// In one list.
const MAX_ENTRIES: u32 = 1 << 18;

/// Fields that it lacks read as zero or as empty.
#[derive(Clone, Copy)]
pub struct Record<'a>(StructReader<'a>);

impl<'a> Record<'a> {
    pub fn u16(self, index: usize) -> u16 {
        self.0.get_data_field(index)
    }

    pub fn u32(self, index: usize) -> u32 {
        self.0.get_data_field(index)
    }

    pub fn pointers(self) -> u32 {
        capnp::raw::get_struct_pointer_section(self).len()
    }

    pub fn record(self, pointer: usize) -> Result<Self> {
        self.follow(pointer)
    }

    pub fn text(self, pointer: usize) -> Result<String> {
        self.follow(pointer).map(text)
    }

    pub fn records(self, pointer: usize) -> Result<Vec<Self>> {
        let list: struct_list::Reader<Any> = self.follow(pointer)?;
        check_length(list.len()).map(|()| list.iter().collect())
    }

    /// A list of byte strings, each of which is followed only when it is asked for.
    pub fn blobs(self, pointer: usize) -> Result<data_list::Reader<'a>> {
        let list: data_list::Reader = self.follow(pointer)?;
        check_length(list.len()).map(|()| list)
    }

    fn follow<T: FromPointerReader<'a>>(self, pointer: usize) -> Result<T> {
        T::get_from_pointer(&self.0.get_pointer_field(pointer), None)
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_suffix(&[0]).unwrap_or(bytes)).into()
}

fn check_length(length: u32) -> Result<()> {
    match length {
        ..=MAX_ENTRIES => Ok(()),
        _ => Err(Error::failed(format!("a list has more than {MAX_ENTRIES} entries"))),
    }
}

impl<'a> From<StructReader<'a>> for Record<'a> {
    fn from(reader: StructReader<'a>) -> Self {
        Self(reader)
    }
}

impl<'a> IntoInternalStructReader<'a> for Record<'a> {
    fn into_internal_struct_reader(self) -> StructReader<'a> {
        self.0
    }
}

impl<'a> FromPointerReader<'a> for Record<'a> {
    fn get_from_pointer(reader: &PointerReader<'a>, default: Option<&'a [Word]>) -> Result<Self> {
        reader.get_struct(default).map(Self)
    }
}

/// The element type of a list of records. It must name a builder, though nothing is ever built.
struct Any;

impl OwnedStruct for Any {
    type Reader<'a> = Record<'a>;
    type Builder<'a> = Self;
}

impl Introspect for Any {
    fn introspect() -> Type {
        TypeVariant::AnyPointer.into()
    }
}

impl HasStructSize for Any {
    const STRUCT_SIZE: StructSize = StructSize { data: 0, pointers: 0 };
}

impl From<StructBuilder<'_>> for Any {
    fn from(_: StructBuilder) -> Self {
        Self
    }
}

impl SetterInput<Any> for Record<'_> {
    fn set_pointer_builder(
        mut builder: PointerBuilder,
        record: Self,
        canonical: bool,
    ) -> Result<()> {
        builder.set_struct(&record.0, canonical)
    }
}
