//! Writes a commented case to start from, with what can be learnt from a source.

mod compiled;
mod defines;
mod state;
mod vertex;

use std::path::{Path, PathBuf};

use ipusim_files::paths;
use ipusim_isa::{Instruction, Mode, Operation, Register, Registers};
use ipusim_program::{Binding, Program, SectionKind, Symbol};
use ipusim_run::{Build, Error, printable, refusal};
use toml_edit::{Key, Value};

use crate::sources;
use state::StateUse;
use vertex::VertexDraft;

/// How far past an entry to look for the registers that it takes.
const SCANNED_WORDS: usize = 64;

pub struct Starter {
    pub text: String,
    /// The chosen one first.
    pub entries: Vec<String>,
    /// The defines that were given made-up values.
    pub guessed: Vec<String>,
    /// How many fields of the vertex state were drafted.
    pub fields: usize,
    /// Whether they are as a `.gp` file describes them.
    pub is_from_class: bool,
    /// The vertex classes that a `.gp` file describes.
    pub vertices: Vec<String>,
    /// Symbols that another source has to define.
    pub undefined: Vec<String>,
}

impl Starter {
    /// A case for `build`, to be saved at `case`.
    pub fn new(build: &Build, entry: Option<&str>, case: &Path) -> Result<Self, Error> {
        let needs = defines::needs(build)?;
        let program = ipusim_program::link(&needs.objects, build.arch.into());
        let program = program.map_err(Error::from)?;
        let entries = entries(&program, entry)?;
        let undefined = defines::undefined_symbols(&needs.objects);
        let list = |paths: &[PathBuf]| path_list(paths, paths::folder_of(case));

        let class = program.vertices().iter().find(|it| it.entry == entries[0].name);
        // A `.gp` file is for the card that it was compiled for.
        let compiled_for = needs.objects.iter().map(|it| it.arch).max().filter(|_| class.is_some());

        let mut lines = vec![
            "# A case for ipusim. Paths are relative to this file.".into(),
            format!("arch = {}", quote(compiled_for.map_or(build.arch.name(), |it| it.name()))),
            format!("sources = {}", list(&sources::paths(build))),
        ];
        lines.extend(
            (!build.include.is_empty()).then(|| format!("include = {}", list(&build.include))),
        );
        let missing = |name: &String| format!("# No source defines `{}`.", printable(name));
        lines.extend(undefined.iter().map(missing));
        lines.push(String::new());
        lines.extend(entry_lines(&program, &entries));
        let state = StateUse::of(&program, entries[0].address);
        let is_worker = program.mode_at(entries[0].address) != Some(Mode::Supervisor);
        if is_worker && state.reads_worker_id {
            lines.push(
                "context = \"all-workers\"  # It reads $WSR, to learn which worker it is.".into(),
            );
        }
        let is_param = |(name, value): &&(String, String)| is_integer(value) && name != "require";
        let defaults: Vec<_> = needs.defaults.iter().filter(is_param).collect();
        let from_loads =
            || VertexDraft::new(&state, defaults.iter().map(|it| it.0.clone()).collect());
        let vertex = class.map_or_else(from_loads, VertexDraft::of_class);
        let mut inputs = inputs(&program, entries[0]);
        if !vertex.fields.is_empty() {
            // It would replace the address of the state.
            inputs = inputs.without(Register::M(0).into());
            lines.extend([
                if class.is_some() { COMPILED_VERTEX } else { VERTEX }.into(),
                "vertex = [".into(),
                vertex.fields.join("\n"),
                "]".into(),
            ]);
        } else if !inputs.contains(Register::M(0)) {
            lines.push(VERTEX_EXAMPLE.into());
        }

        lines.push(PARAMS.into());
        let default = |(name, value): &&(String, String)| {
            format!("{} = {value}  # The source's default. A list tries several.", Key::new(name))
        };
        let params = defaults.iter().map(default).chain(vertex.params).collect();
        lines.extend(or_example(params, "# n = { min = 1, max = 1000, default = 64 }"));
        lines.push(String::new());
        lines.extend(define_lines(build, &needs, &defaults));
        lines.push(BUFFERS.into());
        lines.extend(or_example(vertex.buffers, BUFFERS_EXAMPLE));
        lines.push(REGISTERS.into());
        let input =
            |it: Register| format!("# {} = 0  # The entry reads this one.", &it.to_string()[1..]);
        lines.extend(or_example(inputs.iter().map(input).collect(), "# m2 = \"&x\""));
        let output = vertex.output.as_deref().unwrap_or("y");
        lines.push(format!(
            "{EXPECT}\n# {output} = {{ reference = \"model.py:{output}\", ulp = 1 }}\n"
        ));
        Ok(Self {
            text: lines.join("\n"),
            entries: entries.iter().map(|symbol| symbol.name.clone()).collect(),
            guessed: needs.required.into_iter().map(|(name, _)| name).collect(),
            fields: vertex.fields.len(),
            is_from_class: class.is_some(),
            vertices: program.vertices().iter().map(|it| it.name.clone()).collect(),
            undefined,
        })
    }
}

