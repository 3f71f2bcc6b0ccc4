//! Reads a module's directives, declarations and statements.

use std::{collections::HashMap, sync::Arc};

use ipusim_program::{Diagnostic, SourceFile, Span};

use super::{
    Module, Signature, Type,
    decode::{self, Operand},
    instruction::{Address, Instruction, Kernel, Operation, Register, ScalarOperand},
    lexer::Tokens,
    memory::{PARAMETER_SLOT, Space},
    symbols::Symbols,
};

type Result<T> = std::result::Result<T, Diagnostic>;

struct Parser<'a> {
    tokens: Tokens<'a>,
    symbols: Symbols<'a>,
}

/// The labels of one kernel, numbered as they are first met.
#[derive(Default)]
struct Labels<'a> {
    numbers: HashMap<&'a str, usize>,
    /// Where each is in the code or, until that is known, where it was first used.
    places: Vec<std::result::Result<usize, Span>>,
}

pub(super) fn module(file: &Arc<SourceFile>) -> Result<Module> {
    let mut parser = Parser { tokens: Tokens::new(file), symbols: Symbols::new() };
    let mut kernels = Vec::new();
    while !parser.tokens.peek().is_empty() {
        match parser.tokens.take()? {
            ".version" | ".target" | ".file" => parser.tokens.skip_line(),
            ".address_size" => parser.tokens.expect("64")?,
            ".visible" | ".weak" | ".extern" => {}
            ".entry" => kernels.push(parser.kernel()?),
            // These do no harm while nothing calls them, and `call` is refused.
            ".func" | ".section" | ".pragma" => parser.skip_item()?,
            ".global" | ".const" => parser.variables(Space::Global)?,
            ".shared" => parser.variables(Space::Shared)?,
            other => return Err(parser.tokens.error(format!("unknown directive `{other}`"))),
        }
    }
    Ok(Module { kernels, data: parser.symbols.data })
}

pub(super) fn signatures(file: &Arc<SourceFile>) -> Result<Vec<Signature>> {
    let mut tokens = Tokens::new(file);
    let mut signatures = Vec::new();
    while !tokens.peek().is_empty() {
        let token = tokens.take()?;
        if token == ".entry" {
            let name = tokens.take()?.into();
            let parameters = parameters(&mut tokens)?.into_iter().map(|(_, it)| it).collect();
            signatures.push(Signature { name, parameters });
        }
    }
    Ok(signatures)
}

/// Each parameter's name and, unless it is an array, its type.
fn parameters<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<(&'a str, Option<Type>)>> {
    if !tokens.take_if("(") {
        return Ok(Vec::new());
    }
    tokens.list(")", |tokens| {
        tokens.expect(".param")?;
        let (element, name) = (element_type(tokens)?, tokens.take()?);
        Ok((name, array_length(tokens)?.is_none().then_some(element)))
    })
}

/// The type among a declaration's attributes.
fn element_type(tokens: &mut Tokens) -> Result<Type> {
    let mut element = None;
    while tokens.peek().starts_with('.') {
        match &tokens.take()?[1..] {
            "align" => drop(tokens.number()?),
            "ptr" | "global" => {}
            name => {
                let unknown = || tokens.error(format!("unknown type `.{name}`"));
                element = Some(Type::named(name).ok_or_else(unknown)?);
            }
        }
    }
    element.ok_or_else(|| tokens.error("expected a type after this"))
}

fn array_length(tokens: &mut Tokens) -> Result<Option<u64>> {
    let mut length = None;
    while tokens.take_if("[") {
        if tokens.peek() == "]" {
            return Err(tokens.error("an array needs a length: there is no dynamic shared memory"));
        }
        length = Some(tokens.number()?.saturating_mul(length.unwrap_or(1)));
        tokens.expect("]")?;
    }
    Ok(length)
}

