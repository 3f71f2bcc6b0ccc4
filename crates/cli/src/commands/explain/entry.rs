//! Entries as the terminal shows them, and the parts that they share with the manual.

use anstyle::Style;
use ipusim_isa::{
    Arch, Caveats, Form, Lanes, Mode, Operand, OperandKind, Operation, Resources, csr::Csr,
};

use super::{alias::Spelling, family};
use crate::output::DIM;

const WIDTH: usize = 100;
const BOLD: Style = Style::new().bold();

pub fn heading(text: &str) -> String {
    format!("{BOLD}{text}{BOLD:#}")
}

/// Fills lines, each of which starts with `indent`.
pub fn wrap(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Who has a form or a control register.
pub fn availability(mode: Option<Mode>, since: Arch) -> String {
    let context = mode.map_or("any context".into(), |mode| mode.to_string());
    if since > Arch::Ipu2 { format!("{context}, {since}") } else { context }
}

/// Constants are named too, since summaries refer to them.
pub fn syntax(form: &Form) -> String {
    let operand = |operand: &Operand| match operand.kind {
        OperandKind::Signed | OperandKind::Unsigned | OperandKind::High => {
            format!("{}:{operand}", operand.name)
        }
        _ => operand.to_string(),
    };
    let operands: Vec<_> = form.operands.iter().map(operand).collect();
    format!("{} {}", form.operation, operands.join(", "))
}

/// Each form's syntax, beside its fixed bits, its pipeline and who may issue it.
pub fn forms(operation: Operation) -> Vec<String> {
    let width = operation.forms().iter().map(|form| syntax(form).len()).max().unwrap_or(0);
    let line = |form: &Form| {
        let (syntax, who) = (syntax(form), availability(form.mode, form.since));
        format!("{syntax:width$}   {:#010x}  {:4}  {who}", form.value, form.pipeline())
    };
    operation.forms().iter().map(line).collect()
}

/// Its lanes, and the state that it may touch beside the registers that it names.
pub fn data_flow(operation: Operation) -> impl Iterator<Item = (&'static str, String)> {
    let it = operation.attributes();
    let lanes = |lanes: &[Option<Lanes>]| {
        lanes.iter().flatten().map(Lanes::to_string).collect::<Vec<_>>().join(", then ")
    };
    let state = |resources: Resources| resources.titles().collect::<Vec<_>>().join(", ");
    let rows = [
        ("Takes", lanes(&[it.takes, it.second])),
        ("Gives", lanes(&[it.gives])),
        ("Reads", state(operation.reads())),
        ("Writes", state(operation.writes())),
    ];
    rows.into_iter().filter(|(_, value)| !value.is_empty())
}

/// What sets the operation apart from a plain one, as names and values.
pub fn properties(operation: Operation) -> Vec<(&'static str, String)> {
    let it = operation.attributes();
    let flags: Vec<_> = it.raises.field_names().collect();
    let (latency, occasional) = (it.latency, it.occasional_caveats);
    let properties = [
        ("Flags", flags.join(", "), !flags.is_empty()),
        ("Rounding", "stochastic under ESR".into(), it.stochastic),
        ("Latency", format!("up to {latency} rounds of 6 cycles"), latency > 1),
        ("Issue", "never in a bundle".into(), it.never_bundled),
        ("Evidence", evidence(it.caveats), true),
        ("At times", evidence(occasional), !occasional.is_empty()),
    ];
    properties.into_iter().filter(|it| it.2).map(|(name, value, _)| (name, value)).collect()
}

fn evidence(caveats: Caveats) -> String {
    let names: Vec<_> =
        caveats.iter().map(|it| format!("{} ({})", it.title(), it.evidence())).collect();
    if names.is_empty() { "exact".into() } else { names.join(", ") }
}

/// A register's fields, with those that ignore writes marked.
pub fn fields(register: &Csr) -> String {
    let fields = register.fields.iter().map(|field| {
        let (low, high) = (field.shift, field.shift + field.width - 1);
        let bits = if low == high { low.to_string() } else { format!("{high}:{low}") };
        format!("{} {bits}{}", field.name, if field.writable { "" } else { " (ro)" })
    });
    fields.collect::<Vec<_>>().join(", ")
}

fn examples(spellings: &[Spelling]) -> String {
    let width = spellings.iter().map(|it| it.example.len()).max().unwrap_or(0);
    let line =
        |it: &Spelling| format!("  {:width$}   {DIM}is{DIM:#}  {}\n", it.example, it.meaning());
    spellings.iter().map(line).collect()
}

pub fn operation(operation: Operation, spellings: &[Spelling]) -> String {
    let mut text =
        format!("{}\n{}\n", heading(operation.mnemonic()), wrap(operation.summary(), "  "));
    text.extend(forms(operation).iter().map(|line| format!("  {line}\n")));
    text += &(examples(spellings) + "\n");
    for (name, value) in data_flow(operation).chain(properties(operation)) {
        text += &format!("  {DIM}{name:8}{DIM:#}  {value}\n");
    }
    let caveats = operation.possible_caveats().iter();
    let mut notes = vec![(family::title(operation.family()), family::rules(operation.family()))];
    notes.extend(caveats.map(|it| (it.title(), it.explanation())));
    for (title, note) in notes {
        let title = title[..1].to_uppercase() + &title[1..];
        text += &format!("\n{}\n{}", heading(&title), wrap(note, "  "));
    }
    text
}

pub fn alias(mnemonic: &str, spellings: &[Spelling]) -> String {
    let instructions = spellings.iter().flat_map(|it| &it.instructions);
    let mut meant: Vec<_> = instructions.map(|it| it.operation()).collect();
    meant.sort_unstable();
    meant.dedup();
    let summary = |it: &Operation| wrap(&format!("{it}: {}", it.summary()), "  ");
    let details = match meant[..] {
        [only] => operation(only, &[]),
        _ => meant.iter().map(summary).collect(),
    };
    format!("{}\n  An alias. For example:\n\n{}\n{details}", heading(mnemonic), examples(spellings))
}

pub fn control_register(register: &Csr) -> String {
    let who = availability(register.mode, register.since);
    let title = heading(&format!("${}", register.name));
    let text = format!("{title}\n  Control register {:#x} ({who}).\n", register.index);
    let caveat = if register.documented { "" } else { Caveats::SUPERVISOR_CSR.explanation() };
    text + &wrap(&format!("Bits: {}.", fields(register)), "  ") + &wrap(caveat, "  ")
}
