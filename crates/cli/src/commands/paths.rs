//! `ipusim paths`: the cases that the codelets pass, on SME2, WebAssembly and CUDA.

use std::{fmt::Write, path::PathBuf};

use anstyle::Style;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipusim_paths::{Gpu, KernelKind, Measure, PathRunner, Platform, Row, RowStatus, Workload};
use ipusim_run::Error;
use ipusim_testing::suite::Selection;
use rayon::prelude::*;

use crate::{
    Outcome, Verdict,
    output::{self, BAD, DIM, GOOD},
};

#[derive(clap::Args)]
pub struct Args {
    /// Cases of the attention softmax or of a GF8 cast, or folders of them
    #[arg(value_name = "CASE", required = true)]
    cases: Vec<PathBuf>,
    /// Check only this path, and fail if it cannot run [default: all three]
    #[arg(long = "path", value_name = "PATH", ignore_case = true, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Platform::ALL.map(Platform::name)).map(target))]
    paths: Vec<Platform>,
    /// Check your own kernels instead: .wasm, .wat, .ptx, .cu or an aarch64 Linux program
    #[arg(long, value_name = "FILE")]
    kernel: Option<PathBuf>,
    /// Set one of the cases' [params]; the others take their defaults
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = crate::args::param)]
    params: Vec<(String, i64)>,
    /// Interpret the PTX even if there is a GPU
    #[arg(long)]
    no_gpu: bool,
    /// Print the matrix as a JSON list
    #[arg(long)]
    json: bool,
}

fn target(name: String) -> Platform {
    let named = |target: &Platform| target.name().eq_ignore_ascii_case(&name);
    Platform::ALL.into_iter().find(named).expect("clap admits only these names")
}

pub fn execute(args: Args) -> Outcome {
    let workloads = args.workloads()?;
    let runners = args.runners()?;
    let check = |workload| runners.par_iter().flat_map_iter(|it| it.check(workload)).collect();
    let by_case: Vec<Vec<Row>> = workloads.par_iter().map(check).collect();

    let unchecked = by_case.iter().filter(|rows| rows.is_empty()).count();
    if unchecked == by_case.len() {
        return Err(Error::new("the file has no kernel for any of these cases").into());
    }
    let rows = by_case.concat();
    if args.json {
        output::print_json(&rows)?;
    } else {
        output::print(format_args!("{}\n{}", matrix(&rows), tally(&rows)))?;
    }
    if unchecked > 0 {
        output::diagnose(format!("note: the file has no kernel for {unchecked} of the cases"));
    }
    explain(&rows);
    let all_must_run = !args.paths.is_empty() || args.kernel.is_some();
    let failed = |row: &Row| match row.measure.status {
        RowStatus::Passed => false,
        RowStatus::Mismatch => true,
        RowStatus::Unavailable => all_must_run,
    };
    Ok(Verdict::of(!rows.iter().any(failed)))
}

impl Args {
    fn workloads(&self) -> Result<Vec<Workload>, Error> {
        let mut files = Vec::new();
        for path in self.cases.iter().cloned() {
            if path.is_dir() {
                let found =
                    super::test::cases(&Selection { paths: vec![path], ..Selection::default() })?;
                files.extend(found.into_iter().map(|case| case.path));
            } else {
                files.push(path);
            }
        }
        files.iter().map(|file| Workload::read_with(file, &self.params)).collect()
    }

    fn runners(&self) -> Result<Vec<PathRunner>, Error> {
        let gpu = if self.no_gpu { Gpu::Never } else { Gpu::IfPresent };
        let Some(file) = &self.kernel else {
            let wanted = |target: &Platform| self.paths.is_empty() || self.paths.contains(target);
            let targets = Platform::ALL.into_par_iter().filter(wanted);
            return targets.map(|target| PathRunner::built_in(target, gpu)).collect();
        };
        let runner = PathRunner::from_file(file, gpu)?;
        if let Some(other) = self.paths.iter().find(|&&path| path != runner.target) {
            let (file, is, is_not) = (file.display(), runner.target.name(), other.name());
            return Err(Error::new(format!("{file} is for the {is} path, not {is_not}")));
        }
        Ok(vec![runner])
    }
}

