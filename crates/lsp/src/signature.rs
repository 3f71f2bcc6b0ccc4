//! The operands of the instruction, or the parameters of the macro, that is being typed.

use ipusim_asm::NameKind;
use ipusim_isa::Operation;
use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation,
};

use crate::{
    cursor::{Cursor, first_word, is_identifier_byte},
    hover::markdown,
};

pub fn signatures(cursor: Cursor) -> Option<SignatureHelp> {
    let statement = cursor.statement();
    let (open, commas) = innermost_list(statement);
    if let Some(open) = open {
        let before = statement[..open].rsplit(|c: char| !is_identifier_byte(c as u8)).next()?;
        let mut names = cursor.unit.names.iter().filter(|it| it.kind == NameKind::Define);
        let parameters = names.rfind(|it| it.text == before)?.parameters.as_ref()?;
        return help(vec![signature(&format!("{before}("), parameters, ")", None)], commas);
    }
    let (word, _) = Some(first_word(statement)).filter(|it| it.1.starts_with([' ', '\t']))?;
    let head = format!("{word} ");
    if let Some(parameters) = cursor.symbol(word).and_then(|it| it.parameters.as_ref()) {
        return help(vec![signature(&head, parameters, "", None)], commas);
    }
    let mnemonic = word.to_ascii_lowercase();
    let summary = Operation::from_mnemonic(&mnemonic).map(|it| it.summary().trim());
    let form = |syntax: &String| {
        let operands: Vec<_> = syntax.split_once(' ')?.1.split(", ").map(String::from).collect();
        Some(signature(&head, &operands, "", summary))
    };
    help(ipusim_asm::syntaxes(&mnemonic).iter().filter_map(form).collect(), commas)
}

/// Where the last `(` that is still open stands, and how many commas have come at its level.
fn innermost_list(statement: &str) -> (Option<usize>, usize) {
    let mut lists = vec![(None, 0)];
    for (at, byte) in statement.bytes().enumerate() {
        let innermost = lists.len() - 1;
        match byte {
            b'(' => lists.push((Some(at), 0)),
            b')' if innermost > 0 => lists.truncate(innermost),
            b',' => lists[innermost].1 += 1,
            _ => {}
        }
    }
    lists[lists.len() - 1]
}

fn signature(
    head: &str,
    parts: &[String],
    tail: &str,
    about: Option<&str>,
) -> SignatureInformation {
    let mut start = head.len() as u32;
    let parameters = parts.iter().map(|part| {
        let offsets = [start, start + part.len() as u32];
        start = offsets[1] + ", ".len() as u32;
        ParameterInformation { label: ParameterLabel::LabelOffsets(offsets), documentation: None }
    });
    SignatureInformation {
        label: format!("{head}{}{tail}", parts.join(", ")),
        documentation: about.map(|text| Documentation::MarkupContent(markdown(text.into()))),
        parameters: Some(parameters.collect()),
        active_parameter: None,
    }
}

fn help(signatures: Vec<SignatureInformation>, commas: usize) -> Option<SignatureHelp> {
    let has_room = |it: &SignatureInformation| it.parameters.iter().flatten().count() > commas;
    let active_signature = Some(signatures.iter().position(has_room)? as u32);
    Some(SignatureHelp { signatures, active_signature, active_parameter: Some(commas as u32) })
}
