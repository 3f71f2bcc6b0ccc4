//! Embeds the examples in `asm-fixtures/`, so that an installed copy needs no checkout.
//!
//! An example is a folder that has a source of its own and at least one case.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=asm-fixtures");
    let mut code = String::from("&[\n");
    for folder in sorted_entries(Path::new("asm-fixtures"))? {
        let files = files_under(&folder)?;
        let has = |file: &PathBuf, extension| file.extension().is_some_and(|it| it == extension);
        let source = files.iter().find(|file| has(file, "S") && file.parent() == Some(&folder));
        let Some(source) = source.filter(|_| files.iter().any(|file| has(file, "toml"))) else {
            continue;
        };
        let about = first_sentence(&fs::read_to_string(source)?);
        let name = folder.file_name().unwrap_or_default();
        code += &format!("Example {{ name: {name:?}, about: {about:?}, files: &[\n");
        for file in &files {
            let relative = file.strip_prefix(&folder).unwrap_or(file);
            // Checkouts that share a target folder share this output, so it names none of them.
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?})"#);
            code += &format!("({relative:?}, include_bytes!({path})),\n");
        }
        code += "] },\n";
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("examples.rs"), code + "]")
}

/// The start of the comment that a source opens with.
fn first_sentence(source: &str) -> String {
    let lines = source.lines().map_while(|line| line.strip_prefix("// "));
    let paragraph = lines.collect::<Vec<_>>().join(" ");
    paragraph.split(". ").next().unwrap_or_default().trim_end_matches(['.', ':']).into()
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn files_under(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let nested: io::Result<Vec<_>> =
        sorted_entries(path)?.iter().map(|it| files_under(it)).collect();
    Ok(nested?.concat())
}
