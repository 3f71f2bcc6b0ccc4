//! Gives registers the names that their lines called them by.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use ipusim_program::{Define, Defines, Site};

/// The register of each name.
type Known = Vec<(String, String)>;

pub struct Aliases {
    /// Words that mean something else in the new source, where a `#define` holds throughout.
    taken: HashSet<String>,
    /// The name in the new source of each old name and register.
    chosen: BTreeMap<(String, String), String>,
    /// For each history and epoch. Working it out for each instruction would be the slowest step.
    known: HashMap<(*const Define, usize), Arc<Known>>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Aliases {
    pub fn new<'a>(listing: &'a str, given: impl Iterator<Item = &'a String>) -> Self {
        let taken = words(listing).chain(given.map(String::as_str)).map(String::from).collect();
        Self { taken, chosen: BTreeMap::new(), known: HashMap::new() }
    }

    /// An instruction's text, with the aliases that its statement or the calls above it used.
    pub fn apply(&mut self, text: &str, site: &Site, defines: &Defines) -> String {
        let work_out = || defines.registers().into_iter().map(|(a, b)| (a.into(), b)).collect();
        let key = (defines.history.as_ptr(), defines.epoch as usize);
        let known = Arc::clone(self.known.entry(key).or_insert_with(|| Arc::new(work_out())));
        let lines = site.spans().filter_map(|span| span.file().line(span.line()));
        let used: Vec<&(String, String)> =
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
