//! What may be typed at the cursor. The editor narrows the list.

use std::collections::BTreeMap;

use ipusim_asm::{Name, NameKind};
use ipusim_isa::{Operation, Register, csr};
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionTextEdit, TextEdit};

use crate::{
    Reference,
    cursor::{Cursor, PREPROCESSOR_DIRECTIVES, first_word},
    hover::markdown,
    position,
};

/// By label, its rank, kind and detail. The source's own names rank first.
#[derive(Default)]
struct Offers(BTreeMap<String, (u8, Kind, String)>);

impl Offers {
    fn add(&mut self, label: impl Into<String>, kind: Kind, detail: impl Into<String>) {
        self.0.entry(label.into()).or_insert((1, kind, detail.into()));
    }

    fn add_name(&mut self, sigil: &str, name: &Name) {
        let kind = match name.kind {
            NameKind::Define if !sigil.is_empty() => Kind::VARIABLE,
            NameKind::Define | NameKind::Symbol(_) => Kind::CONSTANT,
            NameKind::Macro => Kind::FUNCTION,
            NameKind::Label => Kind::REFERENCE,
        };
        let rank = u8::from(name.span.file().name().starts_with("<built-in>"));
        self.0.insert(format!("{sigil}{}", name.text), (rank, kind, line_of(name).into()));
    }
}

fn line_of(name: &Name) -> &str {
    name.span.file().line(name.span.line()).unwrap_or("").trim()
}

pub fn complete(cursor: Cursor) -> Vec<CompletionItem> {
    if cursor.is_in_prose() {
        return Vec::new();
    }
    let (word, statement) = (cursor.word(), cursor.statement());
    let (arch, names) = (cursor.analysis.arch, &cursor.unit.names);
    let mut offers = Offers::default();
    if statement.strip_prefix('#').is_some_and(|rest| first_word(rest).1.is_empty()) {
        PREPROCESSOR_DIRECTIVES.iter().for_each(|&name| offers.add(name, Kind::KEYWORD, ""));
    } else if word.text().starts_with('$') {
        names
            .iter()
            .filter(|it| is_register(cursor, it, 0))
            .for_each(|it| offers.add_name("$", it));
        let numbered = (0..12).map(|it| format!("m{it}")).chain((0..8).map(|it| format!("a{it}")));
        let named = Register::ALIASES.iter().map(|it| it.0).chain(["azeros"]).map(String::from);
        numbered.chain(named).for_each(|name| offers.add(format!("${name}"), Kind::VARIABLE, ""));
        for register in csr::ALL.iter().filter(|it| it.since <= arch) {
            offers.add(format!("${}", register.name), Kind::PROPERTY, "control register");
        }
    } else if !first_word(statement).1.is_empty() {
        let others = cursor.analysis.units.iter().flat_map(|unit| &unit.names);
        let labels = others.filter(|it| it.kind == NameKind::Label && !it.text.starts_with(".L"));
        let own =
            names.iter().filter(|it| it.kind != NameKind::Macro && !is_register(cursor, it, 0));
        labels.chain(own).for_each(|it| offers.add_name("", it));
        for (name, value) in ipusim_asm::constants(arch) {
            offers.add(name, Kind::CONSTANT, value.to_string());
        }
    } else if statement.starts_with('.') {
        ipusim_asm::directives().for_each(|name| offers.add(name, Kind::KEYWORD, ""));
    } else {
        names.iter().filter(|it| it.parameters.is_some()).for_each(|it| offers.add_name("", it));
        for mnemonic in ipusim_asm::mnemonics() {
            let operation = Operation::from_mnemonic(mnemonic);
            if operation.is_none_or(|it| it.forms().iter().any(|form| form.since <= arch)) {
                offers.add(
                    mnemonic,
                    Kind::OPERATOR,
                    operation.map_or("", |it| it.summary().trim()),
                );
            }
        }
    }
    let range = position::range(&cursor.file.span(word.range().start..cursor.offset));
    let item = |(label, (rank, kind, detail)): (String, (u8, Kind, String))| CompletionItem {
        kind: Some(kind),
        detail: Some(detail).filter(|it| !it.is_empty()),
        sort_text: Some(format!("{rank}{label}")),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, label.clone()))),
        label,
        ..CompletionItem::default()
    };
    offers.0.into_iter().map(item).collect()
}

/// Whether a `#define` names a register after a `$`, directly or through others.
fn is_register(cursor: Cursor, name: &Name, depth: usize) -> bool {
    const LONGEST_CHAIN: usize = 8;
    if name.kind != NameKind::Define || depth > LONGEST_CHAIN {
        return false;
    }
    let after = &name.span.file().text()[name.span.range().end..];
    let body = first_word(after.trim_start_matches([' ', '\t'])).0;
    let next = || cursor.unit.names.iter().find(|it| it.text == body);
    Register::from_name(body).is_some()
        || body == "azeros"
        || (body.starts_with(char::is_alphabetic)
            && next().is_some_and(|it| is_register(cursor, it, depth + 1)))
}

/// Adds the entry, which is too long to send with every item.
pub fn resolve(item: CompletionItem, reference: Reference) -> CompletionItem {
    let has_entry = matches!(item.kind, Some(Kind::OPERATOR | Kind::PROPERTY));
    let entry = reference(&item.label).filter(|_| has_entry).map(markdown);
    let documentation = entry.map(lsp_types::Documentation::MarkupContent).or(item.documentation);
    CompletionItem { documentation, ..item }
}
