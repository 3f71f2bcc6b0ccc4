//! The public items of the `ipusim` crate. Most of this holds by compiling.

use std::{
    fmt::{Debug, Display},
    hash::Hash,
    panic::{RefUnwindSafe, UnwindSafe},
    path::{Path, PathBuf},
    str::FromStr,
};

use ipusim::{
    Arch, Array, Buffer, Build, Case, Caveat, DType, Difference, EntryContext, Error, Expectation,
    Field, Finding, IssueGroups, ListLayout, Location, Mismatch, Options, Program, Progress,
    Report, Severity, Slice, Source, Status, Target, TileOutcome, Tolerance, VectorLayout, Word,
};
use serde::Serialize;

use crate::{sandbox, stored};

macro_rules! implement {
    ($([$($bounds:tt)+] $($type:ty),+;)+) => {$(const _: () = {
        const fn holds<T: $($bounds)+>() {}
        $(holds::<$type>();)+
    };)+};
}

implement! {
    [Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static]
        Arch, Array, Buffer, Build, Case, Caveat, DType, Difference, EntryContext, Error,
        Expectation, Field, Finding, IssueGroups, ListLayout, Location, Mismatch, Options, Program,
        Progress, Report, Severity, Slice, Source, Status, Target, TileOutcome, Tolerance,
        VectorLayout, Word;
    [Copy] Arch, Caveat, DType, EntryContext, IssueGroups, ListLayout, Severity, Status,
        TileOutcome, Tolerance, VectorLayout;
    [Default] Arch, Build, Case, Options, Progress, Tolerance;
    [PartialEq] Field, Target, Tolerance;
    [Eq] Arch, Array, Build, Caveat, DType, Difference, EntryContext, IssueGroups, ListLayout,
        Location, Severity, Slice, Source, Status, TileOutcome, VectorLayout, Word;
    [Ord] Caveat, Status;
    [Hash] Arch, DType, Severity, Status;
    [Display] Arch, Array, DType, Error, Finding, Mismatch, Severity, Status;
    [Serialize] Caveat, Difference, Finding, IssueGroups, Location, Mismatch, Report, TileOutcome;
    [FromStr<Err = Error>] Arch, DType;
    [From<u32>] Word;
    [std::error::Error] Error;
}

/// A raw pointer rules out any coercion of the type of a field.
macro_rules! fields {
    ($($type:ty { $($field:ident: $field_type:ty),+ })+) => {$(
        const _: fn($type) = |mut value| {
            $(let _: *mut $field_type = &raw mut value.$field;)+
        };
    )+};
}

fields! {
    Build { sources: Vec<Source>, include: Vec<PathBuf>, defines: Vec<(String, String)>, arch: Arch }
    Case {
        build: Build, entry: Option<String>, context: Option<EntryContext>, buffers: Vec<Buffer>,
        registers: Vec<(String, Word)>, vertex: Vec<Field>, csr: Vec<(String, Word)>,
        expect: Vec<Expectation>, max_cycles: Option<u64>, placement_seed: Option<u64>,
        leftovers_seed: Option<u64>
    }
    Buffer {
        name: String, data: Array, initialised: bool, align: u32, interleaved: bool,
        address: Option<u32>, per_tile: bool
    }
    Expectation {
        name: String, buffer: String, offset: u32, data: Array, tolerance: Tolerance, per_tile: bool
    }
    Tolerance { ulp: Option<u64>, rtol: Option<f64>, atol: Option<f64> }
    Slice { name: String, offset: i32, len: Option<u32> }
    Options {
        max_cycles: Option<u64>, check: bool, exact: bool, repeat: u64, tiles: Option<usize>,
        jobs: Option<usize>, progress: Progress
    }
    Report {
        status: Status, cycles: u64, instructions: u64, seconds: f64, issue_groups: IssueGroups,
        findings: Vec<Finding>, mismatches: Vec<Mismatch>, caveats: Vec<Caveat>,
        tiles: Vec<TileOutcome>
    }
    IssueGroups { supervisor: u64, workers: [u64; 6] }
    TileOutcome { status: Status, cycles: u64 }
    Caveat { evidence: &'static str, name: &'static str }
    Location { context: String, file: Option<String>, line: Option<u32>, pc: u32 }
    Finding {
        kind: &'static str, severity: Severity, location: Location, message: String,
        related: Vec<Location>, expanded_from: Vec<Location>, notes: Vec<String>, tile: Option<usize>
    }
    Mismatch {
        name: String, tile: Option<usize>, dtype: DType, differing: usize, total: usize,
        max_ulp: Option<u64>, first: Vec<Difference>
    }
    Difference { index: Vec<usize>, expected_bits: u64, actual_bits: u64, ulp: Option<u64> }
}

