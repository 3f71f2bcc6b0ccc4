//! Source, instructions and memory, a line at a time.

use std::{ops::RangeInclusive, sync::Arc};

use ipusim_isa::memory;
use ipusim_program::SourceFile;
use ipusim_run::DType;

use super::{BOLD, Console, DIM};
use crate::{
    CodeLocation, PrintFormat, Session, TypedPlace,
    error::{Error, Result, refuse},
    expression::LazyValue,
    format::Notation,
    frame::levels,
    location::code_labels,
    text::{file_name, printable, table},
};

const PAGE: u32 = 10;
/// Without a count, `x` shows this much of an array, and `disassemble` this many words.
const SCREENFUL: usize = 64;

/// What `list` last showed.
pub(super) type Page = (Arc<SourceFile>, RangeInclusive<u32>);

impl Console {
    pub(super) fn source(&self, file: &SourceFile, lines: RangeInclusive<u32>) -> Vec<String> {
        let here = self.session.frame().site.filter(|site| site.span.file().name() == file.name());
        let here = here.map(|site| site.span.line());
        let line = |number| {
            let text = printable(file.line(number)?);
            let mark = if self.session.breaks_on(file, number) { '*' } else { ' ' };
            let line = if here == Some(number) {
                format!("{BOLD}=>{mark}{number:4}  {text}{BOLD:#}")
            } else {
                format!(
                    "  {mark}{DIM}{number:4}{DIM:#}{}{text}",
                    if text.is_empty() { "" } else { "  " }
                )
            };
            Some(line)
        };
        (*lines.start()..=file.line_count().min(*lines.end())).filter_map(line).collect()
    }

    /// The line that an address came from, and each macro call that led to it.
    pub(super) fn statement(&self, address: u32) -> Vec<String> {
        let spans =
            levels(self.session.program(), address).into_iter().rev().map(|site| &site.span);
        let line = |span: &ipusim_program::Span| {
            let text = printable(span.file().line(span.line()).unwrap_or_default());
            format!("   {DIM}{:4}{DIM:#}  {text}", span.line())
        };
        spans.map(line).collect()
    }

    pub(super) fn list(&mut self, text: &str) -> Result<Vec<String>> {
        let (file, lines) = match (text, self.listed.clone(), text.rsplit_once(',')) {
            ("", Some((file, last)), _) => {
                (file, last.end().saturating_add(1)..=last.end().saturating_add(PAGE))
            }
            ("-", Some((file, last)), _) => {
                (file, last.start().saturating_sub(PAGE)..=last.start().saturating_sub(1))
            }
            (_, _, Some((first, last))) => {
                let (file, first) = self.line_of(first)?;
                let last = if last.trim().is_empty() {
                    first.saturating_add(PAGE - 1)
                } else {
                    self.line_of(last)?.1
                };
                (file, first..=last)
            }
            _ => {
                let (file, line) = self.line_of(if text == "-" { "" } else { text })?;
                let first = line.saturating_sub(PAGE / 2).max(1);
                (file, first..=first.saturating_add(PAGE - 1))
            }
        };
        let shown = self.source(&file, lines.clone());
        if shown.is_empty() {
            refuse!(
                "there is nothing to list there; {} has {} lines",
                file_name(&file),
                file.line_count()
            );
        }
        self.listed = Some((file, lines));
        Ok(shown)
    }

    fn line_of(&self, text: &str) -> Result<(Arc<SourceFile>, u32)> {
        let location = CodeLocation::parse(text);
        if let CodeLocation::Line(file, line) = &location {
            return Ok((self.session.sources(file.as_deref())?.swap_remove(0), *line));
        }
        let site = self.session.site_of(self.session.nearest_spot(&location)?);
        let span = &site.ok_or_else(|| Error::new("that code has no source"))?.span;
        Ok((span.file().clone(), span.line()))
    }

    /// The issue group at an address, if that is in memory.
    pub(super) fn group_line(&self, address: u32) -> Vec<String> {
        self.groups(address, u32::MAX, 1).unwrap_or_default()
    }

