//! Writes a case as TOML and `.npy` files that read back as the same case.

use std::{
    cell::Cell,
    path::{self, Path},
};

use ipusim_files::write_atomically;
use toml_edit::{DocumentMut, InlineTable, Item, Value as Toml};

use super::{Case, check_name, params::show_params, setting::Keys};
use crate::{Array, Error};

/// Where the files of a case go.
pub(super) struct Writer<'a> {
    folder: &'a Path,
    /// Starts each file's name, so that cases can share a folder and steps can share names.
    prefix: String,
    steps: Cell<usize>,
}

pub(super) fn write(case: &Case, path: &Path) -> Result<(), Error> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let prefix = if stem == "case" { String::new() } else { format!("{stem}.") };
    let writer = Writer { folder: path.parent().unwrap_or(path), prefix, steps: Cell::new(0) };
    let mut keys = InlineTable::new();
    case.write_keys(&mut keys, &writer)?;
    let mut document = DocumentMut::from(keys.into_table());
    for (mut key, item) in document.iter_mut() {
        *item = match std::mem::take(item) {
            item if matches!(key.get(), "steps" | "tiles") => {
                item.into_array_of_tables().map(Item::ArrayOfTables)
            }
            Item::Value(Toml::Array(mut fields)) if key.get() == "vertex" => {
                fields.iter_mut().for_each(|field| field.decor_mut().set_prefix("\n  "));
                fields.set_trailing(",\n");
                Ok(Item::Value(fields.into()))
            }
            item => item.into_table().map(Item::Table),
        }
        .unwrap_or_else(|unchanged| unchanged);
        key.fmt();
    }
    let heading = match &case.params[..] {
        [] => String::new(),
        params => format!("# Made with {}\n", show_params(params)),
    };
    write_atomically(path, heading + &document.to_string())
}

impl Writer<'_> {
    pub fn for_next_step(&self) -> Self {
        self.steps.set(self.steps.get() + 1);
        let prefix = format!("{}step{}.", self.prefix, self.steps.get());
        Self { folder: self.folder, prefix, steps: Cell::new(0) }
    }

    pub fn for_tile(&self, id: usize) -> Self {
        Self {
            folder: self.folder,
            prefix: format!("{}tile{id}.", self.prefix),
            steps: Cell::new(0),
        }
    }

    fn file_name(&self, name: &str, suffix: &str) -> Result<String, Error> {
        check_name(name).map_err(|refusal| refusal.within(format!("`{name}`")))?;
        Ok(format!("{}{name}{suffix}", self.prefix))
    }

    /// Writes an array beside the case, and gives its path.
    pub fn array_file(
        &self,
        name: &str,
        suffix: &str,
        data: &Array,
    ) -> Result<path::PathBuf, Error> {
        let path = self.folder.join(self.file_name(name, suffix)?);
        data.write(&path).map(|()| path)
    }

    /// Writes a source beside the case, and gives its name.
    pub fn text_file(&self, name: &str, text: &str) -> Result<Toml, Error> {
        let file = self.file_name(name, "")?;
        write_atomically(self.folder.join(&file), text).map(|()| file.into())
    }

    /// Relative if it is in the case's folder, else absolute.
    pub fn path(&self, path: &Path) -> Toml {
        let absolute = |path: &Path| path::absolute(path).unwrap_or_else(|_| path.into());
        let (path, folder) = (absolute(path), absolute(&self.folder.join(".")));
        (*path.strip_prefix(folder).unwrap_or(&path).to_string_lossy()).into()
    }
}
