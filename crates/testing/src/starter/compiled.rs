//! Drafts `vertex` and its buffers from what a `.gp` file says of a vertex class.

use ipusim_program::{FieldType, Flow, Vertex, VertexField};
use ipusim_run::printable;
use toml_edit::Key;

use super::{quote, vertex::VertexDraft};

/// How many inner vectors a vector of vectors starts with.
const ROWS: u32 = 3;
/// More than this of a state that cannot be described is left for its author.
const MOST_PADDING: u32 = 4096;

/// A field as a case writes it.
struct Drafted {
    text: String,
    bytes: u32,
    /// Whether it rests on a code that no public file shows.
    is_guess: bool,
}

impl VertexDraft {
    pub fn of_class(vertex: &Vertex) -> Self {
        let (mut draft, mut end) = (Self::default(), 0u32);
        let ends = vertex.fields.iter().skip(1).map(|it| it.offset).chain([vertex.size]);
        for (field, limit) in vertex.fields.iter().zip(ends) {
            let (name, room) = (printable(&field.name), limit.saturating_sub(field.offset));
            let drafted = draft.field(field, room).filter(|it| it.bytes <= room);
            let align = drafted.as_ref().map_or(1, |it| it.bytes.min(4));
            if end.next_multiple_of(align) < field.offset {
                draft.fields.push(format!("  {},  # Padding.", zeros(field.offset - end)));
            }
            let (text, bytes, remark) = match drafted {
                Some(Drafted { text, bytes, is_guess: false }) => (text, bytes, ""),
                Some(Drafted { text, bytes, .. }) => (text, bytes, ": check its type and layout"),
                None => (zeros(room), room, ": its type is not known"),
            };
            draft.fields.push(format!("  {text},  # {name}{remark}"));
            end = field.offset.saturating_add(bytes).min(u32::MAX - 8);
        }
        if !vertex.fields.is_empty() && end.next_multiple_of(4) < vertex.size {
            draft.fields.push(format!("  {},  # The rest of the state.", zeros(vertex.size - end)));
        }
        if draft.buffers.iter().any(|it| it.contains("elements\"")) {
            draft.params.push(
                "elements = 64  # In each vector. Make it exact, so that overruns show.".into(),
            );
        }
        draft
    }

    fn field(&mut self, field: &VertexField, room: u32) -> Option<Drafted> {
        let name = &field.name;
        let pointer = |key: &str, bytes, target: String, is_guess| {
            Some(Drafted { text: format!("{{ {key} = {target} }}"), bytes, is_guess })
        };
        match &field.holds {
            FieldType::Scalar(code) => {
                let (dtype, bytes, is_guess) = scalar(*code)?;
                let value = match dtype {
                    "bool" => "true".into(),
                    "f16" | "f32" => "1.0".into(),
                    _ => self.parameter(name),
                };
                Some(Drafted { text: format!("{{ {dtype} = {value} }}"), bytes, is_guess })
            }
            FieldType::Edge(flow, inner) => match &**inner {
                FieldType::Vector { of, align, layout } => {
                    let (key, bytes, is_guess) = vector(*layout, room);
                    let (_, is_odd) = self.buffer(name, *flow, of, *align, "len = \"elements\"")?;
                    pointer(key, bytes, quote(name), is_guess || is_odd)
                }
                single => pointer(
                    "ptr",
                    4,
                    quote(name),
                    self.buffer(name, *flow, single, 1, "len = 1")?.1,
                ),
            },
            FieldType::Vector { of, layout, .. } => {
                let (key, bytes, is_guess) = vector(*layout, room);
                let FieldType::Edge(flow, inner) = &**of else {
                    let FieldType::Scalar(code) = **of else { return None };
                    let (dtype, _, is_odd) = scalar(code).filter(|it| it.0 != "bool")?;
                    return pointer(
                        key,
                        bytes,
                        format!("[{{ {dtype} = [1, 1, 1, 1] }}]"),
                        is_guess || is_odd,
                    );
                };
                let FieldType::Vector { of, align, layout } = &**inner else { return None };
                let (row_key, _, is_row_guess) = vector(*layout, 4);
                let len = format!("len = \"{ROWS} * elements\"");
                let (size, is_odd) = self.buffer(name, *flow, of, *align, &len)?;
                let row = |row| {
                    let place =
                        format!("offset = \"{} * elements\", len = \"elements\"", row * size);
                    format!("    {{ {row_key} = {}, {place} }},\n", quote(name))
                };
                let rows: String = (0..ROWS).map(row).collect();
                pointer(key, bytes, format!("[\n{rows}  ]"), is_guess || is_row_guess || is_odd)
            }
            FieldType::Unknown => None,
        }
    }

    /// The value of an integer field: a parameter, if its name can be one.
    fn parameter(&mut self, name: &str) -> String {
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let line = format!("{name} = 1");
        if !is_name
            || ["elements", "inf", "nan", "require"].contains(&name)
            || self.params.contains(&line)
        {
            return "1".into();
        }
        self.params.push(line);
        quote(name)
    }

    /// Gives the size of an element, and whether its type is a guess.
    fn buffer(
        &mut self,
        name: &str,
        flow: Flow,
        of: &FieldType,
        align: u32,
        len: &str,
    ) -> Option<(u32, bool)> {
        let &FieldType::Scalar(code) = of else { return None };
        let (dtype, size, is_guess) = scalar(code)?;
        let contents = match dtype {
            _ if flow == Flow::Output => "",
            "f16" | "f32" => ", random = \"normal\"",
            _ => ", fill = 1",
        };
        let dtype = if dtype == "bool" { "u8" } else { dtype };
        let readonly = if flow == Flow::Input { ", readonly = true" } else { "" };
        // No more than the class promises, so that `fuzz` may try the worst.
        let align = if align.is_power_of_two() { align.max(size) } else { size };
        let key = Key::new(name);
        self.buffers.push(format!(
            "{key} = {{ dtype = \"{dtype}\", {len}, align = {align}{contents}{readonly} }}"
        ));
        self.output = self.output.take().or((flow != Flow::Input).then(|| key.to_string()));
        Some((size, is_guess))
    }
}

/// The type, its size, and whether it is a guess from the order of Poplar's list of types.
fn scalar(code: u16) -> Option<(&'static str, u32, bool)> {
    Some(match code {
        3 => ("u8", 1, false),
        7 => ("u32", 4, false),
        8 => ("i32", 4, false),
        14 => ("f32", 4, false),
        1 => ("bool", 1, true),
        2 | 4 => ("i8", 1, true),
        5 => ("u16", 2, true),
        6 => ("i16", 2, true),
        13 => ("f16", 2, true),
        _ => return None,
    })
}

/// As [`scalar`], for a vector's layout.
fn vector(layout: u16, room: u32) -> (&'static str, u32, bool) {
    match (layout, room) {
        (1, _) => ("span", 8, false),
        (2, _) => ("short_span", 4, true),
        (_, ..4) => ("scaled_ptr128", 2, true),
        _ => ("ptr", 4, true),
    }
}

fn zeros(count: u32) -> String {
    format!("{{ u8 = [{}] }}", vec!["0"; count.min(MOST_PADDING) as usize].join(", "))
}