fn kernel_name(kernel: KernelKind) -> &'static str {
    match kernel {
        KernelKind::Exact => "exact",
        KernelKind::Native => "native",
    }
}

fn status_word(status: RowStatus) -> (&'static str, Style) {
    match status {
        RowStatus::Passed => ("passed", GOOD),
        RowStatus::Mismatch => ("mismatch", BAD),
        RowStatus::Unavailable => ("unavailable", DIM),
    }
}

const HEADINGS: [&str; 6] =
    ["path", "kernel", "status", "largest error", "from the golden", "executor"];
const STATUS_COLUMN: usize = 2;

fn cells(row: &Row) -> [String; HEADINGS.len()] {
    let Measure { status, max_ulp, at, golden, .. } = &row.measure;
    let error = match (max_ulp, at) {
        (Some(ulp), Some(at)) => format!("{ulp} ulp at {at}"),
        (Some(ulp), None) => format!("{ulp} ulp"),
        (None, Some(at)) => format!("not finite at {at}"),
        (None, None) => "-".into(),
    };
    let golden = golden.map_or("-".into(), |it| {
        format!("{:.1e}, {:.0}% of bound", it.max_error, 100.0 * it.share_of_bound)
    });
    let (path, kernel, status) = (row.path.name(), kernel_name(row.kernel), status_word(*status).0);
    [path.into(), kernel.into(), status.into(), error, golden, row.executor.clone()]
}

/// The rows under their cases, in columns that line up throughout.
fn matrix(rows: &[Row]) -> String {
    let table: Vec<_> = rows.iter().map(cells).collect();
    let width = |column: usize| {
        table.iter().map(|cells| cells[column].len()).fold(HEADINGS[column].len(), usize::max)
    };
    let widths: [usize; HEADINGS.len()] = std::array::from_fn(width);
    let line = |cells: &[String], status: Style| {
        let mut line = String::new();
        for (column, (cell, width)) in cells.iter().zip(widths).enumerate() {
            let style = if column == STATUS_COLUMN { status } else { Style::new() };
            let _ = write!(line, "  {style}{cell:width$}{style:#}");
        }
        line.trim_end().to_owned()
    };
    let mut text = format!("{DIM}{}{DIM:#}\n", line(&HEADINGS.map(String::from), Style::new()));
    for (index, (row, cells)) in rows.iter().zip(&table).enumerate() {
        if index == 0 || rows[index - 1].case != row.case {
            let _ = writeln!(text, "{}", row.case);
        }
        let _ = writeln!(text, "{}", line(cells, status_word(row.measure.status).1));
    }
    text
}

fn tally(rows: &[Row]) -> String {
    let counts = [RowStatus::Passed, RowStatus::Mismatch, RowStatus::Unavailable].map(|status| {
        let count = rows.iter().filter(|row| row.measure.status == status).count();
        let (word, style) = status_word(status);
        (count > 0).then(|| format!("{style}{count} {word}{style:#}"))
    });
    counts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Says why each mismatch is one, and once for each unavailable path how to get it.
fn explain(rows: &[Row]) {
    let mut explained = Vec::new();
    for Row { case, path, kernel, measure, fix, .. } in rows {
        let (path, Some(detail)) = (path.name(), &measure.detail) else { continue };
        match fix {
            None => {
                let kernel = kernel_name(*kernel);
                output::diagnose(format!(
                    "{BAD}mismatch{BAD:#}: {case}, {path} {kernel}: {detail}"
                ));
            }
            Some(fix) if !explained.contains(&path) => {
                explained.push(path);
                output::diagnose(format!(
                    "{path} is unavailable: {detail}\n  \
                     help: run `.ci/paths-tools` in ipusim's source tree, or:\n  {fix}"
                ));
            }
            Some(_) => {}
        }
    }
}