    /// By default, from the label before the location to the one after it.
    pub(super) fn disassemble(&self, text: &str) -> Result<Vec<String>> {
        let session = &self.session;
        if let Some((start, end)) = text.split_once(',') {
            let start = session.address(start)?;
            let end = match end.trim().strip_prefix('+') {
                Some(length) => start.saturating_add(session.address(length)?),
                None => session.address(end)?,
            };
            return self.groups(start, end, usize::MAX);
        }
        let location = if text.starts_with('$') {
            CodeLocation::Address(text.into())
        } else {
            CodeLocation::parse(text)
        };
        let (program, at) = (session.program(), session.nearest_spot(&location)?.address);
        let reach = 2 * SCREENFUL as u32;
        let start = program.symbol_before(at).map_or(at, |label| label.address);
        let start =
            session.spots(&CodeLocation::Address(start.max(at - reach).to_string()))?[0].address;
        let next_label = code_labels(program).map(|label| label.address).find(|&label| label > at);
        let segment_end = program.segment_at(at).map_or(at + 4, |segment| segment.range().end);
        self.groups(
            start,
            next_label.unwrap_or(u32::MAX).min(segment_end).min(start + 2 * reach),
            usize::MAX,
        )
    }

    fn groups(&self, start: u32, end: u32, most: usize) -> Result<Vec<String>> {
        let (session, here) = (&self.session, self.session.frame().pc);
        let row = |address| {
            let (mark, label) =
                (if address == here { "=>" } else { "  " }, session.labelled(address));
            vec![format!("{mark} {label}:"), session.disassemble(address).join(" ")]
        };
        let addresses = self.group_addresses(start).take_while(|&at| at < end.min(memory::END));
        if !memory::contains(start) || end <= start || most == 0 {
            refuse!("there are no instructions at {start:#x}");
        }
        Ok(table(&addresses.take(most).map(row).collect::<Vec<_>>(), |_| false))
    }

    fn group_addresses(&self, start: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(start), |&at| match self.session.disassemble(at).len() {
            0 => None,
            words => Some(at + 4 * words as u32),
        })
    }

    pub(super) fn examine(
        &mut self,
        mut format: PrintFormat,
        text: Option<&str>,
    ) -> Result<Vec<String>> {
        let operand = match (text, &self.examined) {
            (Some(text), _) => self.session.operand(text)?,
            (None, Some((last_format, last))) => {
                format = if format == PrintFormat::default() { *last_format } else { format };
                LazyValue::Place(TypedPlace::memory(last.range().end, last.dtype, &last.shape))
            }
            (None, None) => refuse!("this command needs an address"),
        };
        let named = match &operand {
            LazyValue::Place(place) if place.address().is_some() => Some(place.clone()),
            _ => None,
        };
        let address = operand.address(self.session.tile())?;
        if format.style == Notation::Instruction {
            let count = format.count.unwrap_or(1);
            let lines = self.groups(address, u32::MAX, count)?;
            let end = self.group_addresses(address).nth(lines.len()).unwrap_or(address);
            self.examined = Some((
                format,
                TypedPlace::memory(address, DType::U32, &[(end - address) as usize / 4]),
            ));
            return Ok(lines);
        }
        if named.is_none() && format.dtype.is_none() && format.style == Notation::Natural {
            format.style = Notation::Hex;
        }
        let dtype = format.dtype.or(named.as_ref().map(|place| place.dtype)).unwrap_or(DType::U32);
        let whole = named.map_or(1, |place| (place.size() / dtype.size()).clamp(1, SCREENFUL));
        let count = format.count.unwrap_or(whole).try_into().unwrap_or(i64::MAX);
        let place = TypedPlace::memory(address, dtype, &[]).repeat(count)?;
        let lines =
            self.session.memory_lines(&place, format, if dtype.size() > 2 { 4 } else { 8 })?;
        self.examined = Some((format, place));
        Ok(lines)
    }
}

impl Session {
    /// A place in memory, each line with its address.
    pub(crate) fn memory_lines(
        &self,
        place: &TypedPlace,
        format: PrintFormat,
        per_line: usize,
    ) -> Result<Vec<String>> {
        let (dtype, elements) = (place.dtype, place.read(self.tile())?.bits().collect::<Vec<_>>());
        let cell = |&bits: &u64| match format.style {
            Notation::Hex => format!("{bits:#0width$x}", width = 2 + 2 * dtype.size()),
            _ => format.element(dtype, bits),
        };
        let addresses = place.range().step_by(per_line * dtype.size());
        let rows: Vec<Vec<_>> = (addresses.zip(elements.chunks(per_line)))
            .map(|(address, row)| {
                [self.labelled(address) + ":"].into_iter().chain(row.iter().map(cell)).collect()
            })
            .collect();
        Ok(table(&rows, |column| column > 0))
    }
}