const VERTEX: &str =
    "\n# The vertex state, drafted from the code's loads. Check the types and values.";

const COMPILED_VERTEX: &str =
    "\n# The vertex state, as the compiler laid it out. The values and sizes are made up.";

const VERTEX_EXAMPLE: &str = r#"
# The vertex state, field by field. Its address is the supervisor's $m0, or $mvertex_base.
# vertex = [{ ptr = "x" }, { ptr = "y" }, { u16 = "n" }]"#;

const PARAMS: &str = r#"
# What the parameters must meet, and a budget of cycles.
# require = ["n % 4 == 0"]
# max_cycles = 10000

# `run` takes the defaults, `test` many combinations, and `fuzz` looks for one that fails.
# Wherever the case takes an integer, a string is a C expression over these.
[params]"#;

const BUFFERS: &str = r#"
# Data in tile memory. With `len` alone, a buffer starts uninitialised.
[buffers]"#;

const BUFFERS_EXAMPLE: &str = r#"# x = { dtype = "f16", len = "n", random = "normal" }
# w = { file = "w.npy" }
# y = { dtype = "f16", len = "n" }"#;

const REGISTERS: &str = r#"
# Values at entry: an integer, or a buffer's address as "&x" or "&x+16". $sp and $lr are set for you.
[registers]"#;

const EXPECT: &str = r#"
# What buffers must hold afterwards, bit for bit unless `ulp`, `rtol` or `atol` is given: `values`,
# a `file`, or what a numpy function returns from the buffers and parameters that it names.
# In a case of one shape, `ipusim test --bless` fills an empty table with what the codelet writes.
[expect]"#;

fn or_example(lines: Vec<String>, example: &str) -> Vec<String> {
    if lines.is_empty() { vec![example.into()] } else { lines }
}

fn is_integer(text: &str) -> bool {
    text.parse::<Value>().is_ok_and(|it| it.is_integer())
}

/// The global labels in code, or failing those the local ones. The likeliest entry comes first.
fn entries<'a>(program: &'a Program, chosen: Option<&str>) -> Result<Vec<&'a Symbol>, Error> {
    let is_code = |symbol: &&Symbol| {
        let segment = &program.segments()[symbol.segment];
        segment.kind() == SectionKind::Code && segment.range().contains(&symbol.address)
    };
    let labels = program.symbols().iter().filter(is_code).filter(|it| !it.name.starts_with(".L"));
    let mut entries: Vec<&Symbol> = labels.collect();
    let any_global = entries.iter().any(|symbol| symbol.binding >= Binding::Weak);
    entries.retain(|it| !any_global || it.binding >= Binding::Weak || Some(&it.name[..]) == chosen);
    // Nobody starts at a C++ function inside a vertex.
    let is_inner = |it: &Symbol| it.title() != it.name && Some(&it.name[..]) != chosen;
    if !entries.iter().all(|it| is_inner(it)) {
        entries.retain(|it| !is_inner(it));
    }
    entries.sort_by_key(|it| {
        (Some(&it.name[..]) != chosen, it.name != "main", !it.name.starts_with("__runCodelet"))
    });
    if let Some(name) = chosen.filter(|name| entries.first().is_none_or(|it| it.name != *name)) {
        program.entry(name).map_err(Error::from)?;
        entries.splice(..0, program.symbol(name));
    }
    if entries.is_empty() {
        return Err(refusal("the source has no labelled code", "put a label at its entry"));
    }
    Ok(entries)
}

