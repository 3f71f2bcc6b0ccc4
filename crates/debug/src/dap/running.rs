//! The requests that move the program, and the events that tell where it stopped.

use std::time::{Duration, Instant};

use ipusim_run::Finding;
use serde_json::{Value as Json, json};

use super::{Adapter, thread_id};
use crate::{
    Motion, StepSize, Stop,
    error::{Result, refuse},
    text::without_colour,
};

/// How long the program runs before the next request is looked at.
const SLICE: Duration = Duration::from_millis(100);

impl Adapter {
    pub(super) fn resume(&mut self, command: &str, arguments: &Json) -> Result<Json> {
        let session = self.focus(arguments)?;
        let by_instruction = arguments["granularity"] == "instruction";
        let stride = |group, line| if by_instruction { group } else { line };
        let motion = match command {
            "continue" => Motion::Continue,
            "reverseContinue" => Motion::ReverseContinue,
            "next" => Motion::Step(stride(StepSize::GroupOver, StepSize::LineOver), 1),
            "stepIn" => Motion::Step(stride(StepSize::Group, StepSize::Line), 1),
            "stepBack" => Motion::ReverseStep(stride(StepSize::Group, StepSize::LineOver), 1),
            // Stepping out of a macro is stepping over the rest of its call.
            _ if session.frame().level > 0 => {
                session.select_frame(1)?;
                Motion::Step(StepSize::LineOver, 1)
            }
            _ => Motion::Finish,
        };
        self.set_off(motion)?;
        Ok(json!({"allThreadsContinued": true}))
    }

    pub(super) fn set_off(&mut self, motion: Motion) -> Result<()> {
        if self.plan.is_some() {
            refuse!("the program is running");
        }
        self.plan = Some(self.session()?.plan(motion)?);
        self.nodes.clear();
        Ok(())
    }

    pub(super) fn run_slice(&mut self) {
        let (Some(console), Some(plan)) = (&mut self.console, &mut self.plan) else { return };
        let started = Instant::now();
        match console.session.pursue(plan, &mut || started.elapsed() > SLICE) {
            Stop::Paused => {}
            stop => self.report(stop),
        }
    }

    pub(super) fn pause(&mut self, arguments: &Json) {
        if self.plan.is_some() {
            // All threads stop together, so one that does not exist is no reason to run on.
            self.focus(arguments).ok();
            self.report(Stop::Paused);
        }
    }

    pub(super) fn terminate(&mut self) {
        self.plan = None;
        self.event("terminated", json!({}));
    }

    fn exit(&mut self, passed: bool) {
        self.event("exited", json!({"exitCode": u8::from(!passed)}));
        self.terminate();
    }

    fn report(&mut self, stop: Stop) {
        let Ok(session) = self.session() else { return };
        let (context, cycle) = (session.context(), session.tile().cycle());
        let details = without_colour(&session.details(&stop).join("\n"));
        self.say("console", &details);
        self.plan = None;
        self.nodes.clear();
        let previous = self.stop.replace((stop.clone(), context, cycle));
        let raised_before =
            matches!(previous, Some((Stop::Exception(_), _, then)) if then == cycle);
        let (reason, hit) = match &stop {
            Stop::Finished(report) => return self.exit(report.passed()),
            // As in other debuggers, going on from a fatal exception ends the program.
            Stop::Exception(_) if raised_before => return self.exit(false),
            _ if self.settings.no_debug => return self.exit(false),
            Stop::Arrived | Stop::Exited => ("step", None),
            Stop::Breakpoint { id, .. } => self.hit(*id, "breakpoint"),
            Stop::Watchpoint { id, .. } => self.hit(*id, "data breakpoint"),
            Stop::Exception(_) | Stop::Findings(_) | Stop::CycleLimit(_) => ("exception", None),
            Stop::Start => ("entry", None),
            Stop::Paused => ("pause", None),
        };
        let mut body =
            json!({"reason": reason, "threadId": thread_id(context), "allThreadsStopped": true});
        if let Some(id) = hit {
            body["hitBreakpointIds"] = json!([id]);
        }
        if let Some(finding) = finding_of(&stop) {
            body["text"] = finding.message.clone().into();
        }
        self.event("stopped", body);
    }

    pub(super) fn exception_info(&self) -> Result<Json> {
        let Some(finding) = self.stop.as_ref().and_then(|(stop, ..)| finding_of(stop)) else {
            refuse!("the program has not stopped at an exception")
        };
        Ok(json!({
            "exceptionId": finding.kind,
            "description": finding.message,
            "breakMode": "always",
            "details": {"message": finding.message, "stackTrace": finding.render(false)},
        }))
    }
}

fn finding_of(stop: &Stop) -> Option<&Finding> {
    match stop {
        Stop::Exception(findings) | Stop::CycleLimit(findings) | Stop::Findings(findings) => {
            findings.last()
        }
        _ => None,
    }
}
