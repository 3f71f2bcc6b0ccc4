//! Gives registers the names that their lines called them by.

use std::collections::{BTreeMap, HashSet};

use ipusim_program::{Defines, Site};

pub struct Aliases {
    /// Words that mean something else in the new source, where a `#define` holds throughout.
    taken: HashSet<String>,
    /// The name in the new source of each old name and register.
    chosen: BTreeMap<(String, String), String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Aliases {
    pub fn new<'a>(listing: &'a str, given: impl Iterator<Item = &'a String>) -> Self {
        let taken = words(listing).chain(given.map(String::as_str)).map(String::from).collect();
        Self { taken, chosen: BTreeMap::new() }
    }

    /// An instruction's text, with the aliases that its statement or the calls above it used.
    pub fn apply(&mut self, text: &str, site: &Site, defines: &Defines) -> String {
        let known = defines.registers();
        let lines = site.spans().filter_map(|span| span.file().line(span.line()));
        let used: Vec<&(&str, String)> =
            lines.flat_map(words).filter_map(|word| known.iter().find(|it| it.0 == word)).collect();
        let mut parts = text.split('$');
        let mut renamed = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let is_whole = |rest: &&str| {
                !rest.strip_prefix(':').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit())
            };
            let found =
                used.iter().find_map(|it| Some((it, part.strip_prefix(&it.1).filter(is_whole)?)));
            renamed += &match found {
                Some(((name, register), rest)) => format!("${}{rest}", self.name(name, register)),
                None => format!("${part}"),
            };
        }
        renamed
    }

    fn name(&mut self, old: &str, register: &str) -> &str {
        self.chosen.entry((old.into(), register.into())).or_insert_with(|| {
            let mut name = old.to_owned();
            while !self.taken.insert(name.clone()) {
                name = format!("{name}_{}", register.replace(':', "_"));
            }
            name
        })
    }

    /// Each name with its register.
    pub fn into_definitions(self) -> BTreeMap<String, String> {
        self.chosen.into_iter().map(|((_, register), name)| (name, register)).collect()
    }
}