macro_rules! typed {
    ($($item:path: $type:ty;)+) => {$(
        #[allow(clippy::type_complexity)]
        const _: $type = $item;
    )+};
}

type Fallible<T> = Result<T, Error>;

typed! {
    Arch::name: fn(Arch) -> &'static str;
    Array::from_bytes: fn(DType, &[usize], Vec<u8>) -> Fallible<Array>;
    Array::zeros: fn(DType, usize) -> Array;
    Array::reshape: fn(Array, &[usize]) -> Fallible<Array>;
    Array::dtype: fn(&Array) -> DType;
    Array::shape: fn(&Array) -> &[usize];
    Array::len: fn(&Array) -> usize;
    Array::is_empty: fn(&Array) -> bool;
    Array::bytes: fn(&Array) -> &[u8];
    Build::assemble: fn(&Build) -> Fallible<Program>;
    Case::buffer: fn(Case, Buffer) -> Case;
    Case::expecting: fn(Case, Expectation) -> Case;
    Case::run: fn(&Case, &Options) -> Fallible<Report>;
    DType::ALL: &[DType];
    DType::name: fn(DType) -> &'static str;
    DType::size: fn(DType) -> usize;
    DType::is_float: fn(DType) -> bool;
    DType::to_f64: fn(DType, u64) -> f64;
    DType::show: fn(DType, u64) -> String;
    Error::message: fn(&Error) -> &str;
    Error::location: fn(&Error) -> Option<(&str, u32)>;
    Error::render: fn(&Error, bool) -> String;
    Field::Values: fn(Array) -> Field;
    Field::Vector: fn(VectorLayout, Target) -> Field;
    Finding::render: fn(&Finding, bool) -> String;
    Program::run: fn(&Program, &Case, &Options) -> Fallible<Report>;
    Program::warnings: fn(&Program, bool) -> String;
    Progress::cancel: fn(&Progress);
    Progress::is_cancelled: fn(&Progress) -> bool;
    Progress::finished_tiles: fn(&Progress) -> usize;
    Report::passed: fn(&Report) -> bool;
    Report::buffer: fn(&Report, &str) -> Option<Array>;
    Report::tile_buffer: fn(&Report, &str, usize) -> Option<Array>;
    Source::File: fn(PathBuf) -> Source;
    Status::name: fn(Status) -> &'static str;
    Target::Slice: fn(Slice) -> Target;
    Target::Fields: fn(Vec<Field>) -> Target;
    Word::Bits: fn(u32) -> Word;
    Word::Address: fn(String, i32) -> Word;
}

