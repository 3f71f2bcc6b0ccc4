//! Runs a saved case in the background, for its findings and the cycles of its lines.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    thread,
};

use crossbeam_channel::{Receiver, Sender, bounded};
use ipusim_files::paths;
use ipusim_profile::Profile;
use ipusim_program::{Diagnostic, Diagnostics, SourceFile};
use ipusim_run::{
    Error, Loaded, Options, Overrides, Progress, Template, assemble, builds, compute_references,
    finding_diagnostic, has_reference, mismatch_diagnostic, show_params,
};
use ipusim_testing::sources::read_by;
use lsp_types::{InlayHint, InlayHintLabel, InlayHintTooltip, Position};

use crate::documents::path_of_file;

/// The share of all cycles from which a line is hot.
const HOT_PERCENT: f64 = 1.0;

/// Dropping it ends the run.
pub struct Run {
    progress: Progress,
    pending: Receiver<Outcome>,
    pub outcome: Option<Outcome>,
}

#[derive(Default)]
pub struct Outcome {
    /// How it went, in a few words.
    pub headline: String,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that it depends on. `None` if the case could not be read, when any might matter.
    pub read: Option<BTreeSet<PathBuf>>,
    profile: Option<Profile>,
}

impl Run {
    /// Python is the user's own code, so it runs only if they have `asked`.
    pub fn start(case: PathBuf, asked: bool, done: Sender<()>) -> Self {
        let mut options = Options::default();
        options.check = true;
        let (result, pending) = bounded(1);
        let run = Self { progress: options.progress.clone(), pending, outcome: None };
        thread::spawn(move || {
            let mut outcome = Outcome::default();
            if let Err(error) = outcome.fill(&case, asked, &options) {
                outcome.headline = error.message().into();
                outcome.diagnostics.extend(AsRef::<Diagnostics>::as_ref(&error).0.iter().cloned());
            }
            // Nobody listens to a run that has been dropped.
            let _ = result.send(outcome).map(|()| done.send(()));
        });
        run
    }

    /// Takes the outcome in, if it has come.
    pub fn collect(&mut self) {
        self.outcome = self.pending.try_recv().ok().or(self.outcome.take());
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.outcome.as_ref().and_then(|it| it.read.as_ref()).is_none_or(|read| read.contains(path))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl Outcome {
    fn fill(&mut self, path: &Path, asked: bool, options: &Options) -> Result<(), Error> {
        let mut case = Template::read(path, Overrides::default())?.draft(&[])?;
        self.read = Some(read_by(&case).iter().map(|it| paths::resolve(it)).collect());
        if builds(&case).iter().any(|build| build.sources.is_empty()) {
            self.headline = "names no source".into();
            return Ok(());
        }
        let program = assemble(&case)?;
        if asked {
            compute_references(&mut case)?;
        } else if case.calls().iter().flat_map(|call| &call.expect).any(has_reference) {
            self.headline = "runs Python, so it waits to be asked".into();
            return Ok(());
        }
        let loaded = Loaded::new(&program, &case)?;
        self.diagnostics = loaded.all_warnings().0;
        let (report, profile) = Profile::record(&loaded, 0, options)?;
        let findings = report.findings.iter().chain(&report.hazards);
        self.diagnostics.extend(findings.map(finding_diagnostic).cloned());
        self.diagnostics.extend(report.mismatches.iter().map(|it| mismatch_diagnostic(&case, it)));
        self.headline = format!("{}, {} cycles", report.status, report.cycles);
        match report.hazards.len() {
            0 => {}
            1 => self.headline += ", 1 hazard",
            count => self.headline += &format!(", {count} hazards"),
        }
        if !case.params.is_empty() {
            self.headline += &format!(" ({})", show_params(&case.params));
        }
        self.profile = Some(profile);
        Ok(())
    }

    /// The cycles of each hot line of an open file, at the line's end.
    pub fn hints(&self, path: &Path, file: &SourceFile) -> Vec<InlayHint> {
        let Some(profile) = &self.profile else { return Vec::new() };
        let hints = profile.lines.iter().filter_map(|line| {
            let cycles = line.work.cycles + line.macro_cycles;
            let percent = 100.0 * cycles as f64 / profile.busy_cycles().max(1) as f64;
            let source = line.source.as_ref().filter(|_| percent >= HOT_PERCENT)?;
            let number = line.line.filter(|_| path_of_file(source).is_some_and(|it| it == path))?;
            let about = "Summed over the contexts that ran the line, with the macros that it calls";
            Some(InlayHint {
                position: Position::new(
                    number - 1,
                    file.line(number)?.encode_utf16().count() as u32,
                ),
                label: InlayHintLabel::String(format!(" ← {cycles} cycles, {percent:.0}%")),
                tooltip: Some(InlayHintTooltip::String(about.into())),
                padding_left: Some(true),
                kind: None,
                text_edits: None,
                padding_right: None,
                data: None,
            })
        });
        hints.collect()
    }
}
