//! The commands that read and write files: `source`, `dump` and `reload`; and `tile`, which
//! starts afresh too.

use std::{
    fs::File,
    io::{self, BufReader},
};

use ipusim_files::{FileKind, check_outputs};
use ipusim_run::Loaded;
use ipusim_testing::sources::read_by;

use super::{Console, files};
use crate::{
    error::{Error, Result, quote, refuse},
    place::describe_type,
    script,
};

const DEEPEST_SCRIPT: usize = 16;
const MOST_SCRIPT_LINES: usize = 100_000;

impl Console {
    pub(super) fn source_script(&mut self, name: &str, depth: usize) -> Result<()> {
        if depth == DEEPEST_SCRIPT {
            self.queue.clear();
            refuse!("scripts are nested more than {DEEPEST_SCRIPT} deep");
        }
        let path = self.folder.join(name);
        let read = |file| script::lines(BufReader::new(file)).take(MOST_SCRIPT_LINES + 1).collect();
        let lines: io::Result<Vec<_>> = File::open(&path).and_then(read);
        let lines = lines
            .map_err(|error| Error::new(format!("cannot read the script `{name}`: {error}")))?;
        if lines.len() > MOST_SCRIPT_LINES {
            refuse!("{} has more than {MOST_SCRIPT_LINES} lines", quote(name));
        }
        self.scripts.push(path);
        self.enqueue(name, lines, depth + 1);
        Ok(())
    }

    pub(super) fn dump(&self, buffer: &str, file: &str) -> Result<Vec<String>> {
        let (data, path) = (self.session.contents(buffer)?, self.folder.join(file));
        let inputs = || [read_by(&self.session.loaded().case), self.scripts.clone()].concat();
        check_outputs([&path], FileKind::Array, inputs)?;
        data.write(&path)?;
        Ok(vec![format!(
            "Wrote {buffer} ({}) to `{file}`.",
            describe_type(data.dtype(), data.shape())
        )])
    }

    /// If that fails, the run is as it was.
    pub(super) fn reload(&mut self) -> Result<Vec<String>> {
        let case = &self.session.loaded().case;
        let loaded = match &self.opener {
            Some(open) => open()?,
            None if ipusim_run::builds(case).iter().any(|it| it.sources.is_empty()) => {
                refuse!("this run was not opened from a case, so there is nothing to read again")
            }
            None if self.session.loaded().is_chip() => {
                refuse!("only a case file with [[tiles]] can be read again")
            }
            None => Loaded::new(&ipusim_run::assemble(case)?, case)?,
        };
        let mut lines =
            Vec::from_iter(loaded.all_warnings().render(true).lines().map(String::from));
        lines.extend(self.session.reload(loaded)?);
        self.restarted(lines)
    }

    pub(super) fn select_tile(&mut self, id: Option<usize>) -> Result<Vec<String>> {
        let dropped =
            id.map(|id| self.session.start_on(self.session.loaded().clone(), id)).transpose()?;
        let heading = vec![format!("Tile {}.", self.session.tile_id())];
        dropped.map_or(Ok(heading.clone()), |dropped| self.restarted([heading, dropped].concat()))
    }

    fn restarted(&mut self, mut lines: Vec<String>) -> Result<Vec<String>> {
        (self.before, self.last_hit, self.examined) = (files(&self.session), None, None);
        self.reloads += 1;
        lines.extend(self.selection());
        Ok(lines)
    }
}
