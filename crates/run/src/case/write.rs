//! Writes a case as TOML and `.npy` files that read back as the same case.

use std::{
    fmt::Display,
    path::{self, Path},
};

use ipusim_files::write_atomically;

use super::{Buffer, Case, Expectation, Field, Slice, Target, Word, check_name};
use crate::{Array, Error, Source};

/// The `key = value` pairs of one table.
#[derive(Default)]
struct Pairs(Vec<String>);

impl Pairs {
    fn put(self, key: &str, value: impl Display) -> Self {
        self.maybe(key, Some(value))
    }

    fn maybe(mut self, key: &str, value: Option<impl Display>) -> Self {
        let bare = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !key.is_empty();
        let key = if bare { key.into() } else { quote(key) };
        self.0.extend(value.map(|value| format!("{key} = {value}")));
        self
    }

    fn flag(self, key: &str, set: bool) -> Self {
        self.maybe(key, set.then_some(true))
    }

    fn inline(self) -> String {
        format!("{{ {} }}", self.0.join(", "))
    }
}

pub(super) fn write(case: &Case, path: &Path) -> Result<(), Error> {
    let files = Files { folder: path.parent().unwrap_or(path), case: path };
    let mut text = top_level(case, &files)?.0.join("\n") + "\n";
    let defines = case.build.effective_defines().map(|(name, value)| Ok((name, quote(value))));
    text += &section("defines", defines)?;
    text += &section("buffers", case.buffers.iter().map(|it| Ok((&it.name, buffer(it, &files)?))))?;
    for (name, words) in [("registers", &case.registers), ("csr", &case.csr)] {
        text += &section(name, words.iter().map(|(name, value)| Ok((name, word(value)))))?;
    }
    text +=
        &section("expect", case.expect.iter().map(|it| Ok((&it.name, expectation(it, &files)?))))?;
    write_atomically(path, text)
}

/// Where the files of a case go.
struct Files<'a> {
    folder: &'a Path,
    case: &'a Path,
}

impl Files<'_> {
    /// A name beside the case. It includes the case's, so that cases can share a folder.
    fn name(&self, name: &str, suffix: &str) -> Result<String, Error> {
        check_name(name).map_err(|refusal| refusal.within(format!("`{name}`")))?;
        let stem = self.case.file_stem().unwrap_or_default().to_string_lossy();
        Ok(if stem == "case" {
            format!("{name}{suffix}")
        } else {
            format!("{stem}.{name}{suffix}")
        })
    }

    fn array(&self, name: &str, suffix: &str, data: &Array) -> Result<Pairs, Error> {
        let file = self.name(name, suffix)?;
        data.write(self.folder.join(&file))?;
        let dtype = matches!(data.dtype(), crate::DType::F143 | crate::DType::F152)
            .then(|| quote(data.dtype().name()));
        Ok(Pairs::default().put("file", quote(&file)).maybe("dtype", dtype))
    }

    fn source(&self, source: &Source) -> Result<String, Error> {
        match source {
            Source::File(path) => Ok(self.path(path)),
            Source::Text { name, text } => {
                let file = self.name(name, "")?;
                write_atomically(self.folder.join(&file), text)?;
                Ok(quote(&file))
            }
        }
    }

    /// Relative if it is in the case's folder, else absolute.
    fn path(&self, path: &Path) -> String {
        let absolute = |path: &Path| path::absolute(path).unwrap_or_else(|_| path.into());
        let (path, folder) = (absolute(path), absolute(&self.folder.join(".")));
        quote(&path.strip_prefix(folder).unwrap_or(&path).to_string_lossy())
    }
}

fn top_level(case: &Case, files: &Files) -> Result<Pairs, Error> {
    let some = |items: Vec<String>| (!items.is_empty()).then(|| list(items));
    let sources = case.build.sources.iter().map(|it| files.source(it)).collect::<Result<_, _>>()?;
    let fields: String = case.vertex.iter().map(|it| format!("  {},\n", field(it))).collect();
    Ok(Pairs::default()
        .put("arch", quote(case.build.arch.name()))
        .maybe("entry", case.entry.as_deref().map(quote))
        .maybe("context", case.context.map(|context| quote(context.name())))
        .maybe("sources", some(sources))
        .maybe("include", some(case.build.include.iter().map(|it| files.path(it)).collect()))
        .maybe("max_cycles", case.max_cycles)
        .maybe("placement_seed", case.placement_seed)
        .maybe("leftovers_seed", case.leftovers_seed)
        .maybe("vertex", (!fields.is_empty()).then(|| format!("[\n{fields}]"))))
}

