//! Opens a case. Every command, the editor and Python come through here.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ipusim_program::Refusal;

use super::{
    Case, Overrides, Step,
    contents::ArrayCache,
    document::{Document, Origin, Value},
    keys::case_keys,
    params::{self, Chooser, Params, UNMET},
    reader::Reader,
    reference::compute_references,
    setting::{Keys, Setting},
};
use crate::{Error, Loaded, assemble};

/// A case file and what overrides it. With values for its parameters it gives a [`Case`].
pub struct Template {
    document: Arc<Document>,
    overrides: Overrides,
    arrays: ArrayCache,
    /// If not empty, the [`Self::define_values`] that a combination must give one of.
    only_defines: Vec<Vec<i128>>,
}

/// Opens what a command's `FILE...` list stands for: a `.toml` file is the case, and any other
/// files replace its sources.
pub fn open(files: &[PathBuf], mut overrides: Overrides) -> Result<Template, Error> {
    let is_case =
        |file: &&PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    if let Some(folder) = files.iter().find(|file| file.is_dir()) {
        let case = folder.join("case.toml");
        let refusal = Refusal::new(format!("`{}` is a folder", folder.display()));
        let help = format!("did you mean `{}`?", case.display());
        return Err(if case.is_file() { refusal.help(help) } else { refusal }.into());
    }
    let (cases, sources): (Vec<_>, Vec<_>) = files.iter().partition(is_case);
    overrides.sources.extend(sources.into_iter().cloned());
    match cases[..] {
        [] => Template::new(Document::new(Value::Table(Vec::new())), overrides).checked(),
        [path] => Template::read(path, overrides),
        _ => {
            Err(Refusal::new("there is more than one case").help("`ipusim test` runs many").into())
        }
    }
}

/// Reads a step that is not in the file of `case`, against its buffers and parameters.
pub(crate) fn read_step(case: &Case, table: Value) -> Result<Step, Error> {
    let arrays = ArrayCache::default();
    let mut reader = Reader::new(Path::new(""), &arrays);
    (reader.buffers, reader.params) = (case.buffers.clone(), case.params.clone());
    let steps = vec![Step::read(&table.into(), &mut reader)?];
    let mut alone = Case { buffers: reader.buffers, steps, ..Case::default() };
    compute_references(&mut alone)?;
    Ok(alone.steps.remove(0))
}

/// Whether an error only says that a combination of parameters breaks a requirement or does not fit
/// a tile, so that a search passes over it.
pub fn is_ruled_out(error: &Error) -> bool {
    error.as_ref().0.iter().any(|it| matches!(it.code, Some(UNMET | Refusal::NO_ROOM)))
}

impl Template {
    /// Parameters in `overrides` that the case does not have are ignored, as a suite needs.
    pub fn new(document: Document, overrides: Overrides) -> Self {
        let (arrays, only_defines) = Default::default();
        Self { document: Arc::new(document), overrides, arrays, only_defines }
    }

    /// The same case, where combinations that give other [`Self::define_values`] are ruled out.
    pub fn with_only_defines(&self, only_defines: Vec<Vec<i128>>) -> Self {
        let (document, overrides) = (Arc::clone(&self.document), self.overrides.clone());
        Self { document, overrides, arrays: ArrayCache::default(), only_defines }
    }

    /// The values of all the defines that are expressions, for these parameters and the defaults of
    /// the rest. It reads no array.
    pub fn define_values(&self, params: &[(String, i64)]) -> Result<Vec<i128>, Error> {
        let (root, mut reader) = (&self.document.root, self.reader());
        let fixed = [&self.overrides.params, params].concat();
        let mut read = || {
            let default: Chooser = &mut |_, domain| domain.default_value();
            params::bind(root.table(&case_keys())?, &fixed, default, &mut reader)?;
            let mut tables = vec![root];
            for key in ["tiles", "steps"] {
                let inner = tables.iter().filter_map(|it| it.child(key)).flat_map(|it| it.items());
                tables.extend(inner.collect::<Vec<_>>());
            }
            let defines = tables.iter().filter_map(|it| it.child("defines")?.entries().ok());
            let is_overridden = |name: &str| self.overrides.defines.iter().any(|it| it.0 == name);
            let own = defines.flatten().filter(|it| !is_overridden(&it.key));
            own.filter_map(|it| it.node.child("expr")).map(|it| reader.integer(it)).collect()
        };
        let values: Result<_, Refusal> = read();
        Ok(values.map_err(|refusal| self.document.locate(refusal))?)
    }

