//! A case as a tree of values. TOML files and Python arguments both become one, so that a single
//! reader gives both the same keys, rules and messages.

use std::{
    fs::File,
    io::Read,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use ipusim_array::{Number, StoredLayout};
use ipusim_program::{Diagnostic, Refusal, Severity, SourceFile, decode_text, name_lookalike};
use toml::de::{DeTable, DeValue};

use super::{Case, Overrides, Template};
use crate::Error;

const MAX_CASE_BYTES: u64 = 4 << 20;

/// A case that has been parsed but not yet understood.
#[derive(Clone, Debug)]
pub struct Document {
    /// The top-level table.
    pub root: Node,
    /// What relative paths are relative to.
    pub folder: PathBuf,
    source: Option<Arc<SourceFile>>,
}

/// A value and, if it came from a file, its place there.
#[derive(Clone, Debug)]
pub struct Node {
    /// The value.
    pub value: Value,
    pub(crate) span: Option<Range<usize>>,
    pub(crate) is_hexadecimal: bool,
}

/// TOML's values, and arrays.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Value {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
    /// Accepted wherever a list of numbers is.
    Array(Box<StoredLayout>, Vec<u8>),
}

/// A key of a table and its value.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key.
    pub key: String,
    /// Its value.
    pub node: Node,
    pub(crate) span: Option<Range<usize>>,
}

/// Where a case was read from, for errors that are only found when it is loaded.
#[derive(Debug)]
pub(crate) struct Origin {
    pub document: Arc<Document>,
    /// The case file, then its arrays and references.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Diagnostic>,
}

impl Origin {
    pub fn new(document: &Arc<Document>, named: Vec<PathBuf>, warnings: Vec<Refusal>) -> Self {
        let own = document.source.iter().map(|source| source.name().into());
        let warnings = warnings.into_iter().map(|it| as_warning(document.locate(it))).collect();
        Self { document: Arc::clone(document), files: own.chain(named).collect(), warnings }
    }
}

pub(crate) fn as_warning(mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.severity = Severity::Warning;
    diagnostic
}

fn locate(source: Option<&Arc<SourceFile>>, refusal: Refusal) -> Diagnostic {
    let span = refusal.span.clone();
    let diagnostic = refusal.into_diagnostic();
    match (source, span) {
        (Some(source), Some(span)) => diagnostic.at(source.span(span), ""),
        (Some(source), None) => diagnostic.note(format!("in the case {}", source.name())),
        (None, _) => diagnostic,
    }
}

impl Document {
    /// A document made in memory, whose paths are relative to the working folder.
    pub fn new(root: Value) -> Self {
        Self { root: root.into(), folder: PathBuf::new(), source: None }
    }

    /// Parses a case file. No array is read yet.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text =
            read_text(path).map_err(|p| p.within(format!("cannot read `{}`", path.display())))?;
        Self::parse(path, text)
    }

    /// Parses the text that a case file has, or will have once it is saved.
    pub fn parse(path: &Path, text: String) -> Result<Self, Error> {
        let source = SourceFile::new(path.display().to_string(), text);
        let root = parse(source.text()).map_err(|refusal| locate(Some(&source), refusal))?;
        Ok(Self { root, folder: path.parent().unwrap_or(path).into(), source: Some(source) })
    }

    /// Its default instance.
    pub fn into_case(self) -> Result<Case, Error> {
        Template::new(self, Overrides::default()).instance(&[])
    }

    pub(crate) fn locate(&self, refusal: Refusal) -> Diagnostic {
        locate(self.source.as_ref(), refusal)
    }
}

fn read_text(path: &Path) -> Result<String, Refusal> {
    // Room for a usual case, which then takes one read.
    let mut bytes = Vec::with_capacity(1 << 12);
    if File::open(path)?.take(MAX_CASE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_CASE_BYTES {
        return Err(Refusal::new(format!("it is larger than {} MiB", MAX_CASE_BYTES >> 20))
            .help("keep large arrays in .npy files"));
    }
    decode_text(&bytes).map_err(|error| Refusal::new(error.to_string()))
}

fn parse(text: &str) -> Result<Node, Refusal> {
    let table = DeTable::parse(text).map_err(|error| syntax_error(text, &error))?;
    convert(DeValue::Table(table.into_inner()), None)
}

/// Reads text as TOML reads a number.
pub(super) fn parse_number(text: &str) -> Option<Number> {
    match convert(DeValue::parse(text.trim()).ok()?.into_inner(), None).ok()?.value {
        Value::Integer(value) => Some(Number::Integer(value)),
        Value::Float(value) => Some(Number::Float(value)),
        _ => None,
    }
}

fn syntax_error(text: &str, error: &toml::de::Error) -> Refusal {
    let refusal = Refusal::new(error.message());
    let Some(span) = error.span() else { return refusal };
    let at = text.floor_char_boundary(span.start);
    let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[line_start..].lines().next().unwrap_or("");
    let code = line.split('#').next().unwrap_or(line);
    for (offset, character) in code.char_indices() {
        if let Some((name, meant)) = name_lookalike(character) {
            let at = line_start + offset;
            let help = match meant {
                "" => "delete it".into(),
                " " => "type a plain space instead".into(),
                _ => format!("type `{meant}` instead"),
            };
            return Refusal::new(format!("this is {name}")).help(help).at(&Some(at..at + 1));
        }
    }
    let refusal = refusal.at(&Some(span));
    if code.starts_with("```") {
        return refusal.help("this is a Markdown code fence; delete it and the one at the end");
    }
    if code.contains('\\') {
        refusal.help("write paths with `/`, or in single quotes")
    } else {
        refusal
    }
}

fn convert(value: DeValue, span: Option<Range<usize>>) -> Result<Node, Refusal> {
    let refuse = |message| Refusal::new(message).at(&span);
    let child = |value: toml::Spanned<DeValue>| {
        let span = value.span();
        convert(value.into_inner(), Some(span))
    };
    let is_hexadecimal = matches!(&value, DeValue::Integer(digits) if digits.radix() == 16);
    let value = match value {
        DeValue::Boolean(flag) => Value::Bool(flag),
        DeValue::String(text) => Value::Text(text.into_owned()),
        DeValue::Integer(digits) => Value::Integer(
            i128::from_str_radix(digits.as_str(), digits.radix())
                .map_err(|_| refuse("this integer is too large"))?,
        ),
        DeValue::Float(digits) => {
            Value::Float(digits.as_str().parse().map_err(|_| refuse("this is not a number"))?)
        }
        DeValue::Datetime(_) => return Err(refuse("a case has no use for a date; quote it")),
        DeValue::Array(items) => {
            Value::List(items.into_iter().map(child).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let mut entries = Vec::with_capacity(table.len());
            for (key, value) in table {
                let span = Some(key.span());
                entries.push(Entry {
                    key: key.into_inner().into_owned(),
                    node: child(value)?,
                    span,
                });
            }
            entries.sort_by_key(|entry| entry.span.as_ref().map(|span| span.start));
            Value::Table(entries)
        }
    };
    Ok(Node { value, span, is_hexadecimal })
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, span: None, is_hexadecimal: false }
    }
}

