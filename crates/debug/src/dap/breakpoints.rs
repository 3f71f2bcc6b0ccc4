//! The four kinds of breakpoint. Each request replaces all those of its kind, or of its source.

use std::{fs, path::Path};

use serde_json::{Value as Json, json};

use super::{Adapter, context_of, memory::referenced, text, thread_id};
use crate::{
    CodeLocation, Console, HitFilter, Message, Trigger,
    console::Command,
    error::{Error, Result, quote, refuse},
    point::PointKind,
};

/// A breakpoint as the client gave it.
pub(super) struct Requested {
    id: u64,
    /// The request that set it.
    command: String,
    path: Option<String>,
    arguments: Json,
    /// The session's number for it, if it could be set.
    point: Option<usize>,
    /// What the client was last told of it.
    told: Json,
}

impl Requested {
    /// A client sends either the line that it asked for or the one that it was told.
    fn is_repeated_by(&self, arguments: &Json) -> bool {
        let agree = |key| arguments[key] == self.arguments[key];
        *arguments == self.arguments
            || self.command == "setBreakpoints"
                && arguments["line"] == self.told["line"]
                && ["condition", "hitCondition", "logMessage"].into_iter().all(agree)
    }
}

impl Adapter {
    pub(super) fn set_breakpoints(&mut self, command: &str, arguments: &Json) -> Json {
        let source = &arguments["source"];
        let path = source["path"].as_str().or(source["name"].as_str()).map(String::from);
        let real = path.as_ref().and_then(|it| fs::canonicalize(it).ok());
        if let Some((real, path)) =
            real.clone().zip(path.clone()).filter(|it| Path::new(&it.1).is_absolute())
        {
            self.spellings.insert(real, path);
        }
        let is_same_file = |other: &Option<String>| {
            *other == path
                || real.is_some() && other.as_ref().and_then(|it| fs::canonicalize(it).ok()) == real
        };
        let replaced =
            self.breakpoints.extract_if(.., |it| it.command == command && is_same_file(&it.path));
        let mut replaced: Vec<_> = replaced.filter(|it| it.point.is_some()).collect();
        let lines =
            arguments["lines"].as_array().into_iter().flatten().map(|it| json!({"line": it}));
        let wanted =
            arguments["breakpoints"].as_array().cloned().unwrap_or_else(|| lines.collect());
        let set = |arguments: Json| {
            // One that is sent again keeps its number, its hits and what the console gave it.
            if let Some(at) = replaced.iter().position(|it| it.is_repeated_by(&arguments)) {
                let mut kept = replaced.remove(at);
                kept.told = self.status(&kept);
                let answer = kept.told.clone();
                self.breakpoints.push(kept);
                return answer;
            }
            self.last_breakpoint += 1;
            let (id, command, path) = (self.last_breakpoint, command.into(), path.clone());
            self.install(Requested { id, command, path, arguments, point: None, told: Json::Null })
        };
        let answers: Vec<_> = wanted.into_iter().map(set).collect();
        for point in replaced.into_iter().filter_map(|it| it.point) {
            self.console.as_mut().map(|console| console.session.delete_point(point));
        }
        json!({"breakpoints": answers})
    }

    /// Tells the client of the points that commands have made, moved, turned off or deleted.
    pub(super) fn announce_points(&mut self) {
        let reloads = self.console.as_ref().map_or(0, |console| console.reloads);
        if std::mem::replace(&mut self.reloads, reloads) != reloads {
            self.install_pending();
        }
        let Some(console) = &self.console else { return };
        let ids: Vec<_> = console.session.points().iter().map(|it| it.id).collect();
        for mut known in std::mem::take(&mut self.breakpoints) {
            if known.point.is_some_and(|id| !ids.contains(&id)) {
                self.event("breakpoint", json!({"reason": "removed", "breakpoint": known.told}));
                continue;
            }
            let status =
                if known.point.is_some() { self.status(&known) } else { known.told.clone() };
            if std::mem::replace(&mut known.told, status) != known.told {
                self.event("breakpoint", json!({"reason": "changed", "breakpoint": known.told}));
            }
            self.breakpoints.push(known);
        }
        for point in ids.into_iter().map(Some) {
            if self.breakpoints.iter().any(|it| it.point == point) {
                continue;
            }
            let (id, command) = (self.last_breakpoint + 1, "setBreakpoints".into());
            let mut new = Requested {
                id,
                command,
                path: None,
                arguments: json!({}),
                point,
                told: Json::Null,
            };
            new.told = self.status(&new);
            // A client has nowhere to show one that is on no line.
            let Some(path) = new.told["source"]["path"].as_str() else { continue };
            (new.path, self.last_breakpoint) = (Some(path.into()), id);
            self.event("breakpoint", json!({"reason": "new", "breakpoint": new.told}));
            self.breakpoints.push(new);
        }
    }

    /// Sets those that came before `launch`, or that an earlier build had no place for.
    pub(super) fn install_pending(&mut self) {
        for requested in Vec::from_iter(self.breakpoints.extract_if(.., |it| it.point.is_none())) {
            let breakpoint = self.install(requested);
            self.event("breakpoint", json!({"reason": "changed", "breakpoint": breakpoint}));
        }
    }