fn section<'a>(
    name: &str,
    mut entries: impl Iterator<Item = Result<(&'a String, String), Error>>,
) -> Result<String, Error> {
    let put = |pairs: Pairs, entry: Result<(&String, String), Error>| {
        entry.map(|(key, value)| pairs.put(key, value))
    };
    let Pairs(lines) = entries.try_fold(Pairs::default(), put)?;
    Ok(if lines.is_empty() { String::new() } else { format!("\n[{name}]\n{}\n", lines.join("\n")) })
}

fn buffer(buffer: &Buffer, files: &Files) -> Result<String, Error> {
    let Buffer { name, data, .. } = buffer;
    let pairs = if buffer.initialised {
        files.array(name, ".npy", data)?.flag("per_tile", buffer.per_tile)
    } else {
        let pairs = Pairs::default().put("dtype", quote(data.dtype().name()));
        match data.shape().get(buffer.per_tile.into()..).unwrap_or_default() {
            [len] => pairs.put("len", len),
            shape => pairs.put("shape", format!("{shape:?}")),
        }
    };
    Ok(pairs
        .maybe("align", (buffer.align != Buffer::DEFAULT_ALIGN).then_some(buffer.align))
        .flag("interleaved", buffer.interleaved)
        .maybe("address", buffer.address.map(|address| format!("{address:#x}")))
        .inline())
}

fn expectation(expectation: &Expectation, files: &Files) -> Result<String, Error> {
    let Expectation { name, buffer, offset, data, tolerance, per_tile } = expectation;
    Ok(files
        .array(name, ".expected.npy", data)?
        .maybe("buffer", (buffer != name).then(|| quote(buffer)))
        .maybe("offset", (*offset != 0).then_some(offset))
        .maybe("ulp", tolerance.ulp)
        .maybe("rtol", tolerance.rtol.map(toml::Value::Float))
        .maybe("atol", tolerance.atol.map(toml::Value::Float))
        .flag("per_tile", *per_tile)
        .inline())
}

fn word(word: &Word) -> String {
    match word {
        Word::Bits(bits @ ..=0xffff) => bits.to_string(),
        Word::Bits(bits) => format!("{bits:#x}"),
        Word::Address(name, 0) => quote(&format!("&{name}")),
        Word::Address(name, offset) => quote(&format!("&{name}{offset:+}")),
    }
}

fn field(field: &Field) -> String {
    match field {
        Field::Values(array) => values(array),
        Field::Vector(layout, to) => target(layout.key(), to),
        Field::List { layout, rows, align } => {
            let row = |row: &Target| match row {
                Target::Slice(_) => target("buffer", row).inline(),
                Target::Fields(fields) => list(fields.iter().map(self::field)),
            };
            Pairs::default().put(layout.key(), list(rows.iter().map(row))).maybe("align", *align)
        }
    }
    .inline()
}

fn values(array: &Array) -> Pairs {
    let dtype = array.dtype();
    // TOML cannot spell a NaN's payload, so such a field is written as its bits.
    let (key, mut items): (_, Vec<_>) = if array.values().any(f64::is_nan) {
        (format!("u{}", 8 * dtype.size()), array.bits().map(|bits| format!("{bits:#x}")).collect())
    } else {
        (dtype.to_string(), array.bits().map(|bits| dtype.show(bits)).collect())
    };
    Pairs::default().put(&key, if items.len() == 1 { items.remove(0) } else { list(items) })
}

fn target(key: &str, target: &Target) -> Pairs {
    match target {
        Target::Slice(Slice { name, offset, len }) => Pairs::default()
            .put(key, quote(name))
            .maybe("offset", (*offset != 0).then_some(offset))
            .maybe("len", *len),
        Target::Fields(fields) => Pairs::default().put(key, list(fields.iter().map(field))),
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

fn quote(text: &str) -> String {
    toml::Value::from(text).to_string()
}
