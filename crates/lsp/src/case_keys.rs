//! Completion and hover for the keys of a case, from its JSON Schema.

use std::sync::{Arc, LazyLock};

use ipusim_program::SourceFile;
use lsp_types::{CompletionItem, CompletionItemKind, Documentation, Hover};
use serde_json::Value as Json;

use crate::hover::{hover_over, markdown};

static SCHEMA: LazyLock<Json> = LazyLock::new(ipusim_run::case_schema);

/// The keys that lead to the end of some TOML, which need not be whole.
#[derive(Default)]
struct Place {
    tables: Vec<String>,
    /// What has been typed of the last key, or all of it once a value has begun.
    key: String,
    in_value: bool,
}

impl Place {
    /// `None` in a comment.
    fn at_end_of(text: &str) -> Option<Self> {
        let (mut place, mut header) = (Self::default(), 0);
        // For each open bracket, the depth of the path that a comma or its end goes back to.
        let mut brackets: Vec<(char, usize, String)> = Vec::new();
        let (mut characters, mut quote) = (text.chars(), None);
        while let Some(next) = characters.next() {
            match next {
                '\n' if brackets.is_empty() => {
                    quote = None;
                    place.start_key(header);
                }
                _ if quote == Some(next) => quote = None,
                _ if quote.is_some() => place.key.extend((!place.in_value).then_some(next)),
                '"' | '\'' => quote = Some(next),
                '#' if brackets.is_empty() => {
                    characters.find(|&it| it == '\n')?;
                    place.start_key(header);
                }
                '#' => _ = characters.find(|&it| it == '\n')?,
                '[' if !place.in_value => place.start_key(0),
                ']' | '.' if !place.in_value && !place.key.is_empty() => {
                    place.tables.push(std::mem::take(&mut place.key));
                    header = if next == ']' { place.tables.len() } else { header };
                }
                '[' | '{' if place.in_value => {
                    brackets.push((next, place.tables.len(), place.key.clone()));
                    if next == '{' {
                        place.tables.push(std::mem::take(&mut place.key));
                        place.in_value = false;
                    }
                }
                ']' | '}' if let Some((_, depth, key)) = brackets.pop() => {
                    place.tables.truncate(depth);
                    (place.key, place.in_value) = (key, true);
                }
                ',' if let Some(&('{', depth, _)) = brackets.last() => place.start_key(depth + 1),
                '=' => place.in_value = true,
                _ if !place.in_value && is_key_character(next) => place.key.push(next),
                _ => {}
            }
        }
        Some(place)
    }

    fn start_key(&mut self, depth: usize) {
        self.tables.truncate(depth);
        (self.key, self.in_value) = (String::new(), false);
    }

    /// The schemas that the table may follow.
    fn table(&self) -> Vec<&'static Json> {
        self.tables.iter().fold(vec![&*SCHEMA], |schemas, key| {
            let child =
                |it: &'static Json| it["properties"].get(key).or(it.get("additionalProperties"));
            schemas.into_iter().filter_map(child).flat_map(alternatives).collect()
        })
    }

    fn key(&self) -> Option<&'static Json> {
        self.table().into_iter().find_map(|table| table["properties"].get(&self.key))
    }
}

fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// A schema, its choices, and its items if it is a list.
fn alternatives(schema: &Json) -> Vec<&Json> {
    let inner = schema["anyOf"].as_array().into_iter().flatten().chain(schema.get("items"));
    std::iter::once(schema).chain(inner.flat_map(alternatives)).collect()
}

pub fn complete(file: &SourceFile, offset: usize) -> Vec<CompletionItem> {
    let before = &file.text()[..offset];
    let Some(place) = Place::at_end_of(before) else { return Vec::new() };
    let item = |label: String, kind, about: Option<&str>| CompletionItem {
        label,
        kind: Some(kind),
        documentation: about.map(|it| Documentation::MarkupContent(markdown(it.into()))),
        ..CompletionItem::default()
    };
    if place.in_value {
        let quoted = before.trim_end_matches(is_key_character).ends_with(['"', '\'']);
        let values = place.key().and_then(|key| key["enum"].as_array()).into_iter().flatten();
        let spell = |it: &Json| it.as_str().filter(|_| quoted).map_or(it.to_string(), String::from);
        return values.map(|it| item(spell(it), CompletionItemKind::ENUM_MEMBER, None)).collect();
    }
    let keys = place.table().into_iter().find_map(|table| table["properties"].as_object());
    let key = |(name, schema): (&String, &Json)| {
        item(name.clone(), CompletionItemKind::FIELD, schema["description"].as_str())
    };
    keys.into_iter().flatten().map(key).collect()
}

pub fn hover(file: &Arc<SourceFile>, offset: usize) -> Option<Hover> {
    let text = file.text();
    let end = text.len() - text[offset..].trim_start_matches(is_key_character).len();
    let place = Place::at_end_of(&text[..end]).filter(|place| !place.in_value)?;
    let about = place.key()?["description"].as_str()?;
    Some(hover_over(&file.span(end - place.key.len()..end), about.into()))
}
