//! The keys of a case, each stated once. What depends on the program is left to the loader.

use ipusim_array::Number;
use ipusim_program::Refusal;
use serde_json::{Value as Json, json};

use super::{
    Case, EntryContext, Stacks, Step, Word,
    document::{Node, Table, Value},
    params::ParamKeys,
    reader::Reader,
    setting::{self, Keys, Listed, Setting, Written, keys},
    vertex_keys,
    write::Writer,
};
use crate::{Arch, Source};

// A key may depend on those above it.
keys!(Case {
    /// The architecture. The default is ipu21.
    arch = build.arch,
    /// The symbol to start at. The default is `main`.
    entry = entry,
    /// Who runs the entry. The default is the supervisor for code under `.supervisor`, else one worker.
    context = context,
    /// Assembly sources and objects to link.
    sources = build.sources,
    /// Folders to search for `#include`.
    include = build.include,
    /// Preprocessor defines: integers, strings, or `{ expr = "..." }`.
    defines = build.defines,
    /// A budget: the case fails if it takes more cycles.
    max_cycles = max_cycles,
    /// Moves the buffers to other addresses that satisfy the same constraints.
    placement_seed = placement_seed,
    /// Fills unset registers, accumulators, weights and memory with noise.
    leftovers_seed = leftovers_seed,
    /// Seeds each worker's generator, differently.
    prng_seed = prng_seed,
    /// Data to place in tile memory.
    buffers = buffers,
    /// Lists of buffers that are always in different memory elements.
    apart = apart,
    /// The bytes after any buffer that may be loaded. The default is 64.
    overread = overread,
    /// The sizes of the stacks and of the workers' scratch.
    stack = stack,
    /// Findings that are meant, each with its `kind`, where it is `at`, and `why`.
    allow = allow,
    /// Registers at entry: an integer, "&NAME" or "&NAME+BYTES".
    registers = registers,
    /// The fields of the vertex state, in order.
    vertex = vertex,
    /// Supervisor CSRs at entry.
    csr = csr,
    /// What memory should hold at the end.
    expect = expect,
    /// Several calls on the same memory.
    steps = steps,
    /// Tiles that exchange data, each with what it adds to the case or replaces.
    tiles = tiles,
});

keys!(Step {
    /// The symbol to start at.
    entry = entry,
    /// Who runs it, in place of the case's `context`.
    context = context,
    /// Sources, in place of the case's.
    sources = sources,
    /// Defines, besides the case's.
    defines = defines,
    /// A budget for this call.
    max_cycles = max_cycles,
    /// Registers at entry, besides the case's.
    registers = registers,
    /// The vertex state, in place of the case's.
    vertex = vertex,
    /// Supervisor CSRs at entry, besides the case's.
    csr = csr,
    /// What memory should hold after this call.
    expect = expect,
});

keys!(Stacks {
    /// The supervisor's stack in bytes. The default is 4096.
    supervisor = supervisor,
    /// Each worker's stack in bytes. The default is 1024.
    worker = worker,
    /// Each worker's scratch in bytes. The default is 1024.
    scratch = scratch,
});

/// Every key that a case may have at its top level.
pub fn case_keys() -> Vec<&'static str> {
    [Case::NAMES, ParamKeys::NAMES].concat()
}

/// The JSON Schema of a case file.
pub fn case_schema() -> Json {
    setting::closed_schema([Case::default().describe(), ParamKeys::default().describe()].concat())
}

/// Whether an entry of this name in a table is more likely a top-level key that is too far down.
pub(super) fn is_top_level(key: &str) -> bool {
    // Cases have always been free to give these names to defines.
    const ALSO_NAMES: [&str; 10] = [
        "seed",
        "steps",
        "stack",
        "params",
        "require",
        "apart",
        "overread",
        "prng_seed",
        "allow",
        "tiles",
    ];
    Case::NAMES.contains(&key) && !ALSO_NAMES.contains(&key)
}

impl Listed for Step {}

impl Setting for Step {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let step: Self = setting::read_table(node, reader)?;
        if step.entry.is_empty() {
            return Err(node.refuse("this step has no `entry`"));
        }
        Ok(step)
    }

    fn write(&self, writer: &Writer) -> Written {
        setting::write_table(self, &writer.for_next_step())
    }

    fn schema() -> Json {
        setting::closed_schema(Self::default().describe())
    }
}

impl Setting for Stacks {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        setting::read_table(node, reader)
    }

    fn write(&self, writer: &Writer) -> Written {
        setting::write_table(self, writer)
    }

    fn schema() -> Json {
        setting::closed_schema(Self::default().describe())
    }
}

/// The groups of `apart`.
impl Setting for Vec<Vec<String>> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let group = |item: &Node| match Vec::<String>::read(item, reader)? {
            names if names.len() > 1 => Ok(names),
            _ => Err(item
                .refuse("expected a list of two or more buffers")
                .help(r#"write `apart = [["x", "y"]]`"#)),
        };
        node.items().iter().map(group).collect()
    }

