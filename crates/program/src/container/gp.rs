//! A `.gp` file is one Cap'n Proto message: for each target, ELF objects and a table of vertices.
//!
//! Graphcore publishes no schema, so fields are read by position, as public files have them.

use capnp::message::ReaderOptions;
use ipusim_isa::Arch;

use super::record::{Record, text};
use crate::{Diagnostic, FieldType, Flow, Object, Vertex, VertexField, read_elf};

/// Bounds the unpacked message, and the work of following its pointers.
const MAX_WORDS: usize = Object::MAX_TABLE_BYTES / 8;
/// Types refer to each other by number, so a damaged one may hold itself.
const DEEPEST_TYPE: usize = 6;

/// Reads the target for `arch`, or else the latest that also runs on it.
pub fn read_gp(name: &str, file: &[u8], arch: Arch) -> Result<Object, Diagnostic> {
    let damaged = |error: capnp::Error| {
        Diagnostic::error(format!("cannot read {name}: it is damaged, cut short or not from popc"))
            .note(error.to_string())
    };
    let options = *ReaderOptions::new().traversal_limit_in_words(Some(MAX_WORDS));
    // A plain message starts with a small 32-bit count. Packing leaves out its zero bytes.
    let message = match file {
        [_, 0, 0, 0, ..] => capnp::serialize::read_message(file, options),
        _ => capnp::serialize_packed::read_message(file, options),
    };
    let message = message.map_err(damaged)?;
    let targets = message.get_root().and_then(|root: Record| root.records(0)).map_err(damaged)?;
    let names = targets.iter().map(|target| target.text(0)).collect::<Result<Vec<_>, _>>();
    let names = names.map_err(damaged)?;
    let mut runnable = Arch::ALL.into_iter().rev().filter(|&it| it <= arch);
    let chosen = runnable.find_map(|it| names.iter().position(|name| name == it.name()));
    let target = targets[chosen.ok_or_else(|| no_target(name, &names, arch))?];
    // Later SDKs give the name twice.
    let table = if target.pointers() > 3 { 2 } else { 1 };
    let objects = target.blobs(table + 1).map_err(damaged)?.iter();
    let object = super::join(name, objects.map(|bytes| read_elf(name, bytes.map_err(damaged)?)))?;
    Ok(Object { vertices: target.record(table).and_then(vertices).map_err(damaged)?, ..object })
}

fn no_target(name: &str, targets: &[String], arch: Arch) -> Diagnostic {
    let error = Diagnostic::error(format!("{name} holds no code for {arch}")).note(match targets {
        [] => "it has no targets".into(),
        _ => format!("its targets are {}", targets[..targets.len().min(8)].join(", ")),
    });
    match Arch::ALL.into_iter().find(|it| targets.iter().any(|name| name == it.name())) {
        Some(later) => error.help(format!("use `--arch {later}`")),
        None => error.help(format!("compile it again, with `popc --target {arch}`")),
    }
}

fn vertices(table: Record) -> capnp::Result<Vec<Vertex>> {
    let (tables, entries) = (table.record(0)?, table.records(1)?);
    let (fields, classes, types) = (tables.records(0)?, tables.records(1)?, tables.records(2)?);
    let mut vertices = Vec::new();
    for (class, entry) in classes.into_iter().zip(entries) {
        let (name, entry, size) = (class.text(0)?, entry.text(0)?, class.record(1)?.u32(0));
        vertices.push(Vertex { name, entry, size, fields: Vec::new() });
    }
    let names = tables.blobs(3)?;
    for field in fields {
        let (owner, name) = (vertices.get_mut(field.u32(0) as usize), names.try_get(field.u32(1)));
        let orphan = || capnp::Error::failed("a field has no vertex or no name".into());
        let ((owner, name), place) = (owner.zip(name).ok_or_else(orphan)?, field.record(0)?);
        let holds = field_type(&types, place.u32(0), DEEPEST_TYPE);
        owner.fields.push(VertexField { name: text(name?), offset: place.u32(1), holds });
    }
    vertices.iter_mut().for_each(|vertex| vertex.fields.sort_by_key(|field| field.offset));
    Ok(vertices)
}

fn field_type(types: &[Record], index: u32, depth: usize) -> FieldType {
    let Some(entry) = types.get(index as usize).filter(|_| depth > 0) else {
        return FieldType::Unknown;
    };
    let inner = || Box::new(field_type(types, entry.u32(1), depth - 1));
    match entry.u16(0) {
        0 => FieldType::Scalar(entry.u16(1)),
        1 => FieldType::Edge(Flow::Input, inner()),
        2 => FieldType::Vector { of: inner(), align: entry.u32(2), layout: entry.u16(7) },
        3 => FieldType::Edge(Flow::Output, inner()),
        4 => FieldType::Edge(Flow::InOut, inner()),
        _ => FieldType::Unknown,
    }
}
