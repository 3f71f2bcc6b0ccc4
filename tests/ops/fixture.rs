//! Cutting a file of `asm-fixtures/ops` into its tests.

use std::{fs, path::Path};

/// A few lines of assembly, the state before them, and all that they change.
#[derive(Clone, Default)]
pub struct Test {
    pub file: String,
    pub line: usize,
    pub code: String,
    pub given: Vec<Clause>,
    pub expected: Vec<Clause>,
}

/// `name=value`, or a bare name.
#[derive(Clone)]
pub struct Clause {
    pub name: String,
    pub value: String,
}

impl Test {
    pub fn is_given(&self, name: &str) -> bool {
        self.given.iter().any(|clause| clause.name == name)
    }

    pub fn expectation(&self, name: &str) -> Option<&str> {
        let clause = self.expected.iter().rfind(|clause| clause.name == name)?;
        Some(clause.value.trim_matches('"'))
    }
}

pub fn all() -> Vec<Test> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("asm-fixtures/ops");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "S"));
    paths.sort();
    let read = |path: &Path| {
        parse(&path.file_name().unwrap().to_string_lossy(), &fs::read_to_string(path).unwrap())
    };
    paths.iter().flat_map(|path| read(path)).collect()
}

pub fn parse(file: &str, text: &str) -> Vec<Test> {
    let blank = Test { file: file.into(), ..Test::default() };
    let (mut tests, mut paragraph, mut code) = (Vec::<Test>::new(), blank.clone(), String::new());
    for (line, number) in text.lines().chain([""]).zip(1..) {
        let (statement, comment) = line.split_once("//").unwrap_or((line, ""));
        code = code + statement + "\n";
        if line.trim().is_empty() {
            assert!(code.trim().is_empty(), "{file}:{number}: the code above expects nothing");
            paragraph = blank.clone();
        } else if let Some(rest) = comment.strip_prefix(" given ") {
            paragraph.given.extend(clauses(rest));
        } else if let Some(rest) = comment.strip_prefix(" always ") {
            paragraph.expected.extend(clauses(rest));
        } else if let Some(rest) = comment.strip_prefix(" .. ") {
            tests.last_mut().expect("`..` continues a test").expected.extend(clauses(rest));
        } else if let Some((given, expected)) = comment.split_once("=>") {
            let mut test =
                Test { line: number, code: std::mem::take(&mut code), ..paragraph.clone() };
            test.given.extend(clauses(given));
            test.expected.extend(clauses(expected));
            tests.push(test);
        }
    }
    tests
}

/// Spaces separate clauses, except inside brackets or quotes.
fn clauses(text: &str) -> Vec<Clause> {
    let mut enclosed = false;
    let separates = |character| {
        enclosed ^= matches!(character, '[' | ']' | '"');
        character == ' ' && !enclosed
    };
    let clause = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        Clause { name: name.into(), value: value.into() }
    };
    text.split(separates).filter(|text| !text.is_empty()).map(clause).collect()
}
