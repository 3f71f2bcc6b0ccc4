//! Cases name no kernel, so each is recognised by its calling convention.

use ipusim_program::Diagnostic;
use ipusim_run::{Array, Buffer, Case, DType, Expectation, Field, Target, VectorLayout, Word};

use super::{Cast, CastFormat, PANEL, Softmax, Task, Workload, half};
use crate::call::POISON;

type Result<T> = std::result::Result<T, Diagnostic>;

const COLUMNS: &str = "ATTENTION_KEY_BLOCK_COLUMNS";
const SCALE_BITS: &str = "ATTENTION_SCALE_BITS";
const WORKERS: usize = 6;

/// Far more than a tile holds, and little enough for every executor.
const LARGEST_BUFFER: usize = 4 << 20;

/// Words of PopLibs' parameter block.
const HALF_SCALE: usize = 13;
const KEEP_MASK: usize = 16;
const SHIFT: usize = 26;

/// Where a pointer leads.
struct PointerTarget<'a> {
    buffer: &'a Buffer,
    offset: usize,
}

pub(super) fn workload(name: &str, case: &Case) -> Result<Workload> {
    if case.buffers.iter().any(|it| it.per_tile) || case.expect.iter().any(|it| it.per_tile) {
        return Err(Diagnostic::error("the other paths have no tiles, so `per_tile` cannot apply"));
    }
    let (task, out) = if let Some(format) = cast_format(case) {
        cast(case, format)?
    } else if define(case, COLUMNS).or(define(case, SCALE_BITS)).is_some() {
        softmax(case)?
    } else {
        return Err(Diagnostic::error("this is neither an attention softmax nor a GF8 cast")
            .note(format!("a softmax defines {COLUMNS} and {SCALE_BITS}, and sets m2 to m5"))
            .note("a cast's entry names ONE_FIVE_TWO, MIN_NORM or MAX_NORM")
            .help("`ipusim example` writes cases of both kinds"));
    };
    let Buffer { data, initialised, .. } = out.buffer;
    Ok(Workload {
        name: name.into(),
        task,
        output: if *initialised { data.bytes().into() } else { vec![POISON; data.bytes().len()] },
        start: out.offset,
        expect: expectations(case, out.buffer)?,
    })
}

fn softmax(case: &Case) -> Result<(Task, PointerTarget<'_>)> {
    let (out, scores) = (pointer_register(case, "m2")?, pointer_register(case, "m3")?);
    let (rows, keys) = (count_register(case, "m4")?, count_register(case, "m5")?);
    let columns = number_define(case, COLUMNS)? as usize;
    let scale = f32::from_bits(number_define(case, SCALE_BITS)?);
    if !columns.is_multiple_of(PANEL) || columns < keys {
        let needed = format!("a multiple of {PANEL} that holds the {keys} keys");
        return Err(Diagnostic::error(format!("{COLUMNS} is {columns}, which is not {needed}")));
    }
    if !(half(0x0001)..=half(0x7bff)).contains(&scale.into()) {
        let message =
            format!("the scale is {scale:?}, which is not in the range of positive halves");
        return Err(Diagnostic::error(message));
    }
    let cells = rows.saturating_mul(columns);
    let scores = scores.read(DType::F16, cells)?;
    out.holds(2 * cells + 8 * rows)?;
    let weights = expected_bytes(case, &out, 2 * cells).map(|bytes| flat(DType::F16, bytes));
    let softmax = Softmax { rows, keys, columns, scale, scores, weights };
    for row in 0..rows {
        if let Some(key) = softmax.row(&softmax.scores, row).iter().position(|x| !x.is_finite()) {
            let message = format!("the score of row {row}, key {key} is not finite");
            return Err(Diagnostic::error(message).help("mask a key with -65504"));
        }
    }
    Ok((Task::Softmax(softmax), out))
}

fn cast_format(case: &Case) -> Option<CastFormat> {
    let letters = case.entry.as_ref()?.replace('_', "").to_uppercase();
    let formats = [
        ("ONEFIVETWO", CastFormat::OneFiveTwo),
        ("MINNORM", CastFormat::MinNorm),
        ("MAXNORM", CastFormat::MaxNorm),
    ];
    formats.into_iter().find_map(|(name, format)| letters.contains(name).then_some(format))
}

fn cast(case: &Case, format: CastFormat) -> Result<(Task, PointerTarget<'_>)> {
    let unlike = || {
        Diagnostic::error("the vertex is not that of a GF8 cast")
            .note("that is three `ptr` (parameters, input, output), a `u16` and two `u8`")
    };
    let (pointers, counts) = case.vertex.split_at_checked(3).ok_or_else(unlike)?;
    let pointer = |index: usize| match &pointers[index] {
        Field::Vector(VectorLayout::Pointer, Target::Slice(slice)) => {
            PointerTarget::new(case, &slice.name, slice.offset)
        }
        _ => Err(unlike()),
    };
    let mut bytes = Vec::new();
    for field in counts {
        let Field::Values(values) = field else { return Err(unlike()) };
        bytes.extend(values.bytes().iter().map(|&byte| usize::from(byte)));
    }
    let [low, high, spare_quads, tail] = bytes[..] else { return Err(unlike()) };
    let count = 4 * ((high << 8 | low) * WORKERS + spare_quads) + tail;

    let words = 1 + if format == CastFormat::MinNorm { SHIFT } else { HALF_SCALE };
    let parameters: Vec<u64> = pointer(0)?.read(DType::U32, words)?.bits().collect();
    let shift = if format == CastFormat::MinNorm { min_norm_shift(&parameters)? } else { 8 };
    let scale = half(parameters[HALF_SCALE] as u16) as f32;
    let (values, out) = (pointer(1)?.read(DType::F16, count)?, pointer(2)?);
    out.holds(count)?;
    Ok((Task::Cast(Cast { format, shift, scale, values }), out))
}

