//! Finds the programs that `.ci/paths-tools` installs, or the system's own.

use std::{env, path::PathBuf};

use crate::call::Unusable;

/// Where `.ci/paths-tools` installs. The script has the same rule.
pub fn folder() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache =
        || variable("XDG_CACHE_HOME").unwrap_or(env::home_dir().unwrap_or_default().join(".cache"));
    let folder = variable("IPUSIM_TOOLS").unwrap_or_else(|| cache().join("ipusim/tools"));
    std::path::absolute(&folder).unwrap_or(folder)
}

/// The programs of these names in the tools folder's `package`, and then on the `PATH`.
pub(crate) fn programs(package: &str, names: &[impl AsRef<str>]) -> Vec<PathBuf> {
    let mut folders = vec![folder().join(package).join("bin")];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let inside = |folder: PathBuf| names.iter().map(move |name| folder.join(name.as_ref()));
    folders
        .into_iter()
        .filter(|it| it.is_absolute())
        .flat_map(inside)
        .filter(|it| it.is_file())
        .collect()
}

/// The command that installs conda-forge's `specs` where they will be found.
pub(crate) fn conda_command(package: &str, specs: &str) -> String {
    format!("micromamba create -y -p '{}' -c conda-forge {specs}", folder().join(package).display())
}

/// One outcome for several missing tools, so that a single command fixes them all.
pub(crate) fn both<A, B>(
    first: Result<A, Unusable>,
    second: Result<B, Unusable>,
) -> Result<(A, B), Unusable> {
    use Unusable::Unavailable;
    match (first, second) {
        (Err(Unavailable { reason, fix }), Err(Unavailable { reason: also, fix: then })) => {
            Err(Unavailable {
                reason: format!("{reason}; {also}"),
                fix: format!("{fix} && {then}"),
            })
        }
        (first, second) => Ok((first?, second?)),
    }
}
