//! Opens the case that a command's files stand for.

use std::path::PathBuf;

use ipusim_program::Refusal;

use crate::{Case, Error, Source};

/// The files that a case was read from: the case file, then its arrays.
pub fn case_files(case: &Case) -> &[PathBuf] {
    case.files()
}

/// The case that a command's `FILE...` list stands for: a `.toml` file is the case, and any other
/// files replace its sources.
pub fn case_from_files(files: &[PathBuf]) -> Result<Case, Error> {
    let is_case =
        |file: &&PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    if let Some(folder) = files.iter().find(|file| file.is_dir()) {
        let case = folder.join("case.toml");
        let refusal = Refusal::new(format!("`{}` is a folder", folder.display()));
        let help = format!("did you mean `{}`?", case.display());
        return Err(if case.is_file() { refusal.help(help) } else { refusal }.into());
    }
    let (cases, sources): (Vec<_>, Vec<_>) = files.iter().partition(is_case);
    let mut case = match cases[..] {
        [] => Case::default(),
        [path] => Case::read(path)?,
        _ => {
            return Err(Refusal::new("there is more than one case")
                .help("`ipusim test` runs many")
                .into());
        }
    };
    if !sources.is_empty() {
        case.build.sources = sources.into_iter().cloned().map(Source::File).collect();
    }
    Ok(case)
}