    pub fn read(path: &Path, overrides: Overrides) -> Result<Self, Error> {
        Self::new(Document::read(path)?, overrides).checked()
    }

    fn checked(self) -> Result<Self, Error> {
        let known = self.param_names();
        match self.overrides.params.iter().find(|(name, _)| !known.contains(&name.as_str())) {
            Some((name, _)) if known.is_empty() => {
                Err(Refusal::new(format!("there is no parameter `{name}`"))
                    .help("the case has no [params]")
                    .into())
            }
            Some((name, _)) => Err(Refusal::unknown("parameter", name, known).into()),
            None => Ok(self),
        }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }

    /// The keys of `[params]`, derived ones too.
    pub fn param_names(&self) -> Vec<&str> {
        let entries = self.document.root.child("params").and_then(|it| it.entries().ok());
        entries.unwrap_or_default().iter().map(|it| it.key.as_str()).collect()
    }

    /// Asks `choose` for each parameter in turn that is neither derived nor overridden, and checks
    /// the requirements. It reads no array.
    pub fn choose(&self, choose: Chooser) -> Result<Params, Error> {
        let mut bind = |mut reader| {
            params::bind(
                self.document.root.table(&case_keys())?,
                &self.overrides.params,
                choose,
                &mut reader,
            )
        };
        let params = bind(self.reader()).map_err(|refusal| self.document.locate(refusal))?;
        if self.only_defines.is_empty() || self.only_defines.contains(&self.define_values(&params)?)
        {
            return Ok(params);
        }
        Err(Refusal::new("these parameters give other defines").code(UNMET).into())
    }

    /// The case with these parameters and the defaults of the rest. No reference is called, so
    /// those expectations are empty until [`compute_references`] fills them.
    pub fn draft(&self, params: &[(String, i64)]) -> Result<Case, Error> {
        self.sketch(params, &[])
    }

    /// A [`draft`](Self::draft) that leaves zeros in the `random` buffers named in `undrawn`,
    /// which is quicker.
    pub fn sketch(&self, params: &[(String, i64)], undrawn: &[&str]) -> Result<Case, Error> {
        let (mut case, mut reader) = (Case::default(), Reader { undrawn, ..self.reader() });
        let mut read = || {
            let root = self.document.root.table(&case_keys())?;
            let fixed = [&self.overrides.params, params].concat();
            case.params =
                params::bind(root, &fixed, &mut |_, domain| domain.default_value(), &mut reader)?;
            case.read_keys(root, &mut reader)
        };
        read().map_err(|refusal| self.document.locate(refusal))?;
        case.origin = Some(Arc::new(Origin::new(&self.document, reader.files, reader.warnings)));
        self.overrides.apply(&mut case);
        Ok(case)
    }

    /// The case with these parameters and the defaults of the rest.
    pub fn instance(&self, params: &[(String, i64)]) -> Result<Case, Error> {
        let mut case = self.draft(params)?;
        compute_references(&mut case)?;
        Ok(case)
    }

    /// Assembles the default instance and lays it out.
    pub fn load(&self) -> Result<Loaded, Error> {
        let case = self.instance(&[])?;
        let mut loaded = Loaded::new(&assemble(&case)?, &case)?;
        let programs = loaded.members().iter().map(|it| &it.program);
        let unmentioned = self.overrides.unmentioned_defines(programs);
        loaded.warnings.extend(unmentioned);
        Ok(loaded)
    }

    fn reader(&self) -> Reader<'_> {
        Reader::new(&self.document.folder, &self.arrays)
    }
}
