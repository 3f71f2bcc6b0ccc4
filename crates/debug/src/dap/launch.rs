//! Start-up: `initialize`, `launch` and `configurationDone`, of which the last two come in any order.

use std::{collections::BTreeMap, path::PathBuf};

use ipusim_program::Diagnostics;
use ipusim_run::{Loaded, Options, Overrides};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Adapter, Stage};
use crate::{
    Console, Motion, Session,
    error::{Error, Result, refuse},
};

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

const CAPABILITIES: &[&str] = &[
    "supportsCompletionsRequest",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDataBreakpointBytes",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsDisassembleRequest",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsInstructionBreakpoints",
    "supportsLogPoints",
    "supportsReadMemoryRequest",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsTerminateRequest",
    "supportsValueFormattingOptions",
    "supportsWriteMemoryRequest",
];

/// The arguments of `launch`. Editors add their own, so unknown ones are let through.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    files: Vec<PathBuf>,
    cwd: Option<PathBuf>,
    entry: Option<String>,
    defines: BTreeMap<String, Json>,
    params: BTreeMap<String, Json>,
    include: Vec<PathBuf>,
    arch: Option<String>,
    tile: usize,
    check: bool,
    max_cycles: Option<u64>,
    stop_on_entry: bool,
    pub no_debug: bool,
}

impl Settings {
    fn load(&self) -> Result<Loaded, ipusim_run::Error> {
        let folder = self.cwd.clone().unwrap_or_default();
        let within = |paths: &[PathBuf]| paths.iter().map(|it| folder.join(it)).collect::<Vec<_>>();
        let Self { entry, defines, include, arch, params, .. } = self;
        let keys = json!({ "entry": entry, "defines": defines, "include": include, "arch": arch, "params": params });
        let overrides = Overrides::read(keys.into(), &folder)?;
        ipusim_run::open(&within(&self.files), overrides)?.load()
    }

    fn open(&self) -> Result<Session, ipusim_run::Error> {
        let loaded = self.load()?;
        let mut options = Options::default();
        options.check = self.check;
        // An editor can pause a runaway, so it gets no limit that nobody asked for.
        let unlimited = (!self.no_debug && loaded.case.max_cycles.is_none()).then_some(u64::MAX);
        options.max_cycles = self.max_cycles.or(unlimited);
        Session::new(loaded, self.tile, &options)
    }
}

impl Adapter {
    pub(super) fn initialize(&mut self, arguments: &Json) -> Result<Json> {
        if self.stage != Stage::New {
            refuse!("`initialize` must be the first request, and the only one of its kind");
        }
        self.stage = Stage::Greeted;
        self.takes_invalidated = arguments["supportsInvalidatedEvent"] == true;
        self.zero_based =
            (arguments["linesStartAt1"] == false, arguments["columnsStartAt1"] == false);
        Ok(CAPABILITIES.iter().map(|&name| (name, true)).collect())
    }

    /// Invites the client to set its breakpoints, once.
    pub(super) fn announce(&mut self) {
        if self.stage == Stage::Greeted {
            self.stage = Stage::Configuring;
            self.event("initialized", json!({}));
        }
    }

    pub(super) fn launch(&mut self, arguments: &Json) -> Result<()> {
        if self.console.is_some() {
            refuse!("a program has been launched already");
        }
        self.settings = Settings::deserialize(arguments)
            .map_err(|error| Error::new(format!("bad arguments to `launch`: {error}")))?;
        if self.settings.files.is_empty() {
            refuse!("`launch` needs `files`: a list of a case, sources, or both");
        }
        let session = self.settings.open().map_err(|error| self.refusal(error))?;
        self.show_diagnostics(&session.loaded().all_warnings());
        let settings = self.settings.clone();
        let mut console = Console::new(session).reloading(move || settings.load());
        console.folder = self.settings.cwd.clone().unwrap_or_default();
        self.console = Some(console);
        self.install_pending();
        self.announce();
        Ok(())
    }

    /// Shows why a launch failed, and notes a link to the place.
    fn refusal(&mut self, error: ipusim_run::Error) -> Error {
        self.show_diagnostics(error.as_ref());
        let Some((file, line)) = error.location() else { return error.into() };
        let (file, path) = (file.to_owned(), self.client_path(file));
        let slashed = path.replace('\\', "/");
        let encoded = utf8_percent_encode(slashed.trim_start_matches('/'), NOT_IN_PATH);
        self.error_link = Some(format!("file:///{encoded}#L{line}"));
        Error::new(Error::from(error).to_string().replacen(&file, &path, 1))
    }

    /// Each links to its line.
    fn show_diagnostics(&mut self, Diagnostics(all): &Diagnostics) {
        for diagnostic in all {
            let mut body = json!({"category": "stderr", "output": diagnostic.render(false) + "\n"});
            diagnostic.primary.iter().for_each(|it| self.locate(&mut body, "source", &it.site));
            self.event("output", body);
        }
    }

    pub(super) fn start_when_ready(&mut self) {
        let Settings { stop_on_entry, no_debug, .. } = self.settings;
        if let Some(console) = self.console.as_mut().filter(|_| self.stage == Stage::Configured) {
            self.stage = Stage::Started;
            let motion = if stop_on_entry && !no_debug { Motion::Start } else { Motion::Run };
            self.plan = console.set_off(motion).ok();
        }
    }
}
