//! What a command line, an editor or a Python call may change in a case.

use std::path::{Path, PathBuf};

use ipusim_program::{Diagnostic, Diagnostics};

use super::{
    Case,
    contents::ArrayCache,
    document::Value,
    params::Params,
    reader::Reader,
    setting::{self, keys},
};
use crate::{Arch, Build, Error, Program, Source};

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub sources: Vec<PathBuf>,
    pub entry: Option<String>,
    pub defines: Vec<(String, String)>,
    pub include: Vec<PathBuf>,
    pub arch: Option<Arch>,
    pub params: Params,
}

keys!(Overrides {
    /// Sources in place of the case's.
    sources = sources,
    /// The symbol to start at.
    entry = entry,
    /// Defines, which win over the case's.
    defines = defines,
    /// Folders to search before the case's.
    include = include,
    /// The architecture.
    arch = arch,
    /// Values of the case's parameters.
    params = params,
});

impl Overrides {
    /// Reads a table whose keys mean what they do in a case. Paths are relative to `folder`.
    pub fn read(table: Value, folder: &Path) -> Result<Self, Error> {
        Ok(setting::read_table(&table.into(), &mut Reader::new(folder, &ArrayCache::default()))?)
    }

    /// `base`, as these change it.
    pub fn build(&self, mut base: Build) -> Build {
        if !self.sources.is_empty() {
            base.sources = self.sources.iter().cloned().map(Source::File).collect();
        }
        base.defines.extend(self.defines.iter().cloned());
        base.include.splice(..0, self.include.iter().cloned());
        base.arch = self.arch.unwrap_or(base.arch);
        base
    }

    pub fn apply(&self, case: &mut Case) {
        case.build = self.build(std::mem::take(&mut case.build));
        case.entry = self.entry.clone().or(case.entry.take());
        // A step's or a tile's own source gives way to one of the same file name. If the sources would then
        // go unused, they are meant for every one.
        let mut used = self.sources.is_empty();
        let steps = case.steps.iter_mut().map(|it| (&mut it.sources, &mut it.defines));
        let mut parts: Vec<_> = steps
            .chain(case.tiles.iter_mut().map(|it| (&mut it.sources, &mut it.defines)))
            .collect();
        for (sources, defines) in &mut parts {
            defines.retain(|(name, _)| self.defines.iter().all(|(given, _)| given != name));
            used |= sources.is_empty();
            for source in sources.iter_mut() {
                if let Source::File(own) = source
                    && let Some(given) =
                        self.sources.iter().find(|it| it.file_name() == own.file_name())
                {
                    own.clone_from(given);
                    used = true;
                }
            }
        }
        if !used {
            parts.into_iter().for_each(|(sources, _)| sources.clear());
        }
        if self.entry.is_some() {
            case.tiles.iter_mut().for_each(|tile| tile.entry = None);
        }
    }

    /// A warning for each define that none of the programs' sources mentions.
    pub fn unmentioned_defines<'a>(
        &self,
        programs: impl IntoIterator<Item = &'a Program>,
    ) -> Vec<Diagnostic> {
        let units = programs.into_iter().flat_map(|program| program.linked().mentions());
        ipusim_asm::unmentioned_defines(&self.defines, units)
    }

    /// The assembler's warnings about `program`, and those about these defines.
    pub fn warnings(&self, program: &Program) -> Diagnostics {
        Diagnostics([program.linked().warnings(), &self.unmentioned_defines([program])].concat())
    }
}
