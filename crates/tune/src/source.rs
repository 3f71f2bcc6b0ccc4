//! Writes tuned objects as one source.
//!
//! Macros are expanded and defines applied in it, so each object is guarded by a test of the defines
//! that it was built with.

use std::collections::{BTreeMap, BTreeSet};

use ipusim_asm::{CodeLine, disassemble_with, unmentioned_defines};
use ipusim_program::{Binding, Definition, Object, StackClaim};
use ipusim_run::{Error, printable, refusal};

use crate::{
    aliases::Aliases,
    layout::Laid,
    unit::{Given, Unit},
};

/// Lets `#if` compare a define that is a name.
const JOIN: &str = "#define TUNED_JOIN_(a, b) a##b\n#define TUNED_JOIN(a, b) TUNED_JOIN_(a, b)\n";

/// The defines that could have had an effect on the unit.
pub fn fixed(unit: &Unit) -> Given {
    let is_mentioned = |(name, value): &(String, String)| {
        unmentioned_defines(&[(name.clone(), value.clone())], &unit.mentions).is_empty()
    };
    unit.given.clone().into_iter().filter(is_mentioned).collect()
}

/// One object's part of the source.
pub struct Version<'a> {
    pub unit: &'a Unit,
    pub fixed: &'a Given,
    pub laid: Laid,
}

/// A source that is not `readable` has no aliases and no comments, and is quicker to make.
pub fn write(versions: &[Version], readable: bool) -> Result<String, Error> {
    let sources: BTreeSet<&str> =
        versions.iter().flat_map(|it| &it.unit.sources).map(|it| file_name(it)).collect();
    let mut text = format!(
        "// Rescheduled by `ipusim tune` for {}, from {}.\n\
         // Macros are expanded and defines are applied. Comments give the original lines.\n",
        versions[0].laid.object.arch,
        comment(&Vec::from_iter(sources).join(", ")),
    );
    let names: BTreeSet<&String> = versions.iter().flat_map(|it| it.fixed.keys()).collect();
    let mut marks = BTreeSet::new();
    let mut tests: Vec<String> = Vec::new();
    for version in versions {
        let test = |name: &&String| {
            let varies = versions.iter().any(|it| it.fixed.get(*name) != version.fixed.get(*name));
            test(name, version.fixed.get(*name), varies, &mut marks)
        };
        let test = names.iter().filter_map(test).collect::<Vec<_>>().join(" \\\n    && ");
        if tests.contains(&test) || (test.is_empty() && versions.len() > 1) {
            let message = "one source cannot tell the case's sets of defines apart";
            return Err(refusal(
                message,
                "let them differ in a define that is an integer or a name",
            ));
        }
        tests.push(test);
    }
    if !marks.is_empty() {
        text += JOIN;
        text.extend(marks.iter().map(|mark| format!("#define {mark} 1\n")));
    }
    for (index, (version, test)) in versions.iter().zip(&tests).enumerate() {
        text += "\n";
        if !version.fixed.is_empty() {
            text += &format!("// Fixed: {}\n", comment(&show(version.fixed)));
        }
        if !test.is_empty() {
            text += &format!("#{} {test}\n", if index == 0 { "if" } else { "elif" });
        }
        let given = version.unit.given.keys().filter(|name| is_word(name));
        text.extend(given.map(|name| format!("#undef {name}\n")));
        text += &if readable { listing(version)? } else { bare_listing(version)? };
        text += "\n";
        text += &stack_claims(&version.unit.object);
    }
    if !tests[0].is_empty() {
        text += "\n#else\n#error \"this source was tuned for other defines; tune the original again\"\n#endif\n";
    }
    Ok(text)
}