fn min_norm_shift(parameters: &[u64]) -> Result<u32> {
    let shift = parameters[SHIFT];
    if shift <= 8 && parameters[KEEP_MASK..][..2] == [0x007f_007f << shift; 2] {
        return Ok(shift as u32);
    }
    Err(Diagnostic::error("the parameters do not describe a min-norm format")
        .note(format!("word {SHIFT} is a shift of at most 8"))
        .note(format!("the four halves from word {KEEP_MASK} are each 0x7f shifted left by it")))
}

fn expectations(case: &Case, out: &Buffer) -> Result<Vec<Expectation>> {
    for Expectation { name, buffer, offset, data, .. } in &case.expect {
        if *buffer != out.name {
            let message = format!("`{name}` is expected of `{buffer}`, which is not the output");
            return Err(Diagnostic::error(message).note(format!("the output is `{}`", out.name)));
        }
        if *offset as usize + data.bytes().len() > out.data.bytes().len() {
            return Err(Diagnostic::error(format!("`{name}` reaches past the end of `{buffer}`")));
        }
    }
    if case.expect.iter().all(|it| it.data.is_empty()) {
        return Err(Diagnostic::error("there is nothing under `[expect]` to compare with"));
    }
    Ok(case.expect.clone())
}

/// The first `length` bytes that are expected at `place`, if one expectation has them all.
fn expected_bytes<'a>(case: &'a Case, place: &PointerTarget, length: usize) -> Option<&'a [u8]> {
    case.expect.iter().find_map(|it| {
        it.data.bytes().get(place.offset.checked_sub(it.offset as usize)?..)?.get(..length)
    })
}

fn define<'a>(case: &'a Case, name: &str) -> Option<&'a str> {
    case.build.defines.iter().rfind(|(it, _)| it == name).map(|(_, value)| value.trim())
}

fn number_define(case: &Case, name: &str) -> Result<u32> {
    let number = |text: &str| match text.to_lowercase().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    };
    define(case, name).and_then(number).ok_or_else(|| {
        Diagnostic::error(format!("a softmax must define {name} as a 32-bit number"))
    })
}

fn register<'a>(case: &'a Case, name: &str) -> Option<&'a Word> {
    case.registers.iter().find(|(it, _)| it.trim_start_matches('$') == name).map(|(_, word)| word)
}

fn pointer_register<'a>(case: &'a Case, name: &str) -> Result<PointerTarget<'a>> {
    match register(case, name) {
        Some(Word::Address(buffer, offset)) => PointerTarget::new(case, buffer, *offset),
        _ => Err(Diagnostic::error(format!("a softmax must set {name} to \"&BUFFER\""))),
    }
}

fn count_register(case: &Case, name: &str) -> Result<usize> {
    match register(case, name) {
        Some(&Word::Bits(count @ 1..)) => Ok(count as usize),
        _ => Err(Diagnostic::error(format!("a softmax must set {name} to a count of 1 or more"))),
    }
}

fn flat(dtype: DType, bytes: &[u8]) -> Array {
    Array::from_bytes(dtype, &[bytes.len() / dtype.size()], bytes.into()).expect("whole elements")
}

impl<'a> PointerTarget<'a> {
    fn new(case: &'a Case, name: &str, offset: i32) -> Result<Self> {
        let buffer = case.buffers.iter().find(|it| it.name == name).ok_or_else(|| {
            Diagnostic::error(format!("there is no buffer `{name}`"))
                .suggest(name, case.buffers.iter().map(|it| &it.name))
        })?;
        if buffer.data.bytes().len() > LARGEST_BUFFER {
            return Err(Diagnostic::error(format!("`{name}` is far larger than a tile's memory")));
        }
        let offset = usize::try_from(offset)
            .map_err(|_| Diagnostic::error(format!("a pointer leads to before `{name}`")))?;
        Ok(Self { buffer, offset })
    }

    fn holds(&self, length: usize) -> Result<&'a [u8]> {
        let Self { buffer: Buffer { name, data, .. }, offset } = *self;
        data.bytes().get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            let (size, end) = (data.bytes().len(), offset.saturating_add(length));
            Diagnostic::error(format!("`{name}` has {size} bytes, but this shape needs {end}"))
        })
    }

    fn read(&self, dtype: DType, count: usize) -> Result<Array> {
        if !self.buffer.initialised {
            return Err(Diagnostic::error(format!("`{}` has no contents", self.buffer.name)));
        }
        Ok(flat(dtype, self.holds(count.saturating_mul(dtype.size()))?))
    }
}
