//! Drafts `vertex`, with a buffer for each pointer and a parameter for each integer.

use ipusim_isa::{LaneType, Register};

use super::state::{FieldUse, StateUse};

/// A load from further in is no field.
const MOST_BYTES: u32 = 1024;
/// Words of a symbol that say nothing about its field.
const FILLER: &[&str] =
    &["state", "vertex", "vbase", "vos", "voff", "offset", "off", "ptr", "arg", "m", "v", "w"];
/// Names that a parameter or a Python argument cannot have, and our own.
const RESERVED: &[&str] = &["inf", "nan", "require", "lambda", "from", "is", "len"];

/// Lines of a case.
#[derive(Default)]
pub struct VertexDraft {
    pub fields: Vec<String>,
    pub params: Vec<String>,
    pub buffers: Vec<String>,
    /// The first buffer that is stored to.
    pub output: Option<String>,
}

impl VertexDraft {
    /// `taken` are the names of other parameters.
    pub fn new(state: &StateUse, mut taken: Vec<String>) -> Self {
        let (mut draft, mut end, mut sizes) = (Self::default(), 0u32, Vec::new());
        for (&offset, field) in state.fields.range(..MOST_BYTES) {
            if offset < end || offset % field.bytes != 0 {
                continue;
            }
            if end.next_multiple_of(field.bytes) < offset {
                let zeros = vec!["0"; (offset - end) as usize].join(", ");
                draft.fields.push(format!("  {{ u8 = [{zeros}] }},  # Not read."));
            }
            end = offset + field.bytes;
            let name = name(field).filter(|it| !taken.contains(it) && !RESERVED.contains(&&it[..]));
            let name = name.unwrap_or_else(|| format!("field_{offset}"));
            taken.push(name.clone());
            let text = if field.is_loaded_through || field.is_stored_through {
                draft.buffers.push(buffer(&name, field));
                draft.output = draft.output.or(field.is_stored_through.then(|| name.clone()));
                format!("{} = \"{name}\"", if field.bytes == 2 { "scaled_ptr128" } else { "ptr" })
            } else if field.is_float {
                match (field.bytes, field.lanes) {
                    (1, _) => "u8 = 1",
                    (2, _) => "f16 = 1.0",
                    (_, Some(LaneType::F16)) => "f16 = [1.0, 1.0]",
                    _ => "f32 = 1.0",
                }
                .into()
            } else {
                draft.params.push(format!("{name} = {{ min = 1, max = 32, default = 8 }}"));
                sizes.push(name.clone());
                format!("u{} = \"{name}\"", 8 * field.bytes)
            };
            let line = field.site.as_ref().map(|it| format!(", read on line {}", it.span.line()));
            draft
                .fields
                .push(format!("  {{ {text} }},  # Byte {offset}{}.", line.unwrap_or_default()));
        }
        if !draft.buffers.is_empty() {
            draft.params.push(match &sizes[..] {
                [] => "len = 256  # Elements in each buffer.".into(),
                _ => format!(
                    "len = \"32 * {}\"  # Elements in each buffer. Make it exact, so that overruns show.",
                    sizes[..sizes.len().min(2)].join(" * ")
                ),
            });
        }
        draft
    }
}

fn buffer(name: &str, field: &FieldUse) -> String {
    let (dtype, random) = match field.lanes {
        Some(LaneType::F16) | None => ("f16", "normal"),
        Some(LaneType::F32) => ("f32", "normal"),
        Some(LaneType::F8) => ("f143", "normal"),
        Some(LaneType::U8) => ("u8", "bits"),
        Some(LaneType::U16 | LaneType::Mask16) => ("u16", "bits"),
        Some(LaneType::I32) => ("i32", "bits"),
        Some(LaneType::U32 | LaneType::Mask32) => ("u32", "bits"),
    };
    let options = [
        (field.is_loaded_through, &format!(", random = \"{random}\"")[..]),
        (!field.is_stored_through, ", readonly = true"),
        (field.needs_interleaved, ", interleaved = true, align = 16"),
    ]
    .map(|(applies, text)| if applies { text.to_owned() } else { String::new() });
    format!("{name} = {{ dtype = \"{dtype}\", len = \"len\"{} }}", options.concat())
}

/// From `ld32 $count, $mvertex_base, STATE_QUADS / 4`: `quads`, or failing that `count`.
fn name(field: &FieldUse) -> Option<String> {
    let (_, operands) = field.site.as_ref()?.span.text().split_once(char::is_whitespace)?;
    let words = |text| {
        let words = str::split(text, |c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))
    };
    let offset = operands.rsplit(',').next().filter(|it| !it.contains(['$', '\\']));
    let register = operands.split(',').next().filter(|it| !it.contains('\\'));
    let symbol = offset.into_iter().chain(register).flat_map(words).next()?;
    let lower = symbol.to_ascii_lowercase();
    let kept: Vec<&str> = lower.split('_').filter(|word| !FILLER.contains(word)).collect();
    let name = kept.join("_");
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic());
    (is_name && Register::from_name(&name).is_none())
        .then(|| if name == "in" { "input".into() } else { name })
}
