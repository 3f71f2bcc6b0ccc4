//! What `ipusim test` prints.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::PathBuf,
};

use anstyle::{AnsiColor, Style};
use ipusim_run::{Status, printable};
use ipusim_testing::{
    coverage::Coverage,
    suite::{
        Blessing, CaseOutcome, CaseResult, Digest, Results, Skip, Suite, Tally, Test, digests,
        failure_pattern,
    },
};

use crate::{
    commands::diff::old_and_new,
    output::{self, BAD, DIM, GOOD},
    summary::counted,
};

const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
/// A case with more combinations than this gets one line for them all.
const MOST_LINES: usize = 16;
/// How many causes of one case's failures, and how many gaps in coverage, are shown.
const MOST_SHOWN: usize = 8;

pub struct View<'a> {
    suite: &'a Suite<'a>,
    json: bool,
    /// The cases that get one line for all their combinations.
    folded: HashSet<PathBuf>,
}

impl<'a> View<'a> {
    pub fn new(tests: &[Test], suite: &'a Suite, json: bool) -> io::Result<Self> {
        let many = tests.chunk_by(|a, b| a.file == b.file).filter(|it| it.len() > MOST_LINES);
        if !json {
            output::print(format!("{GOOD}Starting{GOOD:#} {}", counted(tests.len(), "case")))?;
        }
        Ok(Self { suite, json, folded: many.map(|it| it[0].file.path.clone()).collect() })
    }

    pub fn live_line(&self, result: &CaseResult) -> Option<String> {
        let is_shown = !self.json && !self.folded.contains(&result.file.path);
        (is_shown && !matches!(result.outcome, CaseOutcome::Skipped(_))).then(|| line(result))
    }

    /// Under JSON it goes to standard error.
    pub fn note(&self, word: &str, text: &str) -> io::Result<()> {
        let line = format!("{NOTICE}{word:>8}{NOTICE:#} {text}");
        if !self.json {
            return output::print(line);
        }
        output::diagnose(line);
        Ok(())
    }

    pub fn results(&self, results: &Results) -> io::Result<()> {
        for case in
            results.by_file().filter(|it| !self.json && self.folded.contains(&it[0].file.path))
        {
            if case.iter().any(|it| it.passed() || it.failed()) {
                output::print(case_line(case))?;
            }
        }
        results.warnings.iter().for_each(output::diagnose);
        show_skipped(results);
        if self.json {
            return show_json(results);
        }
        self.details(results)?;
        output::print(summary(results))
    }

    /// What was blessed and any warnings, then the failures. Those that say the same say it once.
    fn details(&self, results: &Results) -> io::Result<()> {
        let mut all = Vec::new();
        for case in results.by_file() {
            let (failed, others): (Vec<_>, Vec<_>) =
                digests(case).into_iter().partition(|it| it.smallest.failed());
            all.extend([others, failed].into_iter().flat_map(|it| it.into_iter().take(MOST_SHOWN)));
        }
        all.sort_by_key(|it| it.smallest.failed());
        let mut groups: Vec<(Vec<&CaseResult>, String)> = Vec::new();
        let mut positions = HashMap::new();
        for Digest { smallest, pattern } in all {
            let parts = smallest.blessed().iter().map(blessing).chain([smallest.details(true)]);
            let parts = pattern.into_iter().chain(parts).chain(self.next_step(smallest));
            let text = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
            let at = *positions.entry(text.clone()).or_insert_with(|| {
                groups.push((Vec::new(), text));
                groups.len() - 1
            });
            groups[at].0.push(smallest);
        }
        for (cases, text) in groups.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if cases[0].failed() { BAD } else { NOTICE };
            let more = match cases.len() - 1 {
                0 => String::new(),
                more => format!(", and the same in {more} more"),
            };
            let section = format!("\n{style}--- {}{style:#}{more}\n{text}", cases[0].name());
            match cases[0].outcome {
                CaseOutcome::Refused(_) => output::diagnose(section),
                _ => output::print(section)?,
            }
        }
        Ok(())
    }

    /// The command that looks into a combination that failed.
    fn next_step(&self, result: &CaseResult) -> Option<String> {
        let report = result.report().filter(|it| !it.passed() && !result.params.is_empty())?;
        let Suite { overrides, options, .. } = self.suite;
        let (command, flag) = match report.status {
            _ if result.is_slower() => ("profile", None),
            Status::Finding if report.findings.is_empty() => ("run", Some("--strict")),
            _ => ("debug", options.check.then_some("--check")),
        };
        let path = |path: &PathBuf| path.to_string_lossy().into_owned();
        let mut words: Vec<String> =
            [&result.file.path].into_iter().chain(&overrides.sources).map(path).collect();
        let mut option = |flag: &str, value| words.extend([flag.into(), value]);
        result.params.iter().for_each(|(name, value)| option("-p", format!("{name}={value}")));
        overrides.defines.iter().for_each(|(name, value)| option("-D", format!("{name}={value}")));
        overrides.include.iter().for_each(|folder| option("-I", path(folder)));
        overrides.arch.iter().for_each(|arch| option("--arch", arch.to_string()));
        words.extend(flag.map(String::from));
        // An `=` needs no quotes in an argument.
        let quote = |word: &String| {
            let parts = word.split('=').map(|it| shlex::try_quote(it).unwrap_or(it.into()));
            parts.collect::<Vec<_>>().join("=")
        };
        let words = words.iter().map(quote).collect::<Vec<_>>().join(" ");
        Some(format!("\nLook into it with: ipusim {command} {}", printable(&words)))
    }

    pub fn coverage(&self, coverage: &Coverage) -> io::Result<()> {
        let (lines, ways, gaps) = (coverage.lines(), coverage.directions(), coverage.gaps());
        let mut text = format!(
            "{} of {}, {} of {}",
            lines.reached,
            counted(lines.total, "line"),
            ways.reached,
            counted(ways.total, "branch direction")
        );
        text.extend(gaps.iter().take(MOST_SHOWN).map(|gap| format!("\n{:9}{gap}", "")));
        text.extend(
            (gaps.len() > MOST_SHOWN)
                .then(|| format!("\n{:9}and {} more", "", gaps.len() - MOST_SHOWN)),
        );
        self.note("Coverage", &text)
    }

    pub fn baseline(&self, results: &Results) -> io::Result<()> {
        let finished = results.cases.iter().filter(|it| it.passed() || it.is_slower());
        let orders: Vec<_> = finished
            .map(|it| it.against_baseline().map(|(now, was)| now.cmp(&was.cycles) as i8))
            .collect();
        let kinds =
            [(Some(0), "the same"), (Some(1), "slower"), (Some(-1), "faster"), (None, "not in it")];
        let counts =
            kinds.map(|(order, words)| (orders.iter().filter(|&&it| it == order).count(), words));
        let parts: Vec<_> = counts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(count, words)| format!("{count} {words}"))
            .collect();
        let hint = if counts[0].0 < orders.len() { "; --bless records these cycles" } else { "" };
        if parts.is_empty() { Ok(()) } else { self.note("Baseline", &(parts.join(", ") + hint)) }
    }
}

