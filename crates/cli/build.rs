//! Embeds the examples, so that an installed copy needs no checkout.
//!
//! An example is a folder that has cases, and a source or a case at its top. The kernel with a bug
//! is among the docs, so that everything in `asm-fixtures/` passes.

use std::{
    collections::BTreeMap,
    env, fs, io,
    path::{Path, PathBuf},
};

const HOMES: [&str; 2] = ["asm-fixtures", "docs/examples"];

fn main() -> io::Result<()> {
    let mut examples = BTreeMap::new();
    for home in HOMES {
        println!("cargo::rerun-if-changed={home}");
        for folder in sorted_entries(Path::new(home))? {
            examples.insert(folder.file_name().unwrap_or_default().to_owned(), example(&folder)?);
        }
    }
    let code: String = examples.into_values().flatten().collect();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("examples.rs"), format!("&[\n{code}]"))
}

fn example(folder: &Path) -> io::Result<Option<String>> {
    let mut files = files_under(folder)?;
    files.retain(|file| !has(file, "pyc"));
    let at_top =
        |extension| files.iter().find(|it| has(it, extension) && it.parent() == Some(folder));
    // A case at the top speaks for the example if it uses other examples' sources.
    let borrows = |case: &&PathBuf| fs::read_to_string(case).is_ok_and(|it| it.contains("\"../"));
    let described = at_top("toml").filter(borrows).or(at_top("S"));
    let Some(described) = described.filter(|_| files.iter().any(|it| has(it, "toml"))) else {
        return Ok(None);
    };
    // Checkouts that share a target folder share this output, so it names none of them.
    let embed = |file: &Path| {
        format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?}))"#)
    };
    let mut contents = BTreeMap::new();
    for file in &files {
        let mut code = embed(file);
        if has(file, "toml") && file.parent() == Some(folder) {
            // The example gets its own copy of those sources.
            let text = fs::read_to_string(file)?;
            let mut parts: Vec<&str> = text.split('"').collect();
            for part in parts.iter_mut().filter(|it| it.starts_with("../")) {
                let source = folder.join(*part);
                *part = part.rsplit('/').next().unwrap_or(part);
                contents.insert(PathBuf::from(*part), embed(&source));
            }
            code = format!("{:?}.as_bytes()", parts.join("\""));
        }
        contents.insert(file.strip_prefix(folder).unwrap_or(file).into(), code);
    }
    let (name, about) =
        (folder.file_name().unwrap_or_default(), first_sentence(&fs::read_to_string(described)?));
    let files: String =
        contents.iter().map(|(name, code)| format!("({name:?}, {code}),\n")).collect();
    Ok(Some(format!("Example {{ name: {name:?}, about: {about:?}, files: &[\n{files}] }},\n")))
}

fn has(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|it| it == extension)
}

/// The start of the comment that a source or a case opens with.
fn first_sentence(text: &str) -> String {
    let lines = text.lines().map_while(|line| line.strip_prefix("// ").or(line.strip_prefix("# ")));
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
