//! Keeps the generated parts of `docs/` current. `UPDATE_DOCS=1 cargo test --lib manual` rewrites
//! them.

use std::{env, fs, path::Path};

use ipusim_isa::{Caveats, Family, Operation, csr};

use super::{
    alias::{self, Spelling},
    entry::{self, wrap},
    family, finding,
};

const START: &str = "<!-- Generated: `UPDATE_DOCS=1 cargo test --lib manual` -->\n";
const END: &str = "<!-- End of the generated part -->\n";

fn keep_current(page: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page);
    let old = fs::read_to_string(&path).unwrap();
    let (before, after) = (old.split_once(START).unwrap().0, old.split_once(END).unwrap().1);
    let new = format!("{before}{START}\n{generated}\n{END}{after}");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, new).unwrap();
    } else {
        assert!(old == new, "docs/{page} is stale: run `UPDATE_DOCS=1 cargo test --lib manual`");
    }
}

fn table(heads: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head = format!("| {} |\n|{}\n", heads.join(" | "), "---|".repeat(heads.len()));
    rows.fold(head, |text, row| format!("{text}| {} |\n", row.join(" | ")))
}

fn link(title: &str, label: &str) -> String {
    format!("[{label}](#{})", title.to_lowercase().replace(' ', "-"))
}

fn contents() -> String {
    let rows = Family::ALL.iter().map(|&it| {
        let members = family::members(it).map(|it| link(it.mnemonic(), it.mnemonic()));
        vec![link(family::title(it), family::title(it)), members.collect::<Vec<_>>().join(" ")]
    });
    table(&["Family", "Instructions"], rows)
}

fn operation(operation: Operation) -> String {
    let properties = entry::properties(operation).into_iter();
    let properties: String = properties.map(|(name, value)| format!("{name}: {value}. ")).collect();
    let text = wrap(&format!("{} {properties}", operation.summary()), "");
    format!("\n### {operation}\n\n{text}\n```text\n{}\n```\n", entry::forms(operation).join("\n"))
}

fn chapter(family: Family) -> String {
    let entries: String = family::members(family).map(operation).collect();
    format!("\n## {}\n\n{}{entries}", family::title(family), wrap(family::rules(family), ""))
}

fn aliases() -> String {
    let spellings = alias::mnemonics().into_iter().flat_map(Spelling::of);
    let rows = spellings.map(|it| vec![format!("`{}`", it.example), format!("`{}`", it.meaning())]);
    format!("\n## Aliases\n\n{}", table(&["For example", "Is"], rows))
}

fn control_registers() -> String {
    let rows = csr::ALL.iter().map(|it| {
        let evidence = if it.documented { "" } else { " (assumed)" };
        let who = entry::availability(it.mode, it.since);
        vec![
            format!("`${}`{evidence}", it.name),
            format!("{:#x}", it.index),
            who,
            entry::fields(it),
        ]
    });
    format!("\n## Control registers\n\n{}", table(&["Name", "Index", "In", "Bits"], rows))
}

#[test]
fn the_instruction_reference_is_current() {
    let chapters: String = Family::ALL.iter().copied().map(chapter).collect();
    keep_current("instructions.md", &(contents() + &chapters + &aliases() + &control_registers()));
}

#[test]
fn the_list_of_caveats_is_current() {
    let rows = Caveats::all().iter().map(|caveat| {
        let rests_on = |it: &&Operation| it.possible_caveats().contains(caveat);
        let users: Vec<_> = Operation::ALL.iter().filter(rests_on).collect();
        let (matrix, others): (Vec<_>, Vec<_>) =
            users.iter().copied().partition(|it| it.family() == Family::Matrix);
        let name = |it: &&Operation| format!("`{it}`");
        let mut names: Vec<_> = others.iter().map(name).collect();
        match matrix.len() {
            0..=2 => names.extend(matrix.iter().map(name)),
            count => names.push(format!("{count} of the AMP and SLIC instructions")),
        }
        let names = if names.is_empty() { "Any".into() } else { names.join(", ") };
        let (title, explanation) = (caveat.title().into(), caveat.explanation().into());
        vec![title, caveat.evidence().to_string(), names, explanation]
    });
    keep_current("fidelity.md", &table(&["Name", "Evidence", "Instructions", "Why"], rows));
}

#[test]
fn the_kinds_of_finding_are_current() {
    let section = |reporter| {
        let (title, when) = finding::describe(reporter);
        let rows = finding::kinds(reporter)
            .map(|it| vec![format!("`{it}`"), it.meaning().into(), it.remedy().into()]);
        format!("## {title}\n\n{when}\n\n{}", table(&["Kind", "What happened", "What to do"], rows))
    };
    keep_current("findings.md", &finding::REPORTERS.map(section).join("\n"));
}

#[test]
fn every_spelling_has_an_example() {
    for mnemonic in alias::mnemonics() {
        let forms = Operation::from_mnemonic(mnemonic).map_or(0, |it| it.forms().len());
        let explained = forms + Spelling::of(mnemonic).len();
        assert_eq!(explained, ipusim_asm::syntaxes(mnemonic).len(), "{mnemonic}");
    }
}
