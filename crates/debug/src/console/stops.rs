//! Moving, and saying where the run has stopped.

use super::{BOLD, CHANGED, Console, files};
use crate::{
    Frame, Motion, PlannedMotion, StepSize, StopReason,
    error::{Error, Result},
    reading::Reading,
    text::file_and_line,
    view::registers_of,
};

/// Lines of source on each side of a stop.
const AROUND: u32 = 2;
const WIDTH: usize = 100;

impl Console {
    /// Where the selected context is.
    pub fn selection(&mut self) -> Vec<String> {
        self.position("")
    }

    pub(crate) fn set_off(&mut self, motion: Motion) -> Result<PlannedMotion> {
        let by_group = matches!(
            motion,
            Motion::Step(StepSize::Group | StepSize::GroupOver, _)
                | Motion::ReverseStep(StepSize::Group | StepSize::GroupOver, _)
        );
        let before = files(&self.session);
        let plan = self.session.plan(motion)?;
        (self.before, self.by_group) = (before, by_group);
        Ok(plan)
    }

    pub(super) fn describe_stop(&mut self, stop: &StopReason) -> Vec<String> {
        let mut lines = self.session.details(stop);
        let Some(reason) = reason(stop) else { return lines };
        lines.extend(self.position(&reason));
        if self.verbose {
            let frame = self.session.frame();
            let shows_group =
                self.by_group && frame.site.is_some() && !matches!(stop, StopReason::Exited);
            lines.extend(self.group_line(frame.pc).into_iter().filter(|_| shows_group));
            lines.extend(self.changes());
        }
        lines.extend(self.displayed());
        lines
    }

    pub(super) fn backtrace(&self) -> Vec<String> {
        let frames = self.session.frames(self.session.context());
        frames
            .iter()
            .enumerate()
            .map(|(number, frame)| format!("#{number}  {}", describe(frame)))
            .collect()
    }

    pub(super) fn select_frame(
        &mut self,
        choose: impl Fn(usize) -> Option<usize>,
    ) -> Result<Vec<String>> {
        let number = choose(self.session.frame_number());
        let number = number.ok_or_else(|| Error::new("there is no frame that far in"))?;
        self.session.select_frame(number)?;
        Ok(self.position(&format!("#{number}  ")))
    }

    fn position(&mut self, reason: &str) -> Vec<String> {
        self.listed = None;
        let session = &self.session;
        let (context, frame) = (session.context(), session.frame());
        let (activity, cycle) = (session.activity(context), session.tile().cycle());
        let cycle = match session.loaded().calls.len() {
            1 => cycle.to_string(),
            steps => format!("{cycle}, step {} of {steps}", session.now().step + 1),
        };
        if session.whereabouts(context).is_empty() {
            return vec![format!("{BOLD}{reason}{context} is idle{BOLD:#}, cycle {cycle}")];
        }
        let verb = match activity {
            "exited" => " exited",
            "returned" => " returned",
            "in sync" => " waits",
            _ => "",
        };
        let mut lines = vec![format!(
            "{BOLD}{reason}{context}{verb}{BOLD:#} in {}, cycle {cycle}",
            describe(&frame)
        )];
        match &frame.site {
            Some(site) if self.verbose => {
                let line = site.span.line();
                lines.extend(
                    self.source(site.span.file(), line.saturating_sub(AROUND)..=line + AROUND),
                );
            }
            Some(_) => {}
            None => lines.extend(self.group_line(frame.pc)),
        }
        lines
    }

    /// The selected context's registers that the last motion changed.
    fn changes(&self) -> Vec<String> {
        let (context, mut lines) = (self.session.context(), Vec::<String>::new());
        let aliases = self.session.aliases(context);
        let files = [self.before[context.index()], self.session.register_file(context)];
        for register in registers_of(context) {
            let [old, new] = files.map(|file| self.session.glance(&file, register));
            // Packed addresses are told once, with the pair's even register.
            let is_packed = files[1].readings[register.index()] == Reading::Packed;
            let is_news = match is_packed {
                true => register.index().is_multiple_of(2) && old != new,
                false => self.has_changed(context, register),
            };
            if !is_news {
                continue;
            }
            let change = format!("{} {old} -> {new}", aliases.label(register));
            match lines.last_mut().filter(|line| line.len() + change.len() + 4 < WIDTH) {
                Some(line) => *line += &format!(", {change}"),
                None => lines.push(change),
            }
        }
        lines.iter().map(|line| format!("  {CHANGED}{line}{CHANGED:#}")).collect()
    }

    fn displayed(&self) -> impl Iterator<Item = String> {
        (1..).zip(&self.displays).filter_map(|(number, display)| {
            let (format, text) = display.as_ref()?;
            // One that has no meaning in this context is left out.
            Some(format!("{number}: {}", self.print(*format, text).ok()?))
        })
    }
}

/// What goes before the position; `None` if there is no position any more.
fn reason(stop: &StopReason) -> Option<String> {
    Some(match stop {
        StopReason::Finished(_) => return None,
        StopReason::Arrived
        | StopReason::Culprit(_)
        | StopReason::Exited
        | StopReason::Watchpoint { .. } => String::new(),
        StopReason::Breakpoint { id, .. } => format!("Breakpoint {id}, "),
        StopReason::Exception(_) => "Before the exception, ".into(),
        StopReason::Findings(_) => "Before the finding, ".into(),
        StopReason::CycleLimit(_) => "At the cycle limit, ".into(),
        StopReason::Start => "At the start of the run, ".into(),
        StopReason::Paused => "Interrupted, ".into(),
    })
}

fn describe(Frame { name, site, pc, .. }: &Frame) -> String {
    match site {
        Some(site) => format!("{name} at {}", file_and_line(site)),
        None => format!("code with no source at {pc:#x}"),
    }
}