fn entry_lines(program: &Program, entries: &[&Symbol]) -> Vec<String> {
    let line = |(index, symbol): (usize, &&Symbol)| {
        let context = match program.mode_at(symbol.address) {
            Some(Mode::Supervisor) => "supervisor",
            _ => "worker",
        };
        format!(
            "{}entry = {}  # {context}",
            if index == 0 { "" } else { "# " },
            quote(&symbol.name)
        )
    };
    let heading = "# Where to start. A worker entry runs on one worker, unless `context` says all.";
    [heading.into()].into_iter().chain(entries.iter().enumerate().map(line)).collect()
}

fn define_lines(
    build: &Build,
    needs: &defines::NeededDefines,
    params: &[&(String, String)],
) -> Vec<String> {
    let line = |(name, value): &(String, String)| {
        format!(
            "{} = {}",
            Key::new(name),
            if is_integer(value) { value.clone() } else { quote(value) }
        )
    };
    let mut given = build.defines.clone();
    given.reverse();
    given.sort_by(|a, b| a.0.cmp(&b.0));
    given.dedup_by(|a, b| a.0 == b.0);
    let mut lines = vec!["[defines]".into()];
    lines.extend(given.iter().map(line));
    let from_param = |(name, _): &&(String, String)| {
        format!("{} = {{ expr = {} }}", Key::new(name), quote(name))
    };
    lines.extend(params.iter().map(from_param));
    let others = needs.defaults.iter().filter(|it| !params.contains(it));
    lines.extend(others.map(|it| format!("# {}  # The source's default.", printable(&line(it)))));
    if !needs.required.is_empty() {
        lines.push(
            "# The source needs these. The values are guesses that let it assemble: check them."
                .into(),
        );
        lines.extend(needs.required.iter().map(line));
    }
    if !needs.switches.is_empty() {
        lines.push("# The source tests these.".into());
        lines.extend(needs.switches.iter().map(|name| format!("# {name} = 1")));
    }
    lines
}

/// The registers that are read before they are written, from an entry up to its first call or its end.
fn inputs(program: &Program, entry: &Symbol) -> Registers {
    let segment = &program.segments()[entry.segment];
    let (words, _) = segment.bytes()[(entry.address - segment.address()) as usize..].as_chunks();
    let code = words
        .iter()
        .take(SCANNED_WORDS)
        .map_while(|it| Instruction::decode(u32::from_le_bytes(*it)));
    let (mut read, mut known) =
        (Registers::NONE, Registers::from(Register::LINK) | Register::STACK.into());
    for instruction in code {
        read = read | instruction.reads().without(known);
        known = known | instruction.writes();
        let operation = instruction.operation();
        if operation.is_exit() || matches!(operation, Operation::Br | Operation::Call) {
            break;
        }
    }
    read & Registers::WRITABLE
}

fn path_list(paths: &[PathBuf], folder: &Path) -> String {
    let name = |path: &PathBuf| quote(&paths::relative(path, folder).to_string_lossy());
    format!("[{}]", paths.iter().map(name).collect::<Vec<_>>().join(", "))
}

fn quote(text: &str) -> String {
    Value::from(text).to_string()
}
