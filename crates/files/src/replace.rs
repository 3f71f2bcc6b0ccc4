//! Writing files so that a failure or an interruption leaves the earlier file whole.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use ipusim_program::{Error, Refusal};

use crate::temporary::with_temporary;

/// Replaces the file at `path` with `bytes` in one step, creating its folder if need be.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    write_parts(path.as_ref(), &[bytes.as_ref()])
}

pub fn write_parts(path: &Path, parts: &[&[u8]]) -> Result<(), Error> {
    let within = || format!("cannot write `{}`", path.display());
    replace(path, parts).map_err(|error| Refusal::from(error).within(within()).into())
}

fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let write = |file: &mut fs::File| parts.iter().try_for_each(|part| file.write_all(part));
    let earlier = fs::metadata(path).ok();
    // Devices and pipes, such as /dev/stdout, are written to, not replaced.
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return write(&mut fs::File::create(path)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    with_temporary(folder, |mut file| {
        if let Some(earlier) = earlier {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        write(file.as_file_mut())?;
        file.persist(&path)?;
        Ok(())
    })
}
