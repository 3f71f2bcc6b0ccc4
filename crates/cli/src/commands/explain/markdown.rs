//! Entries as an editor shows them.

use ipusim_isa::{Operation, csr};

use super::{alias::Spelling, entry, family};

/// That of a mnemonic, or of a control register with its `$`.
pub fn entry(name: &str) -> Option<String> {
    if let Some(name) = name.strip_prefix('$') {
        return csr::ALL.iter().find(|it| it.name == name).map(control_register);
    }
    let mnemonic = name.to_lowercase();
    let spellings = Spelling::of(&mnemonic);
    let example = |it: &Spelling| format!("{}   // is {}", it.example, it.meaning());
    let examples: Vec<_> = spellings.iter().map(example).collect();
    if let Some(it) = Operation::from_mnemonic(&mnemonic) {
        return Some(operation(it, &examples));
    }
    let mut meant: Vec<_> =
        spellings.iter().flat_map(|it| &it.instructions).map(|it| it.operation()).collect();
    meant.sort_unstable();
    meant.dedup();
    let summaries: String = meant.iter().map(|&it| format!("\n\n{}", summary(it))).collect();
    (!meant.is_empty())
        .then(|| format!("**{mnemonic}** is an alias.\n\n{}{summaries}", code(&examples)))
}

fn code(lines: &[String]) -> String {
    format!("```ipu-asm\n{}\n```", lines.join("\n"))
}

fn summary(operation: Operation) -> String {
    format!("**{operation}**: {}", operation.summary().trim())
}

fn operation(operation: Operation, examples: &[String]) -> String {
    let form = |it| {
        let (syntax, who) = (entry::syntax(it), entry::availability(it.mode, it.since));
        format!("{}   // {}, {who}", syntax.trim_end(), it.pipeline())
    };
    let forms: Vec<_> =
        operation.forms().iter().map(form).chain(examples.iter().cloned()).collect();
    let rows = entry::data_flow(operation).chain(entry::properties(operation));
    let rows: String = rows.map(|(name, value)| format!("- {name}: {value}\n")).collect();
    let rules = family::rules(operation.family());
    format!("{}\n\n{}\n\n{rows}\n{rules}", summary(operation), code(&forms))
}

fn control_register(register: &csr::Csr) -> String {
    let who = entry::availability(register.mode, register.since);
    let assumed = if register.documented { "" } else { ", assumed" };
    let fields = entry::fields(register).replace(", ", "\n- ");
    format!(
        "**${}**: control register {:#x} ({who}{assumed}). Bits:\n\n- {fields}",
        register.name, register.index
    )
}
