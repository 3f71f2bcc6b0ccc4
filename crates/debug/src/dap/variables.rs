//! Scopes and variables. Every variable is an expression.

use ipusim_isa::{Register, csr::Csr};
use ipusim_run::DType;
use ipusim_tile::Context;
use serde_json::{Value as Json, json};

use super::{Adapter, frame_id, page, text};
use crate::{
    PrintFormat, Session, TypedPlace,
    error::{Error, Result, quote, refuse},
    expression::is_in_word,
    place::{Bank, describe_type},
    view::registers_of,
};

/// Something that has children, in one frame.
#[derive(Clone)]
pub(super) struct VariableNode {
    frame: u64,
    parent: Parent,
}

#[derive(Clone)]
enum Parent {
    MainFile,
    AuxFile,
    Csrs,
    Buffers,
    Expression(String),
}

/// A name and an expression.
type Child = (String, String);

impl Adapter {
    pub(super) fn scopes(&mut self, arguments: &Json) -> Result<Json> {
        self.note_frame(arguments);
        let is_worker = self.focus(arguments)?.context() != Context::SUPERVISOR;
        let scopes = [
            ("MRF", Parent::MainFile, true),
            ("ARF", Parent::AuxFile, is_worker),
            ("CSRs", Parent::Csrs, true),
            ("Accumulators", Parent::Expression("$AACC".into()), is_worker),
            ("Weights", Parent::Expression("$CWEI".into()), true),
            ("Buffers", Parent::Buffers, true),
        ];
        let scope = |(name, parent, _): (&str, Parent, bool)| {
            let hint = if name == "Buffers" { "locals" } else { "registers" };
            let reference = self.reference(parent)?;
            Ok(
                json!({"name": name, "presentationHint": hint, "variablesReference": reference, "expensive": false}),
            )
        };
        Ok(
            json!({"scopes": scopes.into_iter().filter(|it| it.2).map(scope).collect::<Result<Vec<_>>>()?}),
        )
    }

    pub(super) fn variables(&mut self, arguments: &Json) -> Result<Json> {
        let children = self.children(arguments)?.into_iter().filter(|(name, _)| {
            arguments["filter"] != if name.starts_with('[') { "named" } else { "indexed" }
        });
        let variable = |(name, expression): Child| {
            let mut variable = self.describe(&expression, "value", arguments)?;
            (variable["name"], variable["evaluateName"]) = (name.into(), expression.into());
            Ok(variable)
        };
        let variables = page(children, &arguments["start"], &arguments["count"]).map(variable);
        Ok(json!({"variables": variables.collect::<Result<Vec<_>>>()?}))
    }

    /// Serves `setExpression` too.
    pub(super) fn set_variable(&mut self, arguments: &Json) -> Result<Json> {
        let name = text(arguments, "expression").or_else(|_| text(arguments, "name"))?;
        let target = self.named(arguments, name)?;
        let value = text(arguments, "value")?;
        // A value is given as it was shown.
        let session = self.session()?;
        let lanes = session.as_lanes(&session.operand(&target)?.place()?);
        let typed = match lanes.filter(|_| arguments["format"]["hex"] != true) {
            Some(lanes) => format!("{target}.{}", lanes.dtype),
            None => target.clone(),
        };
        let warning = session.bits_warning(&typed, value);
        session.assign(&typed, value)?;
        self.say("important", &warning.unwrap_or_default());
        self.note_edit();
        self.describe(&target, "value", arguments)
    }

    /// After an edit, an exception is news again.
    pub(super) fn note_edit(&mut self) {
        if let Some((_, _, cycle)) = &mut self.stop {
            *cycle = u64::MAX;
        }
    }

    /// The expression for a child of the request's `variablesReference`, or else `name` itself.
    /// Selects the frame that it is meant for.
    pub(super) fn named(&mut self, arguments: &Json, name: &str) -> Result<String> {
        if arguments["variablesReference"].as_u64().unwrap_or(0) == 0 {
            return self.focus(arguments).map(|_| name.into());
        }
        let mut children = self.children(arguments)?.into_iter();
        let child = children.find(|(shown, expression)| shown == name || expression == name);
        child
            .map(|(_, it)| it)
            .ok_or_else(|| Error::new(format!("there is no {} here", quote(name))))
    }