    /// The reason to give for a stop at a point, and the client's number for it.
    pub(super) fn hit(&self, point: usize, usual: &'static str) -> (&'static str, Option<u64>) {
        let requested = self.breakpoints.iter().find(|it| it.point == Some(point));
        let reason = match requested.map(|it| &*it.command) {
            Some("setFunctionBreakpoints") => "function breakpoint",
            Some("setInstructionBreakpoints") => "instruction breakpoint",
            _ => usual,
        };
        (reason, requested.map(|it| it.id))
    }

    fn install(&mut self, mut requested: Requested) -> Json {
        let added = self.add_point(&requested);
        requested.point = added.as_ref().ok().copied();
        let mut answer = self.status(&requested);
        match (added, &self.console) {
            (Ok(_), _) => {}
            (Err(error), Some(_)) => {
                (answer["reason"], answer["message"]) = ("failed".into(), error.to_string().into())
            }
            (_, None) => answer["reason"] = "pending".into(),
        }
        self.breakpoints.push(Requested { told: answer.clone(), ..requested });
        answer
    }

    /// A breakpoint as the protocol describes one.
    fn status(&self, requested: &Requested) -> Json {
        let mut answer = json!({"id": requested.id, "verified": false});
        let Some(Console { session, .. }) = &self.console else { return answer };
        let Some(point) = session.points().iter().find(|it| Some(it.id) == requested.point) else {
            return answer;
        };
        answer["verified"] = point.enabled.into();
        if !point.enabled {
            answer["message"] =
                format!("disabled at the debug console; `enable {}` undoes that", point.id).into();
        }
        if let PointKind::Break(spots) = &point.kind {
            answer["instructionReference"] = format!("{:#x}", spots[0].address).into();
            session.site_of(spots[0]).inspect(|it| self.locate(&mut answer, "source", it));
        }
        answer
    }

    fn add_point(
        &mut self,
        Requested { command, path, arguments, .. }: &Requested,
    ) -> Result<usize> {
        if self.settings.no_debug {
            refuse!("the program was launched without debugging");
        }
        let mut filter = filter(arguments)?;
        let location = match &**command {
            "setDataBreakpoints" => return self.add_data_point(arguments, filter),
            "setInstructionBreakpoints" => {
                CodeLocation::Address(referenced(arguments, "instructionReference")?.to_string())
            }
            // The name may be all that `break` takes, such as `.Lrow worker 3`.
            "setFunctionBreakpoints" => {
                match Command::parse(&format!("break {}", text(arguments, "name")?))? {
                    Command::Break(location, own, _) => {
                        (filter.context, filter.condition) =
                            (own.context, filter.condition.or(own.condition));
                        location
                    }
                    _ => unreachable!("it starts with `break`"),
                }
            }
            _ => {
                let line = arguments["line"].as_u64().and_then(|line| u32::try_from(line).ok());
                let line = line.ok_or_else(|| Error::new("a breakpoint needs a `line`"))?;
                CodeLocation::Line(path.clone(), line.saturating_add(self.zero_based.0.into()))
            }
        };
        let message = arguments["logMessage"].as_str().filter(|it| !it.is_empty());
        let message = message.map(Message::interpolated).transpose()?;
        self.session()?.add_code_point(&location, filter, message)
    }

    fn add_data_point(&mut self, arguments: &Json, filter: HitFilter) -> Result<usize> {
        let id = text(arguments, "dataId")?;
        let (thread, expression) =
            id.split_once(' ').ok_or_else(|| Error::new("unknown `dataId`"))?;
        let context = thread.parse().ok().map(context_of).transpose()?;
        let trigger = match arguments["accessType"].as_str() {
            Some("read") => Trigger::Read,
            Some("readWrite") => Trigger::Access,
            _ => Trigger::Write,
        };
        self.session()?.add_watchpoint(expression, trigger, HitFilter { context, ..filter })
    }

    /// A `dataId` is a thread, or `all`, and then an expression.
    pub(super) fn data_breakpoint_info(&mut self, arguments: &Json) -> Result<Json> {
        let name = text(arguments, "name")?;
        let mut expression = self.named(arguments, name)?;
        let session = self.session()?;
        if arguments["asAddress"] == true {
            expression = format!("{{u8}}({name})@{}", arguments["bytes"].as_u64().unwrap_or(1));
        }
        let (id, accesses) = match session.operand(&expression).and_then(|it| it.place()) {
            Err(error) => return Ok(json!({"dataId": null, "description": error.to_string()})),
            Ok(place) if place.address().is_some() => {
                (format!("all {expression}"), &["write", "read", "readWrite"][..])
            }
            Ok(_) => (format!("{} {expression}", thread_id(session.context())), &["write"][..]),
        };
        Ok(
            json!({"dataId": id, "description": expression, "accessTypes": accesses, "canPersist": true}),
        )
    }
}

fn filter(arguments: &Json) -> Result<HitFilter> {
    let given = |key: &str| arguments[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    let ignore = match given("hitCondition")
        .map(|text| (text, text.trim_start_matches(">=").trim().parse::<u64>()))
    {
        Some((_, Ok(hit))) => hit.saturating_sub(1),
        Some((text, Err(_))) => {
            refuse!("{} is not the number of the first hit to stop at", quote(text))
        }
        None => 0,
    };
    Ok(HitFilter {
        condition: given("condition").map(String::from),
        ignore,
        ..HitFilter::default()
    })
}
