//! Divides the buffers into the typed stretches that a comparison looks at.
//!
//! One buffer may hold several types, such as f16 weights and then f32 sums. The case's
//! expectations say where, and the bytes that none of them covers have the buffer's type.

use std::{cell::LazyCell, collections::HashMap, ops::Range};

use ipusim_program::{Diagnostic, Program, SectionKind, Symbol};
use ipusim_run::{DType, Error, Expectation, Loaded, PlacedBuffer};

pub struct ComparedPart {
    pub name: String,
    /// The buffer or symbol that it is part of.
    pub buffer: String,
    pub offset: u32,
    pub dtype: DType,
    /// On one tile.
    pub shape: Vec<usize>,
    /// Whether the case has an expectation for it.
    pub expected: bool,
}

impl ComparedPart {
    fn expected(it: &Expectation) -> Self {
        Self {
            name: it.name.clone(),
            buffer: it.buffer.clone(),
            offset: it.offset,
            dtype: it.data.dtype(),
            shape: it.data.shape()[it.per_tile.into()..].to_vec(),
            expected: true,
        }
    }

    /// `bytes` of a buffer, called `NAME+OFFSET` unless they are all of it.
    fn rest(buffer: &PlacedBuffer, bytes: Range<u32>) -> Self {
        let own = buffer.data.dtype();
        let aligned =
            [bytes.start, bytes.end].iter().all(|at| at.is_multiple_of(own.size() as u32));
        let dtype = if aligned { own } else { DType::U8 };
        let (name, shape) = if bytes.len() == buffer.range.len() {
            (buffer.name.clone(), buffer.data.shape().to_vec())
        } else {
            (format!("{}+{}", buffer.name, bytes.start), vec![bytes.len() / dtype.size()])
        };
        Self {
            name,
            buffer: buffer.name.clone(),
            offset: bytes.start,
            dtype,
            shape,
            expected: false,
        }
    }

    fn size(&self) -> u32 {
        (self.shape.iter().product::<usize>() * self.dtype.size()) as u32
    }
}

/// The addresses of each part under one version. A symbol has others in each.
pub fn ranges(parts: &[ComparedPart], loaded: &Loaded) -> Vec<Range<u32>> {
    let buffers: HashMap<&str, u32> =
        loaded.map.buffers.iter().map(|it| (it.name.as_str(), it.range.start)).collect();
    let symbols = LazyCell::new(|| symbols_by_name(loaded.linked()));
    let range = |part: &ComparedPart| {
        let name = part.buffer.as_str();
        let start =
            buffers.get(name).copied().unwrap_or_else(|| symbols[name].address) + part.offset;
        start..start + part.size()
    };
    parts.iter().map(range).collect()
}

/// What [`Program::symbol`] gives for each name.
fn symbols_by_name(program: &Program) -> HashMap<&str, &Symbol> {
    let mut symbols: Vec<&Symbol> = program.symbols().iter().rev().collect();
    symbols.sort_by_key(|it| it.binding);
    symbols.into_iter().map(|it| (it.name.as_str(), it)).collect()
}

/// The writable objects that have the same name and size in both programs. They are the outputs of
/// a program that takes no buffers.
fn shared_objects(old: &Program, new: &Program) -> Vec<ComparedPart> {
    let [in_old, in_new] = [old, new].map(symbols_by_name);
    let is_shared = |it: &&Symbol| {
        matches!(old.segments()[it.segment].kind(), SectionKind::Data | SectionKind::Bss)
            && it.size > 0
            && in_old[it.name.as_str()].address == it.address
            && old.segments()[it.segment].range().end - it.address >= it.size
            && in_new.get(it.name.as_str()).is_some_and(|other| other.size == it.size)
    };
    let view = |it: &Symbol| ComparedPart {
        name: it.name.clone(),
        buffer: it.name.clone(),
        offset: 0,
        dtype: DType::U8,
        shape: vec![it.size as usize],
        expected: false,
    };
    old.symbols().iter().filter(is_shared).map(view).collect()
}

/// The views of a case or, if there are names in `only`, those that they stand for.
pub fn of([loaded, new]: &[Loaded; 2], only: &[String]) -> Result<Vec<ComparedPart>, Error> {
    let mut views: Vec<ComparedPart> =
        loaded.case.expect.iter().map(ComparedPart::expected).collect();
    let mut expected: HashMap<&str, Vec<_>> = HashMap::new();
    for (it, view) in loaded.case.expect.iter().zip(&views) {
        expected.entry(&it.buffer).or_default().push((view.offset, view.offset + view.size()));
    }
    for buffer in &loaded.map.buffers {
        let mut covered = expected.remove(buffer.name.as_str()).unwrap_or_default();
        covered.sort_unstable();
        covered.push((buffer.range.len() as u32, 0));
        let mut next = 0;
        for (start, end) in covered {
            views.extend((next < start).then(|| ComparedPart::rest(buffer, next..start)));
            next = next.max(end);
        }
    }
    if views.is_empty() {
        views = shared_objects(loaded.linked(), new.linked());
    }
    let is_view = |name: &String| views.iter().any(|view| view.name == *name);
    let is_buffer = |name: &String| views.iter().any(|view| view.buffer == *name);
    if let Some(name) = only.iter().find(|name| !is_view(name) && !is_buffer(name)) {
        let known = views.iter().flat_map(|view| [&view.name, &view.buffer]);
        let error = Diagnostic::error(format!("the case has no buffer or expectation `{name}`"));
        return Err(Error::from(error.suggest(name, known)));
    }
    let buffers: Vec<&String> = only.iter().filter(|name| !is_view(name)).collect();
    views.retain(|it| only.is_empty() || only.contains(&it.name) || buffers.contains(&&it.buffer));
    Ok(views)
}
