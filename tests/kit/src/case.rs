//! A case folder held in memory: `case.toml` and the `.npy` files that it names.

use std::fs;
use std::path::{Path, PathBuf};

use npyz::WriterBuilder;

/// A complete case that names no source, so any kernel with the right convention can run it.
#[derive(Clone, Debug)]
pub struct Case {
    text: String,
    files: Vec<(String, Vec<u8>)>,
}

impl Case {
    pub(crate) fn new(text: String) -> Self {
        Self { text, files: Vec::new() }
    }

    /// Adds `NAME.npy`.
    pub(crate) fn array<T: npyz::AutoSerialize>(
        mut self,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> Self {
        let shape: Vec<u64> = shape.iter().map(|&axis| axis as u64).collect();
        let mut bytes = Vec::new();
        let options = npyz::WriteOptions::<T>::new().default_dtype().shape(&shape);
        options
            .writer(&mut bytes)
            .begin_nd()
            .and_then(|mut writer| {
                values.iter().try_for_each(|value| writer.push(value))?;
                writer.finish()
            })
            .unwrap_or_else(|error| panic!("{name}.npy: {error}"));
        self.files.push((format!("{name}.npy"), bytes));
        self
    }

    /// Names a source in the case: absolute, or relative to the folder it will be written to.
    pub fn with_source(mut self, source: impl AsRef<Path>) -> Self {
        let line = format!("\nsources = ['{}']\nentry =", source.as_ref().display());
        self.text = self.text.replacen("\nentry =", &line, 1);
        self
    }

    /// Writes the case into `folder`, creating it if needed, and returns the path of `case.toml`.
    pub fn write(&self, folder: &Path) -> PathBuf {
        let case = folder.join("case.toml");
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&case, &self.text))
            .and_then(|()| {
                self.files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
            })
            .unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        case
    }
}

/// The shape and elements of a `.npy` file.
pub fn read_npy<T: npyz::Deserialize>(path: &Path) -> (Vec<usize>, Vec<T>) {
    fs::read(path)
        .and_then(|bytes| {
            let file = npyz::NpyFile::new(bytes.as_slice())?;
            let shape = file.shape().iter().map(|&axis| axis as usize).collect();
            Ok((shape, file.into_vec()?))
        })
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