/// A null is left out of its table. A float becomes text, which serves for a define too.
impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Bool(flag) => Value::Bool(flag),
            Json::Number(number) if let Some(value) = number.as_i128() => Value::Integer(value),
            Json::String(text) => Value::Text(text),
            Json::Array(items) => {
                Value::List(items.into_iter().map(|it| Value::from(it).into()).collect())
            }
            Json::Object(entries) => {
                let given = entries.into_iter().filter(|(_, value)| !value.is_null());
                Value::Table(given.map(|(key, value)| Entry::new(key, value.into())).collect())
            }
            other => Value::Text(other.to_string()),
        }
    }
}

impl Entry {
    /// An entry that is in no file.
    pub fn new(key: impl Into<String>, value: Value) -> Self {
        Self { key: key.into(), node: value.into(), span: None }
    }
}

impl Node {
    pub(crate) fn refuse(&self, message: impl Into<String>) -> Refusal {
        Refusal::new(message).at(&self.span)
    }

    pub(crate) fn expected(&self, what: &str) -> Refusal {
        let found = match &self.value {
            Value::Bool(flag) => flag.to_string(),
            Value::Integer(value) => value.to_string(),
            Value::Float(value) => format!("{value:?}"),
            Value::Text(_) => "a string".into(),
            Value::List(_) => "a list".into(),
            Value::Table(_) => "a table".into(),
            Value::Array(..) => "an array".into(),
        };
        self.refuse(format!("expected {what}, found {found}"))
    }

    pub(crate) fn flag(&self) -> Result<bool, Refusal> {
        let Value::Bool(flag) = self.value else { return Err(self.expected("true or false")) };
        Ok(flag)
    }

    pub(crate) fn text(&self) -> Result<&str, Refusal> {
        let Value::Text(text) = &self.value else { return Err(self.expected("a string")) };
        Ok(text)
    }

    /// Reads a string with `parse`, whose problems are then this node's.
    pub(crate) fn parse<T>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        parse(self.text()?).map_err(|refusal| refusal.at(&self.span))
    }

    /// The value of a key, if this is a table that has it.
    pub fn child(&self, key: &str) -> Option<&Node> {
        let Value::Table(entries) = &self.value else { return None };
        Table(entries).get(key)
    }

    /// The node at a path such as `steps.1.registers.m0`, or else the last one on the way there.
    pub(crate) fn find(&self, path: &str) -> &Node {
        let after = |key: &str| {
            let rest = path.strip_prefix(key)?;
            if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
        };
        let next = match &self.value {
            // Names may have dots in them, so the longest that fits is the one.
            Value::Table(entries) => {
                let fitting = entries.iter().filter_map(|it| Some((&it.node, after(&it.key)?)));
                fitting.min_by_key(|(_, rest)| rest.len())
            }
            Value::List(items) => {
                let index = path.split('.').next().unwrap_or(path);
                index.parse().ok().and_then(|it: usize| items.get(it)).zip(after(index))
            }
            _ => None,
        };
        next.filter(|_| !path.is_empty()).map_or(self, |(node, rest)| node.find(rest))
    }

    /// The items of a list. Any other value stands for a list of itself.
    pub(crate) fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    pub(crate) fn entries(&self) -> Result<&[Entry], Refusal> {
        let Value::Table(entries) = &self.value else { return Err(self.expected("a table")) };
        Ok(entries)
    }

    /// A table that may have only the keys in `known`.
    pub(crate) fn table(&self, known: &[&str]) -> Result<Table<'_>, Refusal> {
        let entries = self.entries()?;
        match entries.iter().find(|entry| !known.contains(&entry.key.as_str())) {
            Some(Entry { key, span, .. }) => {
                Err(Refusal::unknown("key", key, known.iter().copied()).at(span))
            }
            None => Ok(Table(entries)),
        }
    }
}

/// A table whose keys are known to be valid.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a>(pub &'a [Entry]);

impl<'a> Table<'a> {
    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.0.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// Reads the value of `key`, if there is one.
    pub fn read<T>(
        self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T, Refusal>,
    ) -> Result<Option<T>, Refusal> {
        self.get(key).map(read).transpose()
    }
}
