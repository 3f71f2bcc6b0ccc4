//! Finds the defines that a source needs, by assembling it until it stops asking for more.

use std::{collections::BTreeSet, fs};

use ipusim_program::{Definition, Object, SectionKind, decode_text};
use ipusim_run::{Build, Error};

use crate::sources;

/// Values to try for a name that has none. Sizes are usually multiples of a small power of two.
const STAND_INS: [&str; 4] = ["64", "1", "0", "8"];
const MOST_MISSING: usize = 64;

pub struct NeededDefines {
    /// Names without which the source does not assemble, each with a value that lets it.
    pub required: Vec<(String, String)>,
    /// Other names that its conditions test and that nothing defines.
    pub switches: Vec<String>,
    /// Names that it defines only if nothing else has, with the values that it gives them.
    pub defaults: Vec<(String, String)>,
    /// The source, assembled with the required ones.
    pub objects: Vec<Object>,
}

pub fn needs(given: &Build) -> Result<NeededDefines, Error> {
    let mut build = given.clone();
    supply_missing(&mut build);
    let mut switches = tested_names(&build);
    if ipusim_run::objects(&build).is_err() {
        switch_on(&mut build, &switches);
    }
    // If guessing did not help, the errors to show are those of the source as it is.
    let objects = ipusim_run::objects(&build).or_else(|_| ipusim_run::objects(given))?;
    let defaults = defaults(&build, &objects);
    let required = build.defines.split_off(given.defines.len());
    switches.retain(|name| required.iter().all(|(required, _)| required != name));
    Ok(NeededDefines { required, switches, defaults, objects })
}

fn supply_missing(build: &mut Build) {
    for _ in 0..MOST_MISSING {
        let Some(name) = missing_name(build) else { return };
        let errors = |value: &&str| {
            let errors = ipusim_run::objects(&build.clone().define(&name, value)).err();
            errors.map_or(0, |error| error.as_ref().0.len())
        };
        let value = STAND_INS.into_iter().min_by_key(errors).expect("there are some");
        build.defines.push((name, value.into()));
    }
}

/// A name in capitals that is used and not defined. One in lower case is a label or a mistake.
fn missing_name(build: &Build) -> Option<String> {
    let names: Vec<String> = match ipusim_run::objects(build) {
        Ok(objects) => undefined_symbols(&objects),
        Err(error) => {
            error.as_ref().0.iter().filter_map(|it| it.undefined_name()).map(String::from).collect()
        }
    };
    let is_new = |name: &String| build.defines.iter().all(|(known, _)| known != name);
    names.into_iter().find(|name| is_constant(name) && is_new(name))
}

fn is_constant(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && !name.contains(char::is_lowercase)
}

/// The symbols that some object uses and none defines.
pub fn undefined_symbols(objects: &[Object]) -> Vec<String> {
    let defined = objects.iter().flat_map(|object| &object.symbols);
    let defined: Vec<_> = defined.filter(|it| it.definition != Definition::Undefined).collect();
    let used = objects.iter().flat_map(|object| {
        // A compiler's notes may name functions that are gone.
        let loaded = object.sections.iter().filter(|it| it.kind != SectionKind::Unloaded);
        let numbers: BTreeSet<_> =
            loaded.flat_map(|it| &it.relocations).map(|it| it.symbol).collect();
        numbers.into_iter().map(|number| &object.symbols[number])
    });
    let used = used.filter(|it| it.definition == Definition::Undefined);
    let missing = used.filter(|used| defined.iter().all(|it| it.name != used.name));
    let missing = missing.filter(|symbol| !ipusim_run::is_in_runtime(&symbol.name));
    missing.map(|symbol| symbol.name.clone()).collect()
}

/// For a source that has an `#error` or an `.error` wherever a switch is off. Turns them all on,
/// then those off again that it can do without.
fn switch_on(build: &mut Build, switches: &[String]) {
    build.defines.extend(switches.iter().map(|name| (name.clone(), "1".into())));
    supply_missing(build);
    for name in switches {
        let mut without = build.clone();
        without.defines.retain(|(known, _)| known != name);
        if ipusim_run::objects(&without).is_ok() {
            *build = without;
        }
    }
}

/// The source and its headers.
fn texts(build: &Build) -> Vec<String> {
    let read = |path| decode_text(&fs::read(path).ok()?).ok();
    sources::dependencies(build).into_iter().filter_map(read).collect()
}

/// The words of each preprocessor line, up to any comment.
fn directives(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().filter_map(|line| line.trim_start().strip_prefix('#')).map(|directive| {
        let code = directive.split('/').next().unwrap_or(directive);
        code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).collect()
    })
}

/// Each `#ifndef NAME`, `#define NAME VALUE`, `#endif` that took effect. An include guard has no value.
fn defaults(build: &Build, objects: &[Object]) -> Vec<(String, String)> {
    let mut defaults: Vec<(String, String)> = Vec::new();
    for text in texts(build) {
        for lines in directives(&text).collect::<Vec<_>>().windows(3) {
            let (
                ["ifndef", name] | ["if", "defined", name],
                ["define", same, _, ..],
                ["endif" | "else", ..],
            ) = (&lines[0][..], &lines[1][..], &lines[2][..])
            else {
                continue;
            };
            let is_known = build.defines.iter().chain(&defaults).any(|it| it.0 == *name);
            let mut defines = objects.iter().flat_map(|object| object.defines.iter());
            let define = defines.find(|it| &*it.name == *name && name == same && !is_known);
            defaults.extend(define.map(|it| (it.name.to_string(), it.body.trim().into())));
        }
    }
    defaults
}

/// The names in the conditions of the source and its headers, less those that they define.
fn tested_names(build: &Build) -> Vec<String> {
    let texts = texts(build);
    let mut defined: Vec<&str> = build.defines.iter().map(|(name, _)| name.as_str()).collect();
    let mut tested = Vec::new();
    for mut words in texts.iter().flat_map(|text| directives(text)).map(Vec::into_iter) {
        match words.next() {
            Some("if" | "ifdef" | "ifndef" | "elif") => tested.extend(words),
            Some("define") => defined.extend(words.next()),
            _ => {}
        }
    }
    let is_sdk =
        |name: &str| name.starts_with("VECTOR_AVAIL_") || name.starts_with("VECTORLIST_AVAIL_");
    tested.retain(|name| is_constant(name) && !is_sdk(name) && !defined.contains(name));
    tested.sort_unstable();
    tested.dedup();
    tested.into_iter().map(String::from).collect()
}