    fn write(&self, _: &Writer) -> Written {
        let groups = self.iter().map(toml_edit::Value::from_iter);
        Ok((!self.is_empty()).then(|| groups.collect()))
    }

    fn schema() -> Json {
        json!({ "type": "array", "items": { "type": "array", "items": String::schema() } })
    }
}

impl Setting for Arch {
    fn read(node: &Node, _: &mut Reader) -> Result<Self, Refusal> {
        node.parse(Arch::named)
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(Some(self.name().into()))
    }

    fn schema() -> Json {
        json!({ "enum": Arch::ALL.map(Arch::name) })
    }
}

impl Setting for EntryContext {
    fn read(node: &Node, _: &mut Reader) -> Result<Self, Refusal> {
        node.parse(|name| {
            let found = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name));
            found.ok_or_else(|| Refusal::unknown("context", name, Self::ALL.map(Self::name)))
        })
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(Some(self.name().into()))
    }

    fn schema() -> Json {
        json!({ "enum": Self::ALL.map(Self::name) })
    }
}

impl Listed for Source {}

impl Setting for Source {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        Setting::read(node, reader).map(Source::File)
    }

    fn write(&self, writer: &Writer) -> Written {
        match self {
            Source::File(path) => path.write(writer),
            Source::Image { name, .. } => {
                Err(crate::Error::new(format!("a case file cannot hold the image {name}")))
            }
            Source::Text { name, text } => writer.text_file(name, text).map(Some),
        }
    }

    fn schema() -> Json {
        String::schema()
    }
}

/// Defines.
impl Setting for Vec<(String, String)> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        setting::read_named(node, reader, "define", |entry, reader| {
            let text = match &entry.node.value {
                Value::Integer(value) => value.to_string(),
                Value::Bool(flag) => u8::from(*flag).to_string(),
                Value::Text(text) => text.clone(),
                Value::Table(entries) if let Some(expression) = Table(entries).get("expr") => {
                    entry.node.table(&["expr"])?;
                    reader.integer::<i128>(expression)?.to_string()
                }
                _ => return Err(entry.node.expected("an integer or a string")),
            };
            Ok((entry.key.clone(), text))
        })
    }

    fn write(&self, _: &Writer) -> Written {
        setting::write_named(self.iter().map(|(name, text)| (name, Ok(Some(text.into())))))
    }

    fn schema() -> Json {
        let expression = setting::closed_schema([("expr", i64::schema())]);
        let plain = json!({ "type": ["integer", "string", "boolean"] });
        setting::named_schema(json!({ "anyOf": [plain, expression] }))
    }
}

/// Registers or CSRs.
impl Setting for Vec<(String, Word)> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let noun = if reader.key == "csr" { "CSR" } else { "register" };
        setting::read_named(node, reader, noun, |entry, reader| {
            Ok((entry.key.clone(), word(&entry.node, reader)?))
        })
    }

    fn write(&self, _: &Writer) -> Written {
        let value = |word: &Word| match word {
            Word::Bits(bits @ ..=0xffff) => i64::from(*bits).into(),
            Word::Bits(bits) => setting::hexadecimal((*bits).into()),
            Word::Address(name, 0) => format!("&{name}").into(),
            Word::Address(name, offset) => format!("&{name}{offset:+}").into(),
        };
        setting::write_named(self.iter().map(|(name, word)| (name, Ok(Some(value(word))))))
    }

    fn schema() -> Json {
        setting::named_schema(json!({ "type": ["integer", "string", "boolean", "object"] }))
    }
}

fn word(node: &Node, reader: &mut Reader) -> Result<Word, Refusal> {
    match &node.value {
        Value::Text(text) if let Some(address) = text.trim().strip_prefix('&') => {
            let (name, offset) = reader.name_and_offset(address)?;
            Ok(Word::Address(name.into(), offset))
        }
        Value::Text(name)
            if reader.buffers.iter().any(|it| it.name == *name) && reader.number(node).is_err() =>
        {
            let refusal = node.expected("an integer, \"&NAME\" or \"&NAME+BYTES\"");
            Err(refusal.help(format!("the buffer's address is \"&{name}\"")))
        }
        Value::Table(_) => vertex_keys::packed_word(node, reader).map(Word::Bits),
        Value::List(_) | Value::Array(..) => {
            Err(node.expected("an integer, \"&NAME\" or \"&NAME+BYTES\""))
        }
        _ => match reader.number(node)? {
            Number::Integer(..0) => Ok(Word::Bits(reader.integer::<i32>(node)? as u32)),
            Number::Integer(_) => Ok(Word::Bits(reader.integer(node)?)),
            value => Err(node
                .refuse("a float could be meant as f32, as f16 or as an integer")
                .help(format!("write `{{ f32 = {value} }}` or `{{ f16 = [{value}, {value}] }}`"))),
        },
    }
}
