//! Start-up: `initialize`, `launch` and `configurationDone`, of which the last two come in any order.

use std::{collections::BTreeMap, path::PathBuf};

use ipusim_run::{Options, Overrides};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Adapter, Stage};
use crate::{
    Console, Motion, Session,
    error::{Error, Result, refuse},
};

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
#[derive(Default, Deserialize)]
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
    fn open(&self) -> Result<Session, ipusim_run::Error> {
        let folder = self.cwd.clone().unwrap_or_default();
        let within = |paths: &[PathBuf]| paths.iter().map(|it| folder.join(it)).collect::<Vec<_>>();
        let Self { entry, defines, include, arch, params, .. } = self;
        let keys = json!({ "entry": entry, "defines": defines, "include": include, "arch": arch, "params": params });
        let overrides = Overrides::read(keys.into(), &folder)?;
        let loaded = ipusim_run::open(&within(&self.files), overrides)?.load()?;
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
        let session = self.settings.open().map_err(|error| {
            self.say("stderr", &error.render(false));
            let place = error.location().map(|(file, line)| format!("{file}:{line}: "));
            Error::new(place.unwrap_or_default() + error.message())
        })?;
        self.say("stderr", &session.loaded().all_warnings().render(false));
        self.console = Some(Console::new(session));
        self.install_pending();
        self.announce();
        Ok(())
    }

    pub(super) fn start_when_ready(&mut self) {
        let Settings { stop_on_entry, no_debug, .. } = self.settings;
        if let Some(console) = self.console.as_mut().filter(|_| self.stage == Stage::Configured) {
            self.stage = Stage::Started;
            let motion = if stop_on_entry && !no_debug { Motion::Start } else { Motion::Run };
            self.plan = console.session.plan(motion).ok();
        }
    }
}