    /// Selects the frame of the request's `variablesReference`, and lists what is in it.
    fn children(&mut self, arguments: &Json) -> Result<Vec<Child>> {
        let index = arguments["variablesReference"].as_u64().and_then(|it| it.checked_sub(1));
        let node = index.and_then(|index| self.nodes.get(index as usize)).cloned();
        let Some(VariableNode { frame, parent }) = node else {
            refuse!("that variable is out of date")
        };
        let session = self.focus(&json!({"frameId": frame}))?;
        let context = session.context();
        let csr = |csr: &Csr| (format!("${}", csr.name), format!("${}", csr.name));
        let data = |(name, _): (String, TypedPlace)| {
            let plain = name.chars().all(is_in_word) && !name.starts_with(char::is_numeric);
            let expression = if plain { name.clone() } else { format!("'{name}'") };
            (name, expression)
        };
        Ok(match parent {
            Parent::MainFile => file(session, |it| matches!(it, Register::M(_))),
            Parent::AuxFile => file(session, |it| matches!(it, Register::A(_))),
            Parent::Csrs => Csr::all_in(session.tile().arch(), context.mode()).map(csr).collect(),
            Parent::Buffers => session.named_data().into_iter().map(data).collect(),
            Parent::Expression(whole) => {
                let operand = if whole.contains(['*', '{', '@']) {
                    format!("({whole})")
                } else {
                    whole.clone()
                };
                let child = |part: String| {
                    (part.trim_start_matches('.').into(), format!("{operand}{part}"))
                };
                parts(&session.operand(&whole)?.place()?).map(child).collect()
            }
        })
    }

    /// The value goes under `key`, which the protocol varies.
    pub(super) fn describe(
        &mut self,
        expression: &str,
        key: &str,
        arguments: &Json,
    ) -> Result<Json> {
        let session = self.session()?;
        let value = session.evaluate(expression)?;
        let format = if arguments["format"]["hex"] == true {
            PrintFormat::HEX
        } else {
            PrintFormat::default()
        };
        let is_natural = format == PrintFormat::default();
        let lanes = value.place.as_ref().and_then(|it| session.as_lanes(it)).filter(|_| is_natural);
        let dtype = match &lanes {
            Some(lanes) => describe_type(lanes.dtype, &lanes.shape).to_string(),
            None => describe_type(value.data.dtype(), value.data.shape()).to_string(),
        };
        let shown = match session.interpret(&value).filter(|_| is_natural) {
            Some(meaning) => meaning,
            None => format.show(&value)?,
        };
        let mut object = json!({key: shown, "type": dtype, "variablesReference": 0});
        let pointer = value.data.bits().next().filter(|_| value.data.dtype() == DType::I32);
        let pointer =
            pointer.map(|bits| bits as u32).filter(|&it| ipusim_isa::memory::contains(it));
        if let Some(address) = value.place.as_ref().and_then(TypedPlace::address).or(pointer) {
            object["memoryReference"] = format!("{address:#x}").into();
        }
        if let Some(place) = value.place.filter(|place| parts(place).next().is_some()) {
            object["variablesReference"] =
                self.reference(Parent::Expression(expression.into()))?.into();
            if let Some(&length) = place.shape.first().filter(|_| place.address().is_some()) {
                object["indexedVariables"] = length.into();
            }
        }
        Ok(object)
    }

    fn reference(&mut self, parent: Parent) -> Result<usize> {
        let session = self.session()?;
        let frame = frame_id(session.context(), session.frame_number() as u64);
        self.nodes.push(VariableNode { frame, parent });
        Ok(self.nodes.len())
    }
}

fn file(session: &Session, holds: fn(&Register) -> bool) -> Vec<Child> {
    let aliases = session.aliases(session.context());
    let child = |register: Register| (aliases.label(register), register.to_string());
    registers_of(session.context()).filter(holds).map(child).collect()
}

/// What can follow an expression for a place: an index, a field, or a type for its lanes.
fn parts(place: &TypedPlace) -> impl Iterator<Item = String> + use<> {
    let holds_lanes = matches!(
        (place.bank, place.dtype),
        (Bank::Registers, DType::U32) | (Bank::Weights, DType::U64)
    );
    let named: Vec<&str> = match place.bank {
        Bank::Csr(csr) if csr.fields.len() > 1 && place.dtype == DType::U32 => {
            csr.fields.iter().map(|field| field.name).collect()
        }
        _ if holds_lanes && place.shape.len() < 2 => vec!["f16", "f32", "f143", "f152"],
        _ => Vec::new(),
    };
    let indices = (0..place.shape.first().copied().unwrap_or(0)).map(|index| format!("[{index}]"));
    named.into_iter().map(|name| format!(".{name}")).chain(indices)
}