impl<'a> Parser<'a> {
    /// Up to a semicolon or the end of a block.
    fn skip_item(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            match (self.tokens.take()?, depth) {
                (";", 0) | ("}", 0 | 1) => return Ok(()),
                ("{", _) => depth += 1,
                ("}", _) => depth -= 1,
                _ => {}
            }
        }
    }

    fn variables(&mut self, space: Space) -> Result<()> {
        let Self { tokens, symbols } = self;
        let element = element_type(tokens)?;
        tokens.list(";", |tokens| {
            let name = tokens.take()?;
            let size = array_length(tokens)?.unwrap_or(1).saturating_mul(element.bytes() as u64);
            let values = if space != Space::Global || !tokens.take_if("=") {
                Vec::new()
            } else if tokens.take_if("{") {
                tokens.list("}", Tokens::number)?
            } else {
                vec![tokens.number()?]
            };
            let bytes = |value: u64| value.to_le_bytes().into_iter().take(element.bytes());
            let start: Vec<u8> = values.into_iter().flat_map(bytes).collect();
            let placed = symbols.variable(name, space, size, &start);
            placed.ok_or_else(|| tokens.error(format!("`{name}` does not fit")))
        })?;
        Ok(())
    }

    fn registers(&mut self) -> Result<()> {
        let Self { tokens, symbols } = self;
        element_type(tokens)?;
        tokens.list(";", |tokens| {
            let (name, mut family) = (tokens.take()?, None);
            if tokens.take_if("<") {
                family = Some(tokens.number()?);
                tokens.expect(">")?;
            }
            symbols.registers(name, family).ok_or_else(|| tokens.error("too many registers"))
        })?;
        Ok(())
    }

    fn enter_scope(&mut self) -> Result<()> {
        self.symbols.enter().ok_or_else(|| self.tokens.error("blocks are nested too deeply"))
    }

    fn kernel(&mut self) -> Result<Kernel> {
        let (name, outside) = (self.tokens.take()?.into(), self.symbols.room);
        self.enter_scope()?;
        for (slot, (name, _)) in parameters(&mut self.tokens)?.into_iter().enumerate() {
            self.symbols.define(name, ScalarOperand::Constant((slot * PARAMETER_SLOT) as u64));
        }
        // Only hints, such as `.maxntid`, come before the body.
        while self.tokens.take()? != "{" {}
        let mut labels = Labels::default();
        let code = self.body(&mut labels)?;
        let undefined = |span: Span| {
            Diagnostic::error(format!("there is no label `{}`", span.text())).at(span, "")
        };
        let room = std::mem::replace(&mut self.symbols.room, outside);
        Ok(Kernel {
            name,
            code,
            labels: labels
                .places
                .into_iter()
                .map(|it| it.map_err(undefined))
                .collect::<Result<_>>()?,
            registers: room.registers,
            shared_bytes: room.shared,
            local_bytes: room.local,
        })
    }

    fn body(&mut self, labels: &mut Labels<'a>) -> Result<Vec<Instruction>> {
        let mut code = Vec::new();
        loop {
            match self.tokens.take()? {
                "{" => self.enter_scope()?,
                "}" if self.symbols.leave() => return Ok(code),
                "}" | ";" => {}
                ".reg" => self.registers()?,
                ".shared" => self.variables(Space::Shared)?,
                ".local" => self.variables(Space::Local)?,
                ".loc" => self.tokens.skip_line(),
                ".pragma" => self.skip_item()?,
                ".param" => return Err(self.tokens.error("the PTX interpreter makes no calls")),
                "@" => {
                    let wanted = !self.tokens.take_if("!");
                    let guard = Some((self.register()?, wanted));
                    self.tokens.take()?;
                    code.push(Instruction { guard, ..self.instruction(labels)? });
                }
                label if self.tokens.peek() == ":" && !label.contains('.') => {
                    let number = labels.number(label, self.tokens.span());
                    if std::mem::replace(&mut labels.places[number], Ok(code.len())).is_ok() {
                        return Err(self.tokens.error(format!("`{label}` is defined twice")));
                    }
                    self.tokens.take()?;
                }
                _ => code.push(self.instruction(labels)?),
            }
        }
    }

    /// Reads the rest of the instruction whose opcode was taken last.
    fn instruction(&mut self, labels: &mut Labels<'a>) -> Result<Instruction> {
        let span = self.tokens.span();
        let opcode = span.text();
        let unknown = || {
            Diagnostic::error(format!("the PTX interpreter does not know `{opcode}` in this form"))
                .at(span.clone(), "")
        };
        let operation = if matches!(opcode, "bra" | "bra.uni") {
            let label = labels.number(self.tokens.take()?, self.tokens.span());
            self.tokens.expect(";")?;
            Operation::Branch(label)
        } else if self.tokens.peek() == ":" || opcode.starts_with("call") {
            return Err(unknown());
        } else {
            let Self { tokens, symbols } = self;
            let operands = tokens.list(";", |tokens| operand(tokens, symbols, opcode))?;
            decode::operation(opcode, &operands).ok_or_else(unknown)?
        };
        Ok(Instruction { guard: None, operation, span })
    }

    fn register(&mut self) -> Result<Register> {
        match value(&mut self.tokens, &self.symbols)? {
            ScalarOperand::Register(register) => Ok(register),
            ScalarOperand::Constant(_) => Err(self.tokens.error("expected a register")),
        }
    }
}

fn operand(tokens: &mut Tokens, symbols: &Symbols, opcode: &str) -> Result<Operand> {
    if tokens.take_if("{") {
        return Ok(Operand::Vector(tokens.list("}", |tokens| value(tokens, symbols))?));
    }
    if tokens.take_if("[") {
        let base = value(tokens, symbols)?;
        let has_offset = tokens.take_if("+") || tokens.peek() == "-";
        let offset = if has_offset { tokens.number()? } else { 0 };
        tokens.expect("]")?;
        return Ok(Operand::Address(Address { base, offset }));
    }
    // PTX converts a float constant to the instruction's width, and here it is only bits.
    let width = match tokens.peek().get(..2) {
        Some("0f" | "0F") => "32",
        Some("0d" | "0D") => "64",
        _ => "",
    };
    let first = value(tokens, symbols)?;
    if !opcode.ends_with(width) {
        return Err(tokens.error(format!("this constant is not of the width of `{opcode}`")));
    }
    Ok(if tokens.take_if("|") {
        Operand::Pair(first, value(tokens, symbols)?)
    } else {
        Operand::Scalar(first)
    })
}

fn value(tokens: &mut Tokens, symbols: &Symbols) -> Result<ScalarOperand> {
    if tokens.peek().starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return tokens.number().map(ScalarOperand::Constant);
    }
    let name = tokens.take()?;
    symbols.look_up(name).ok_or_else(|| tokens.error(format!("unknown operand `{name}`")))
}

impl<'a> Labels<'a> {
    fn number(&mut self, name: &'a str, span: Span) -> usize {
        *self.numbers.entry(name).or_insert_with(|| {
            self.places.push(Err(span));
            self.places.len() - 1
        })
    }
}
