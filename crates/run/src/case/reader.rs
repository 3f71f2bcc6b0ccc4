//! What the keys of one instance of a case are read against.

use std::path::{Path, PathBuf};

use ipusim_array::{DType, Number};
use ipusim_program::{Diagnostic, Refusal};

use super::{
    Buffer,
    contents::ArrayCache,
    document::{Node, Value, parse_number},
};

const MAX_EXPRESSION_BYTES: usize = 4096;

pub(super) struct Reader<'a> {
    pub folder: &'a Path,
    pub arrays: &'a ArrayCache,
    /// The key that is being read.
    pub key: &'static str,
    /// The parameters so far, derived ones too.
    pub params: Vec<(String, i64)>,
    /// What `random` contents follow from.
    pub seed: u64,
    /// The buffers whose `random` contents nobody needs.
    pub undrawn: &'a [&'a str],
    /// Those that have been read.
    pub buffers: Vec<Buffer>,
    /// The case's, while those of one of its tiles are read.
    pub inherited: Vec<Buffer>,
    /// The arrays and references that have been named.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Refusal>,
    /// Counted, so that a case cannot ask for unbounded memory.
    pub buffer_bytes: usize,
    pub expected_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Path, arrays: &'a ArrayCache) -> Self {
        let (params, buffers, files, warnings) = Default::default();
        let (key, seed, buffer_bytes, expected_bytes) = Default::default();
        Self {
            folder,
            arrays,
            key,
            params,
            seed,
            undrawn: &[],
            buffers,
            inherited: Vec::new(),
            files,
            warnings,
            buffer_bytes,
            expected_bytes,
        }
    }

    /// A path as written in a case, which may have been saved on Windows.
    pub fn path(&self, text: &str) -> PathBuf {
        let path = self.folder.join(text);
        if text.contains('\\') && !path.exists() {
            self.folder.join(text.replace('\\', "/"))
        } else if text.contains("..") {
            ipusim_files::paths::tidy(&path)
        } else {
            path
        }
    }

    /// A number, a number in quotes, or an expression over the parameters.
    pub fn number(&self, node: &Node) -> Result<Number, Refusal> {
        match &node.value {
            Value::Integer(value) => Ok(Number::Integer(*value)),
            Value::Float(value) => Ok(Number::Float(*value)),
            Value::Bool(flag) => Ok(Number::Integer((*flag).into())),
            Value::Text(text) => match parse_number(text) {
                Some(number) => Ok(number),
                None => self.evaluate(text).map(Number::Integer).map_err(|it| it.at(&node.span)),
            },
            _ => Err(node.expected("a number")),
        }
    }

    pub fn integer<T: TryFrom<i128>>(&self, node: &Node) -> Result<T, Refusal> {
        let value = match (self.number(node), &node.value) {
            (Ok(Number::Integer(value)), _) => value,
            (Err(refusal), Value::Text(_)) => return Err(refusal),
            _ => return Err(node.expected("an integer")),
        };
        value.try_into().map_err(|_| node.refuse(format!("{value} is out of range here")))
    }

    pub fn evaluate(&self, expression: &str) -> Result<i128, Refusal> {
        if expression.len() > MAX_EXPRESSION_BYTES {
            return Err(Refusal::new(format!(
                "an expression has at most {MAX_EXPRESSION_BYTES} bytes"
            )));
        }
        let lookup = |name: &str| match self.params.iter().find(|(known, _)| known == name) {
            Some(&(_, value)) => Ok(value),
            None => Err(self.unknown_parameter(name)),
        };
        ipusim_asm::evaluate_formula(expression, &lookup)
            .map_err(|it| crate::Error::from(it).into())
    }

    fn unknown_parameter(&self, name: &str) -> Diagnostic {
        let refusal = Refusal::unknown("parameter", name, self.params.iter().map(|it| &it.0[..]));
        match self.params.is_empty() {
            true => refusal.help("a string here is a C expression over the case's [params]"),
            false => refusal,
        }
        .into_diagnostic()
    }

    /// The bits of one element of type `dtype`.
    pub fn element(&mut self, node: &Node, dtype: DType) -> Result<u64, Refusal> {
        let number = self.number(node)?;
        let warned = || self.warnings.iter().any(|it| it.code == Some(HEXADECIMAL_FLOAT));
        if dtype.is_float() && node.is_hexadecimal && number.to_f64() != 0.0 && !warned() {
            let help = format!(
                "for the bits, add `bits = true` to a buffer or an expectation, or make a field `u{}`",
                8 * dtype.size()
            );
            let message = format!("this is the {dtype} value {number}, not a bit pattern");
            self.warnings.push(node.refuse(message).help(help).code(HEXADECIMAL_FLOAT));
        }
        number.encode(dtype).map_err(|refusal| refusal.at(&node.span))
    }

    /// Splits `NAME`, `NAME+BYTES` or `NAME-BYTES`. A buffer may have such a name itself.
    pub fn name_and_offset<'t>(&self, text: &'t str) -> Result<(&'t str, i32), Refusal> {
        let is_buffer = |name: &str| self.buffers.iter().any(|buffer| buffer.name == name.trim());
        let mut splits = text.match_indices(['+', '-']).map(|(at, _)| text.split_at(at));
        let after_buffer = splits.clone().rfind(|(name, _)| is_buffer(name));
        let Some((name, offset)) = after_buffer.or(splits.next()).filter(|_| !is_buffer(text))
        else {
            return Ok((text.trim(), 0));
        };
        let bytes = match parse_number(&offset[1..]) {
            Some(Number::Integer(bytes)) => {
                if offset.starts_with('-') {
                    -bytes
                } else {
                    bytes
                }
            }
            _ => self.evaluate(offset)?,
        };
        let too_far = |_| Refusal::new(format!("the offset {bytes} is out of range"));
        Ok((name.trim(), bytes.try_into().map_err(too_far)?))
    }
}

const HEXADECIMAL_FLOAT: &str = "hexadecimal-float";