/// Each generic function, called with no more than its bounds.
fn _generic<S: Into<String> + Copy, P: AsRef<Path> + Copy>(
    (name, path, array, report): (S, P, Array, &Report),
    files: impl IntoIterator<Item = impl Into<PathBuf>>,
    values: impl IntoIterator<Item = impl Into<f64>>,
    bits: impl IntoIterator<Item = u64>,
    (text, word): (impl Display, impl Into<Word>),
) {
    fn exact<T>(_: impl ExactSizeIterator<Item = T>) {}
    exact::<u64>(array.bits());
    exact::<f64>(array.values());
    let _: Vec<&str> = report.buffer_names().collect();
    let _: [Fallible<Array>; 2] = [Array::from_values(DType::F16, values), Array::read(path)];
    let _: Fallible<Array> = Array::from_values::<u8>(DType::U8, []);
    let _: Array = Array::from_bits(DType::F16, bits);
    let _: [Build; 2] = [Build::new(files), Build::from_text(name, name).define(name, text)];
    let case: Case = Case::new(name).register(name, word);
    let _: Fallible<Case> = Case::read(path);
    let _: [Fallible<()>; 3] = [array.write(path), case.write(path), report.write_buffers(path)];
    let _: Buffer = Buffer::new(name, array.clone());
    let _: Buffer = Buffer::uninitialised(name, DType::F16, 1usize);
    let _: Expectation = Expectation::new(name, array);
    let _: (Error, Word) = (Error::new(name), Word::address(name));
    let _: (Field, Slice) = (Field::pointer(name), Slice::new(name));
}

fn _variants(name: String, text: String, rows: Vec<Target>, align: Option<u32>) {
    use VectorLayout::{
        Pointer, ScaledPointer32, ScaledPointer64, ScaledPointer128, ShortSpan, Span,
    };
    let _ = [Pointer, Span, ShortSpan, ScaledPointer32, ScaledPointer64, ScaledPointer128];
    let _ = [EntryContext::Supervisor, EntryContext::Worker, EntryContext::AllWorkers];
    let _ = [ListLayout::DeltaN, ListLayout::DeltaNElements];
    let _ = Field::List { layout: ListLayout::DeltaN, rows, align };
    let _ = Source::Text { name, text };
}

#[test]
fn names_order_and_defaults_hold() {
    fn joined<T: Display>(items: &[T]) -> String {
        items.iter().map(T::to_string).collect::<Vec<_>>().join(" ")
    }
    use DType::{F16, F32, F143, F152, I8, I16, I32, I64, U8, U16, U32, U64};
    let dtypes = [F16, F32, F143, F152, U8, I8, U16, I16, U32, I32, U64, I64];
    assert_eq!(joined(&dtypes), "f16 f32 f143 f152 u8 i8 u16 i16 u32 i32 u64 i64");
    assert!(dtypes.iter().all(|it| DType::ALL.contains(it) && it.name().parse().ok() == Some(*it)));
    let statuses =
        [Status::Passed, Status::Mismatch, Status::Finding, Status::CycleLimit, Status::Exception];
    assert_eq!(joined(&statuses), "passed mismatch finding cycle-limit exception");
    assert!(statuses.is_sorted());
    assert_eq!(joined(&[Severity::Warning, Severity::Error]), "warning error");
    assert_eq!(joined(&[Arch::Ipu2, Arch::Ipu21, Arch::default()]), "ipu2 ipu21 ipu21");

    let Options { max_cycles, check, exact, repeat, tiles, jobs, .. } = Options::default();
    assert_eq!(
        (max_cycles, check, exact, repeat, tiles, jobs),
        (None, false, false, 1, None, None)
    );
    let Buffer { initialised, align, .. } = Buffer::uninitialised("x", F16, 1);
    assert_eq!((initialised, align), (false, 8));
}

#[test]
fn a_program_runs_a_case_whatever_that_would_build() {
    let program = Build::new([stored("double.S")]).assemble().unwrap();
    let mut case = Case::read(stored("case.toml")).unwrap();
    case.build = Build::from_text("other.S", "\nnot assembly");
    let options = Options::default();
    assert_eq!(case.run(&options).unwrap_err().location(), Some(("other.S", 2)));

    let report = program.run(&case, &options).unwrap();
    assert_eq!((report.status, report.cycles, report.instructions), (Status::Passed, 24, 4));
    assert_eq!(options.progress.finished_tiles(), 1);
    let folder = sandbox();
    report.write_buffers(folder.path("out")).unwrap();
    let doubled = Array::from_values(DType::F16, [2, 5, -6, 65504]).unwrap();
    assert_eq!(Array::read(folder.path("out/y.npy")).unwrap(), doubled);

    options.progress.cancel();
    assert!(program.run(&case, &options).is_err());
}
