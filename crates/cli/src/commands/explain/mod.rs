//! `ipusim explain`: the instruction reference, an entry at a time.

mod alias;
mod entry;
mod family;
mod finding;
#[cfg(test)]
mod manual;
#[cfg(feature = "lsp")]
pub mod markdown;
mod search;

use ipusim_isa::{Family, Operation, csr};
use ipusim_program::{Diagnostic, nearest};

use ipusim_run::FindingKind;

use self::alias::Spelling;
use crate::{Outcome, Verdict, output};

#[derive(clap::Args)]
pub struct Args {
    /// An instruction, an alias such as `ldconst`, a control register such as `FP_CTL`, or a kind of
    /// finding such as `write-race`. Other words, such as `rsqrt`, find instructions by their meaning.
    /// Without any, all are listed
    #[arg(value_name = "MNEMONIC")]
    words: Vec<String>,
}

pub fn execute(args: Args) -> Outcome {
    let text = match &*args.words.join(" ") {
        _ if args.words.is_empty() => index(),
        name => explain(name).or_else(|| search::search(name)).ok_or_else(|| unknown(name))?,
    };
    output::print(text.trim_end())?;
    Ok(Verdict::Held)
}

fn explain(name: &str) -> Option<String> {
    let name = name.trim_start_matches('$');
    if let Some(register) = csr::ALL.iter().find(|it| it.name.eq_ignore_ascii_case(name)) {
        return Some(entry::control_register(register));
    }
    let mnemonic = name.to_lowercase();
    let spellings = Spelling::of(&mnemonic);
    let kind = FindingKind::named(&mnemonic).map(finding::explain);
    let instruction = match Operation::from_mnemonic(&mnemonic) {
        Some(operation) => Some(entry::operation(operation, &spellings)),
        None => (!spellings.is_empty()).then(|| entry::alias(&mnemonic, &spellings)),
    };
    // `trap` is both.
    instruction.or(kind)
}

fn unknown(name: &str) -> ipusim_run::Error {
    let kinds = || FindingKind::ALL.iter().map(|it| it.name());
    let names = || ipusim_asm::mnemonics().chain(csr::ALL.iter().map(|it| it.name)).chain(kinds());
    let part = name.trim_start_matches('$').to_lowercase();
    let containing = names().filter(|it| part.len() > 2 && it.to_lowercase().contains(&part));
    let mut guesses: Vec<_> = containing.take(8).collect();
    if guesses.is_empty() {
        guesses.extend(nearest(&part, names()));
    }
    let help = match guesses[..] {
        [] => "`ipusim explain` lists the instructions".into(),
        _ => format!("did you mean `{}`?", guesses.join("`, `")),
    };
    let message = format!("no instruction or control register is called `{name}`");
    ipusim_run::Error::from(Diagnostic::error(message).help(help))
}

fn index() -> String {
    let section = |title: &str, names: Vec<&str>| {
        format!("{}\n{}\n", entry::heading(title), entry::wrap(&names.join(" "), "  "))
    };
    let families = Family::ALL.iter().map(|&it| {
        section(family::title(it), family::members(it).map(Operation::mnemonic).collect())
    });
    let is_alias = |name: &&str| Operation::from_mnemonic(name).is_none();
    let others = [
        section("Aliases", alias::mnemonics().into_iter().filter(is_alias).collect()),
        section("Control registers", csr::ALL.iter().map(|it| it.name).collect()),
    ];
    let findings = finding::REPORTERS.map(|it| {
        section(finding::describe(it).0, finding::kinds(it).map(FindingKind::name).collect())
    });
    families.chain(others).chain(findings).collect()
}