fn status(results: &[&CaseResult]) -> String {
    let any = |test: fn(&CaseResult) -> bool| results.iter().any(|it| test(it));
    let (word, style) = match () {
        () if any(|it| it.refusal().is_some()) => ("ERROR", BAD),
        () if any(CaseResult::failed) => ("FAIL", BAD),
        () if any(|it| !it.blessed().is_empty()) => ("BLESS", NOTICE),
        () => ("PASS", GOOD),
    };
    let seconds: f64 = results.iter().map(|it| it.seconds).sum();
    format!("{style}{word:>8}{style:#} [{seconds:>6.3}s]")
}

fn line(result: &CaseResult) -> String {
    let headline = printable(&result.headline());
    format!("{} {}  {DIM}{headline}{DIM:#}", status(&[result]), result.name())
}

/// One line for all the combinations of a case.
fn case_line(results: &[CaseResult]) -> String {
    if let [only] = results {
        return line(only);
    }
    let headline = failure_pattern(results).unwrap_or_else(|| {
        let mut cycles: Vec<u64> =
            results.iter().filter_map(|it| Some(it.report()?.cycles)).collect();
        cycles.sort_unstable();
        let sampled = if results[0].is_sampled { "a sample of " } else { "" };
        let is_unchecked =
            |it: &CaseResult| matches!(it.outcome, CaseOutcome::Ran { expects: false, .. });
        format!(
            "{sampled}{}, {} to {} cycles{}",
            counted(cycles.len(), "combination"),
            cycles.first().unwrap_or(&0),
            cycles.last().unwrap_or(&0),
            if results.iter().any(is_unchecked) { ", nothing expected" } else { "" }
        )
    });
    format!(
        "{} {}  {DIM}{headline}{DIM:#}",
        status(&Vec::from_iter(results)),
        results[0].file.name()
    )
}

/// One line for each reason, since a folder of cases for other people's sources may hold hundreds.
fn show_skipped(results: &Results) {
    let reasons = [
        (Skip::NoSource, "names", "name", "no source; see --source"),
        (Skip::NoRoom, "does", "do", "not fit a tile"),
    ];
    for (reason, singular, plural, rest) in reasons {
        let mut skipped = results.cases.iter().filter(|it| it.is_skipped(reason));
        let Some(first) = skipped.next() else { continue };
        let which = match skipped.count() {
            0 => format!("{}, which {singular}", first.name()),
            more => format!("{} and {more} more, which {plural}", first.name()),
        };
        output::diagnose(format!("{NOTICE}{:>8}{NOTICE:#} {which} {rest}", "SKIP"));
    }
}

/// A case that was skipped has no report, and is left out.
fn show_json(results: &Results) -> io::Result<()> {
    for case in results.by_file() {
        if case.iter().any(|it| it.refusal().is_some() || it.failed() && case.len() > 1) {
            output::diagnose(case_line(case));
        }
    }
    let listed: Vec<_> = results.cases.iter().filter(|it| it.passed() || it.failed()).collect();
    output::print_json(&listed)
}

fn blessing(Blessing { name, file, was, contents }: &Blessing) -> String {
    let file = printable(file);
    match was {
        Some(mismatch) => format!("changed in {file}: {}", old_and_new(mismatch)),
        None => format!("recorded in {file}: `{name}`: {contents}"),
    }
}

fn summary(results: &Results) -> String {
    let Tally { passed, blessed, failed, refused, skipped } = Tally::of(&results.cases);
    let others =
        [(blessed, "blessed"), (failed, "failed"), (refused, "refused"), (skipped, "skipped")];
    let others = others.iter().filter(|(count, _)| *count > 0);
    let counts: String = others.map(|(count, word)| format!(", {count} {word}")).collect();
    let style = if failed + refused == 0 && passed > 0 { GOOD } else { BAD };
    let (seconds, cases) = (results.seconds, counted(results.cases.len(), "case"));
    let head = format!(
        "\n{style}{:>8}{style:#} [{seconds:>6.3}s] {cases}: {passed} passed{counts}",
        "Summary"
    );
    let failures = results.by_file().filter(|it| it.iter().any(CaseResult::failed)).map(case_line);
    [head].into_iter().chain(failures).collect::<Vec<_>>().join("\n")
}
