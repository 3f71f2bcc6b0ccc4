//! The vertex state of the current call, read back from memory field by field.

use ipusim_isa::{Register, memory};
use ipusim_run::{DType, Field, ListLayout, VectorLayout};
use ipusim_tile::{Context, ContextState};

use crate::{PrintFormat, Session, TypedPlace, error::Result, place::describe_type, text::table};

impl Session {
    pub(crate) fn vertex_lines(&self) -> Result<Vec<String>> {
        let (loaded, step) = (self.loaded(), self.now().step);
        let (call, fields) = (&loaded.calls[step], loaded.case.calls().swap_remove(step).vertex);
        let (name, start) = (&call.name, call.vertex.start);
        let mut lines = vec![match fields.len() {
            0 => format!("The case gives `{name}` no vertex state."),
            _ => format!("The vertex state of `{name}` is at {start:#x}:"),
        }];
        let (mut address, mut rows) = (start, Vec::new());
        for field in &fields {
            let (kind, mut place) = layout(field);
            let align = if matches!(field, Field::List { .. }) { 4 } else { place.dtype.size() };
            place.offset = address.next_multiple_of(align as u32);
            rows.push(vec![
                format!("  +{}", place.offset - start),
                kind,
                self.field(field, &place)?,
            ]);
            address = place.range().end;
        }
        lines.extend(table(&rows, |_| false));
        let (context, tile) = (self.context(), self.tile());
        if context != Context::SUPERVISOR && tile.state(context) == ContextState::Running {
            let own = tile.register(context, Register::VERTEX_BASE);
            let line = || format!("In {context}, $mvertex_base is {}.", self.pointer(own));
            lines.extend((own != start).then(line));
        }
        Ok(lines)
    }

    fn field(&self, field: &Field, place: &TypedPlace) -> Result<String> {
        let data = place.read(self.tile())?;
        let parts: Vec<u32> = data.bits().map(|it| it as u32).collect();
        let split = |word: u32, bits: u32| (word & ((1 << bits) - 1), word >> bits);
        let counted = |(address, count), unit| format!("{}, {count} {unit}", self.pointer(address));
        Ok(match field {
            Field::Vector(layout, _) => match layout {
                VectorLayout::Span => counted((parts[0], parts[1]), "elements"),
                VectorLayout::ShortSpan => counted(split(parts[0], 20), "elements"),
                VectorLayout::ScaledPointer32 => self.pointer(memory::BASE + 4 * parts[0]),
                VectorLayout::ScaledPointer64 => self.pointer(8 * parts[0]),
                VectorLayout::ScaledPointer128 => self.pointer(16 * parts[0]),
                _ => self.pointer(parts[0]),
            },
            Field::List { layout: ListLayout::DeltaN, .. } => {
                counted(split(parts[0] | parts[1] << 16, 20), "rows")
            }
            Field::List { .. } => {
                let ((base, high), (_, low)) = (split(parts[0], 24), split(parts[1], 24));
                counted((base, high << 8 | low), "rows")
            }
            _ => PrintFormat::default().array(&data),
        })
    }
}

/// A field's key in a case, and what it is stored as.
fn layout(field: &Field) -> (String, TypedPlace) {
    let (key, dtype, count) = match field {
        Field::Values(array) => {
            let shape = if array.len() == 1 { &[] } else { array.shape() };
            let key = describe_type(array.dtype(), shape).to_string();
            return (key, TypedPlace::memory(0, array.dtype(), shape));
        }
        Field::Vector(VectorLayout::Span, _) => ("span", DType::U32, 2),
        Field::Vector(VectorLayout::ShortSpan, _) => ("short_span", DType::U32, 1),
        Field::Vector(VectorLayout::ScaledPointer32, _) => ("scaled_ptr32", DType::U16, 1),
        Field::Vector(VectorLayout::ScaledPointer64, _) => ("scaled_ptr64", DType::U16, 1),
        Field::Vector(VectorLayout::ScaledPointer128, _) => ("scaled_ptr128", DType::U16, 1),
        Field::List { layout: ListLayout::DeltaN, .. } => ("deltan", DType::U16, 3),
        Field::List { .. } => ("deltan_elements", DType::U32, 2),
        _ => ("ptr", DType::U32, 1),
    };
    (key.into(), TypedPlace::memory(0, dtype, &[count]))
}
