//! The requests that move the program, and the events that tell where it stopped.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use super::{Adapter, thread_id};
use crate::{
    Motion, Reply, StepSize, StopReason,
    error::{Result, refuse},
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

    fn set_off(&mut self, motion: Motion) -> Result<()> {
        if self.plan.is_some() {
            refuse!("the program is running");
        }
        self.plan = Some(self.console()?.set_off(motion)?);
        self.nodes.clear();
        Ok(())
    }

    pub(super) fn run_slice(&mut self) {
        let started = Instant::now();
        while self.plan.is_some() && started.elapsed() <= SLICE {
            self.pursue(started);
        }
    }

    fn pursue(&mut self, started: Instant) {
        let (Some(console), Some(plan)) = (&mut self.console, &mut self.plan) else { return };
        let stop = console.session.pursue(plan, &mut || started.elapsed() > SLICE);
        let printed = console.session.take_printed();
        if !printed.is_empty() {
            self.event("output", json!({"category": "stdout", "output": printed}));
        }
        if !matches!(stop, StopReason::Paused) {
            self.arrive(stop);
        }
    }

    /// Does the commands that wait for a stop. The client hears of it unless they move on.
    fn arrive(&mut self, stop: StopReason) {
        let Some(console) = &mut self.console else { return };
        let details =
            if console.arrive(&stop) { console.session.details(&stop) } else { Vec::new() };
        let (mut reply, reloads) = (Reply::from(details), console.reloads);
        self.plan = console.proceed(&mut || false, &mut |more| reply.append(more));
        let stop = if console.reloads == reloads { stop } else { StopReason::Start };
        self.say("console", &reply.plain());
        self.announce_points();
        if reply.quit {
            self.terminate();
        } else if self.plan.is_none() {
            self.report(stop);
        }
    }

    pub(super) fn pause(&mut self, arguments: &Json) {
        if self.plan.is_some() {
            // All threads stop together, so one that does not exist is no reason to run on.
            self.focus(arguments).ok();
            self.arrive(StopReason::Paused);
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

    pub(super) fn report(&mut self, stop: StopReason) {
        let Ok(session) = self.session() else { return };
        let (context, cycle) = (session.context(), session.tile().cycle());
        self.chosen_frame = None;
        self.nodes.clear();
        let previous = self.stop.replace((stop.clone(), context, cycle));
        let seen_before = matches!(
            previous,
            Some((StopReason::Exception(_) | StopReason::Finished(_), _, then)) if then == cycle
        );
        let (reason, hit) = match &stop {
            StopReason::Finished(report) if report.mismatches.is_empty() => {
                return self.exit(report.passed());
            }
            // As in other debuggers, going on from a fatal exception ends the program.
            StopReason::Exception(_) | StopReason::Finished(_) if seen_before => {
                return self.exit(false);
            }
            _ if self.settings.no_debug => return self.exit(false),
            StopReason::Arrived | StopReason::Exited => ("step", None),
            StopReason::Breakpoint { id, .. } => self.hit(*id, "breakpoint"),
            StopReason::Watchpoint { id, .. } => self.hit(*id, "data breakpoint"),
            StopReason::Exception(_)
            | StopReason::Findings(_)
            | StopReason::CycleLimit(_)
            | StopReason::Finished(_) => ("exception", None),
            StopReason::Culprit(_) => ("goto", None),
            StopReason::Start => ("entry", None),
            StopReason::Paused => ("pause", None),
        };
        let mut body =
            json!({"reason": reason, "threadId": thread_id(context), "allThreadsStopped": true});
        if let Some(id) = hit {
            body["hitBreakpointIds"] = json!([id]);
        }
        if let Some([_, message, _]) = failure(&stop) {
            body["text"] = message.into();
        }
        self.event("stopped", body);
    }

    pub(super) fn exception_info(&self) -> Result<Json> {
        let Some([id, message, whole]) = self.stop.as_ref().and_then(|(stop, ..)| failure(stop))
        else {
            refuse!("the program has not stopped at an exception")
        };
        Ok(json!({
            "exceptionId": id,
            "description": message,
            "breakMode": "always",
            "details": {"message": message, "stackTrace": whole},
        }))
    }
}

/// What went wrong: its kind, one line, and the whole text.
fn failure(stop: &StopReason) -> Option<[String; 3]> {
    match stop {
        StopReason::Exception(findings)
        | StopReason::CycleLimit(findings)
        | StopReason::Findings(findings) => {
            findings.last().map(|it| [it.kind.to_string(), it.message.clone(), it.render(false)])
        }
        StopReason::Finished(report) => {
            let whole = report.mismatches.first()?.to_string();
            let advice = "`culprit` at the debug console goes to the store";
            Some(["mismatch".into(), format!("{}; {advice}", whole.lines().next()?), whole])
        }
        _ => None,
    }
}
