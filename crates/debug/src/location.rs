//! Spots in the code, as `break`, `list` and `until` name them.

use std::{fs, path::Path, sync::Arc};

use ipusim_isa::memory;
use ipusim_program::{Program, SectionKind, Segment, Site, SourceFile};

use crate::{
    Session,
    error::{Error, Result, quote, refuse},
    frame::{levels, opening_level},
    text::file_name,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodeLocation {
    /// Where the selected frame is.
    Here,
    Label(String),
    /// With no file, in that of the selected frame.
    Line(Option<String>, u32),
    /// An expression.
    Address(String),
}

/// An issue group that a location stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub address: u32,
    /// The macro level that was named, if any.
    pub level: Option<usize>,
}

impl CodeLocation {
    /// Reads `LABEL`, `LINE`, `FILE:LINE`, `*ADDRESS` or nothing.
    pub fn parse(text: &str) -> Self {
        let unquote = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        let text = text.trim();
        if let Some(address) = text.strip_prefix('*') {
            return Self::Address(address.into());
        }
        let whole = unquote(text);
        let (file, last) = whole.rsplit_once(':').map_or((None, &*whole), |(a, b)| (Some(a), b));
        match last.trim().parse() {
            Ok(line) => Self::Line(file.map(unquote), line),
            _ if whole.is_empty() => Self::Here,
            _ if whole.starts_with("0x") || whole.contains('+') => Self::Address(whole),
            _ if whole.contains("::") => Self::Label(whole),
            _ => Self::Label(unquote(last)),
        }
    }
}

impl Session {
    /// At least one, in order of address.
    pub(crate) fn spots(&self, location: &CodeLocation) -> Result<Vec<Spot>> {
        let mut spots = match location {
            CodeLocation::Here => {
                let frame = self.frame();
                vec![Spot { address: frame.pc, level: Some(frame.level) }]
            }
            CodeLocation::Label(name) => label_spots(self.program(), name)?,
            CodeLocation::Line(file, line) => self.line_spots(file.as_deref(), *line)?,
            CodeLocation::Address(text) => vec![Spot { address: self.address(text)?, level: None }],
        };
        for Spot { address, .. } in &mut spots {
            if !memory::is_executable(*address) || !address.is_multiple_of(4) {
                refuse!("{address:#x} is not a code address");
            }
            // The PC is never on the aux half of a bundle.
            if self.tile().group_at(*address - 4).is_ok_and(|group| group.len() == 2) {
                *address -= 4;
            }
        }
        spots.sort();
        spots.dedup_by_key(|spot| spot.address);
        Ok(spots)
    }

    /// The issue groups that `break` would stop before.
    pub fn addresses(&self, location: &CodeLocation) -> Result<Vec<u32>> {
        Ok(self.spots(location)?.iter().map(|spot| spot.address).collect())
    }

    /// The first spot in the build that is running, or else in any.
    pub(crate) fn nearest_spot(&self, location: &CodeLocation) -> Result<Spot> {
        let (spots, build) = (self.spots(location)?, self.scope_of(self.context()).build());
        let is_own =
            |it: &&Spot| self.program().segment_at(it.address).map(Segment::build) == build;
        Ok(*spots.iter().find(is_own).unwrap_or(&spots[0]))
    }

    /// A location in terms that hold whichever frame is selected.
    pub(crate) fn anchored(&self, location: &CodeLocation, spot: Spot) -> CodeLocation {
        let file =
            self.site_of(spot).map(|it| (Some(it.span.file().name().into()), it.span.line()));
        match (location, file) {
            (CodeLocation::Label(_) | CodeLocation::Line(Some(_), _), _) => location.clone(),
            (_, Some((file, line))) => CodeLocation::Line(file, line),
            (_, None) => CodeLocation::Address(format!("{:#x}", spot.address)),
        }
    }

    /// The statement that a spot stands for.
    pub(crate) fn site_of(&self, spot: Spot) -> Option<&Site> {
        let level = spot.level.unwrap_or_else(|| opening_level(self.program(), spot.address));
        levels(self.program(), spot.address).into_iter().take(level + 1).next_back()
    }

    /// The sources whose path is `name` or ends in it. With no name, that of the selected frame.
    pub(crate) fn sources(&self, name: Option<&str>) -> Result<Vec<Arc<SourceFile>>> {
        let Some(name) = name else {
            let site = self.frame().site.ok_or_else(|| Error::new("there is no source here"))?;
            return Ok(vec![site.span.file().clone()]);
        };
        let (files, real) = (self.program().files(), fs::canonicalize(name).ok());
        let matches = |file: &&&Arc<SourceFile>| {
            Path::new(file.name()).ends_with(name)
                || real.is_some() && fs::canonicalize(file.name()).ok() == real
        };
        match files.iter().filter(matches).map(|&file| file.clone()).collect::<Vec<_>>() {
            found if found.is_empty() => {
                Err(Error::unknown("source file", name, files.iter().map(|it| file_name(it))))
            }
            found => Ok(found),
        }
    }

    /// Every expansion of the line or, if it has no code, of the next one that has.
    fn line_spots(&self, name: Option<&str>, wanted: u32) -> Result<Vec<Spot>> {
        let (program, mut spots) = (self.program(), Vec::new());
        let files = self.sources(name)?;
        for file in &files {
            let line_of =
                |site: &Site| (site.span.file().name() == file.name()).then(|| site.span.line());
            let code = program.statements().filter(|(_, site)| !is_padding(site));
            let sites = code.flat_map(|(range, _)| levels(program, range.start));
            let Some(line) = sites.filter_map(line_of).filter(|&it| it >= wanted).min() else {
                continue;
            };
            spots.extend(program.addresses_of(file.name(), line).into_iter().filter_map(|start| {
                // A macro may open with padding.
                let address = (start..)
                    .step_by(4)
                    .find(|&it| !program.site_at(it).is_some_and(is_padding))?;
                let level =
                    levels(program, address).iter().position(|it| line_of(it) == Some(line))?;
                Some(Spot { address, level: Some(level) })
            }));
        }
        if spots.is_empty() {
            refuse!("{} has no code at or after line {wanted}", quote(file_name(&files[0])));
        }
        Ok(spots)
    }
}

/// Padding is no code of the user's, and a jump to the label after it never runs it.
fn is_padding(site: &Site) -> bool {
    let directive = site.span.text().split_whitespace().next();
    matches!(directive, Some(".align" | ".balign" | ".p2align"))
}

/// Each source may have a local label of this name.
fn label_spots(program: &Program, name: &str) -> Result<Vec<Spot>> {
    let spots: Vec<_> = (code_labels(program).filter(|it| it.answers_to(name)))
        .map(|symbol| Spot { address: symbol.address, level: None })
        .collect();
    if !spots.is_empty() {
        Ok(spots)
    } else if program.symbol(name).is_some() {
        refuse!("{} is data, not code; `watch` stops when data is written", quote(name))
    } else {
        Err(Error::unknown("label", name, code_labels(program).map(|it| &it.name)))
    }
}

pub(crate) fn code_labels(program: &Program) -> impl Iterator<Item = &ipusim_program::Symbol> {
    let symbols = program.symbols().iter();
    symbols.filter(|it| program.segments()[it.segment].kind() == SectionKind::Code)
}