/// Poplar sizes the stacks from these. One is left out if two sources share the name that it needs.
fn stack_claims(object: &Object) -> String {
    let symbols = || object.symbols.iter().filter(|it| it.binding > Binding::Anonymous);
    let names = || symbols().map(|it| &it.name).chain(object.sections.iter().map(|it| &it.name));
    let is_usable = |name: &&String| {
        name.split('.').all(|it| it.is_empty() || is_word(it))
            && names().filter(|it| it == name).count() == 1
    };
    let mut text = String::new();
    for (section, own) in object.sections.iter().enumerate() {
        for &StackClaim { function, bytes, is_own, .. } in &own.stack_claims {
            let name = function.map_or(Some(&own.name), |offset| {
                let here = Definition::InSection { section, offset };
                let labels = symbols().filter(|it| it.definition == here);
                labels.max_by_key(|it| it.binding).map(|it| &it.name)
            });
            let form = if is_own { "DEF_STACK_SIZE_OWN" } else { "DEF_STACK_USAGE" };
            text.extend(name.filter(is_usable).map(|name| format!("{form} {bytes} {name}\n")));
        }
    }
    if text.is_empty() { text } else { format!("\n#include \"poplar/StackSizeDefs.hpp\"\n{text}") }
}

/// `N=4 TYPE=half`.
pub fn show(defines: &Given) -> String {
    defines.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

/// A condition that `name` has `value`, if the preprocessor can test that. One that is the same in
/// every version may be left undefined.
fn test(
    name: &str,
    value: Option<&String>,
    varies: bool,
    marks: &mut BTreeSet<String>,
) -> Option<String> {
    let no_names = |_: &str| Err(ipusim_program::Diagnostic::error("it is no constant"));
    let holds = match value.map(|it| it.trim()) {
        _ if !is_word(name) => return None,
        None => return Some(format!("!defined({name})")),
        Some(it) if ipusim_asm::evaluate_formula(it, &no_names).is_ok() => {
            format!("({name}) == ({it})")
        }
        Some(it) if is_word(it) => {
            marks.insert(format!("TUNED_{name}_IS_{it}"));
            format!("TUNED_JOIN(TUNED_{name}_IS_, {name})")
        }
        Some(_) => return varies.then(|| format!("defined({name})")),
    };
    Some(match varies {
        true => format!("(defined({name}) && {holds})"),
        false => format!("(!defined({name}) || {holds})"),
    })
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn bare_listing(version: &Version) -> Result<String, Error> {
    Ok(disassemble_with(&version.laid.object, &mut |line| (line.text.into(), String::new()))?)
}

fn listing(version: &Version) -> Result<String, Error> {
    let Version { unit, laid, .. } = version;
    let mut aliases = Aliases::new(&bare_listing(version)?, unit.given.keys());
    let mut annotate = |CodeLine { section, offset, text, .. }: CodeLine| {
        let (offset, is_new) = match laid.ops.get(&(section, offset)) {
            Some(op) => (op.offset, op.is_new),
            None if laid.changed.contains(&section) => return (text.into(), "padding".into()),
            None => (offset, false),
        };
        let at = (section, offset);
        let Some((site, defines)) = unit.site(at).zip(unit.defines(at)) else {
            return (text.into(), comment(&unit.label(at)));
        };
        let (file, line) = (site.span.file(), site.span.line());
        let written = file.line(line).unwrap_or_default().split_whitespace().collect::<Vec<_>>();
        let new = if is_new { "new, for " } else { "" };
        let note = format!("{new}{}:{line}  {}", file_name(file.name()), written.join(" "));
        (aliases.apply(text, site, &defines), comment(&note))
    };
    let body = disassemble_with(&laid.object, &mut annotate)?;
    let defined: BTreeMap<String, String> = aliases.into_definitions();
    let definitions = defined.iter().map(|(name, register)| format!("#define {name} {register}\n"));
    Ok(definitions.collect::<String>() + &body)
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Text that can follow `//`, where a last backslash would swallow the next line.
fn comment(text: &str) -> String {
    printable(text).trim_end_matches(['\\', ' ']).into()
}
