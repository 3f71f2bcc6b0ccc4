//! Puts the fabric's mistakes into words.

use std::collections::HashMap;

use ipusim_check::FindingKind as Kind;
use ipusim_chip::{Arrival, End, Listener, Mistake, Moment, Word, geometry};
use ipusim_program::Diagnostic;
use ipusim_tile::{Context, SendControl, Stop};

use crate::{
    Finding, Loaded, Location,
    report::finding::{Mention, finding},
};

/// A finding whose places may lie in the programs of several tiles.
struct Draft {
    kind: Kind,
    diagnostic: Diagnostic,
    /// The first is the finding's own.
    places: Vec<(Moment, Context, String)>,
}

impl Draft {
    fn new(kind: Kind, message: String) -> Self {
        Self { kind, diagnostic: Diagnostic::error(message), places: Vec::new() }
    }

    /// Labels an instruction with what its tile does there, and when.
    fn at(mut self, moment: Moment, what: impl AsRef<str>) -> Self {
        let label = format!("tile {} {} at cycle {}", moment.tile, what.as_ref(), moment.cycle);
        self.places.push((moment, Context::SUPERVISOR, label));
        self
    }

    fn arrival(self, Arrival { word, stored, .. }: &Arrival) -> Self {
        self.at(*stored, "stores it").at(word.sent, "sends it")
    }

    fn note(mut self, note: impl Into<String>) -> Self {
        self.diagnostic.notes.push(note.into());
        self
    }

    fn help(mut self, help: impl Into<String>) -> Self {
        self.diagnostic.help.push(help.into());
        self
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn lateness(Listener { late_by, .. }: &Listener) -> String {
    let side = if *late_by < 0 { "early" } else { "late" };
    format!("{} {side}", counted(late_by.unsigned_abs(), "cycle"))
}

pub(super) struct Narrator<'a> {
    tiles: HashMap<u16, (usize, &'a Loaded)>,
}

impl<'a> Narrator<'a> {
    pub fn new(tiles: &[(u16, &'a Loaded)]) -> Self {
        Self {
            tiles: (0..).zip(tiles).map(|(index, &(id, loaded))| (id, (index, loaded))).collect(),
        }
    }

    pub fn index(&self, id: u16) -> usize {
        self.tiles[&id].0
    }

    fn loaded(&self, id: u16) -> &Loaded {
        self.tiles[&id].1
    }

    fn address(&self, id: u16, address: u32) -> String {
        match self
            .loaded(id)
            .describe_address(address)
            .filter(|_| ipusim_isa::memory::contains(address))
        {
            Some(name) => format!("{address:#x} ({name})"),
            None => format!("{address:#x}"),
        }
    }

    pub fn finding(&self, mistake: &Mistake, ends: &[End]) -> Finding {
        let Draft { kind, mut diagnostic, places } = self.draft(mistake, ends);
        let mut related = Vec::new();
        let mention = |(moment, context, label): (Moment, Context, String)| {
            let loaded = self.loaded(moment.tile);
            // What the case has set has no instruction, so the entry stands for it.
            let mention = match (moment.pc, loaded.calls.first()) {
                (0, call) => {
                    let label = format!("{label}, as it was set up before this entry");
                    Mention { context, pc: call.map_or(0, |it| it.entry), label }
                }
                (pc, _) => Mention { context, pc, label },
            };
            (moment.tile, loaded.linked(), mention)
        };
        let mut mentions = places.into_iter().map(mention);
        let (_, own, at) = mentions.next().expect("every mistake has a place");
        for (id, program, Mention { context, pc, label }) in mentions {
            diagnostic = match program.site_at(pc) {
                Some(site) => diagnostic.related(site.clone(), &label),
                None => diagnostic.note(format!("at {pc:#x}: {label}")),
            };
            related.push(Location { tile: Some(id.into()), ..Location::of(program, context, pc) });
        }
        Finding { related, ..finding(own, kind, diagnostic, &at, &[]) }
    }

    /// Shows the send, if a sanitizer's finding is about a value that came from another tile.
    pub fn locate_sender(&self, finding: &mut Finding) {
        for place in finding.related.iter_mut().filter(|it| it.file.is_none()) {
            let Some((id, (_, loaded))) =
                place.tile.and_then(|id| self.tiles.get_key_value(&(id as u16)))
            else {
                continue;
            };
            let Some(site) = loaded.linked().site_at(place.pc) else { continue };
            *place = Location {
                tile: place.tile,
                ..Location::of(loaded.linked(), Context::SUPERVISOR, place.pc)
            };
            finding.diagnostic =
                finding.diagnostic.clone().related(site.clone(), format!("tile {id} sent it here"));
        }
    }

    fn draft(&self, mistake: &Mistake, ends: &[End]) -> Draft {
        let route = |Arrival { word, stored, .. }: &Arrival| {
            format!(
                "a word from tile {} reaches tile {} at cycle {}",
                word.sent.tile, stored.tile, stored.cycle
            )
        };
        let target = |it: &Arrival| self.address(it.stored.tile, it.address);
        let source = |it: &Word| self.address(it.sent.tile, it.address);
        match mistake {
            Mistake::Lost { first, words, listener } => lost(*first, *words, listener.as_ref()),
            Mistake::Missed { first, words, listener } => {
                let message = format!(
                    "tile {} misses {} of a multicast from tile {}, which comes {} for its mux",
                    listener.mux.tile,
                    counted(*words, "word"),
                    first.tile,
                    lateness(listener)
                );
                let mut draft = Draft::new(Kind::MissedWord, message)
                    .at(listener.mux, mux_label(listener))
                    .at(*first, "sends the first of them")
                    .help("if it is meant to take only a part, `allow` this");
                draft.diagnostic.severity = ipusim_program::Severity::Warning;
                draft
            }
            Mistake::SentToItself { first, mux } => {
                let message = format!("tile {} sends 32-bit words to itself alone", first.tile);
                Draft::new(Kind::UnknownExchange, message)
                    .at(*first, "sends")
                    .at(*mux, "sets the mux")
                    .note("that failed on a C600, for a reason that is unknown")
                    .help("copy them with loads and stores")
            }
            Mistake::MuxLeftOpen { mux, source, last_send } => {
                let message =
                    format!("tile {} leaves a mux on tile {source} after its row", mux.tile);
                let draft = Draft::new(Kind::MuxLeftOpen, message)
                    .at(*mux, "sets it")
                    .note(format!("it will store whatever tile {source} sends in a later phase"))
                    .help("end the row with the mux on 0x640");
                last_send.iter().fold(draft, |draft, &send| draft.at(send, "sends its last word"))
            }
            Mistake::Format { word, stored, format, is_half } => {
                let (from, to, cycle) = (word.sent.tile, stored.tile, stored.cycle);
                let (message, help) = if *is_half {
                    let other = geometry::partner(to);
                    (
                        format!(
                            "a word from tile {from} reaches tile {to} at cycle {cycle} as half of a 64-bit item, but tile {other} has no other half"
                        ),
                        "turn the format on only once 32-bit words have ended, and set both muxes of the pair",
                    )
                } else {
                    let since = counted(cycle - format.cycle, "cycle");
                    (
                        format!(
                            "a 32-bit word from tile {from} reaches tile {to} at cycle {cycle}, {since} after its format became 64-bit"
                        ),
                        "change the format after the last 32-bit word, and two cycles before the first 64-bit item",
                    )
                };
                Draft::new(Kind::FormatMismatch, message)
                    .at(*format, "sets the format")
                    .at(word.sent, "sends the word")
                    .note("a C600 reports this as `TEXCH_RERR_MODI`; here the word is dropped")
                    .help(help)
            }
            Mistake::BusClash { bus, sends: [one, other] } => {
                let message = format!(
                    "tiles {} and {} both drive the bus of tile {bus} at cycle {}",
                    other.tile, one.tile, other.cycle
                );
                Draft::new(Kind::ExchangeClash, message)
                    .at(*other, "sends")
                    .at(*one, "sends")
                    .note("a 64-bit send borrows the bus of the tile's partner")
            }
            Mistake::SendClash { arrival, send } => {
                let message =
                    format!("{}, in the memory element that it is sending from", route(arrival));
                Draft::new(Kind::ExchangeClash, message)
                    .arrival(arrival)
                    .at(send.sent, format!("sends from {}", source(send)))
                    .note(format!("it goes to {}", target(arrival)))
                    .help("keep the two buffers `apart`, or send and receive at different times")
            }
            Mistake::FetchClash { arrival, fetch } => {
                let message = format!(
                    "{}, in the memory element that its row is fetched from",
                    route(arrival)
                );
                Draft::new(Kind::ExchangeClash, message)
                    .arrival(arrival)
                    .note(format!("it goes to {}, and the row is at {fetch:#x}", target(arrival)))
                    .help("give code a memory element of its own")
            }
            Mistake::SendsFromCode { word } => {
                let message = format!(
                    "tile {} sends from the memory element that its row is fetched from",
                    word.sent.tile
                );
                Draft::new(Kind::ExchangeClash, message)
                    .at(word.sent, format!("sends from {}", source(word)))
                    .help("give code a memory element of its own")
            }
            Mistake::Address { arrival, bytes } => {
                let problem = match ipusim_isa::memory::contains(arrival.address) {
                    true => format!("is not a multiple of {bytes}"),
                    false => "is outside tile memory".into(),
                };
                let message =
                    format!("{}, for {}, which {problem}", route(arrival), target(arrival));
                Draft::new(Kind::ExchangeAddress, message)
                    .arrival(arrival)
                    .help("words go to `$INCOMING_BASE` plus `$INCOMING_DELTA`")
            }
            Mistake::Stray { arrival } => {
                let message =
                    format!("{}, and lands outside all that may be written", route(arrival));
                Draft::new(Kind::ExchangeAddress, message)
                    .arrival(arrival)
                    .note(format!("it goes to {}", target(arrival)))
            }
            Mistake::Workers { arrival, worker, pc } => {
                let message = format!("{}, while worker {worker} is running", route(arrival));
                let mut draft = Draft::new(Kind::WorkersInExchange, message).arrival(arrival).help(
                    "wait for the workers before the barrier, with `sync TEXCH_SYNCZONE_LOCAL`",
                );
                let (moment, label) =
                    (Moment { pc: *pc, ..arrival.stored }, format!("worker {worker} is here"));
                draft.places.push((moment, Context::worker(*worker), label));
                draft
            }
            Mistake::AfterRow { arrival, row_end } => {
                let short = counted(arrival.stored.cycle + 1 - row_end.cycle, "cycle");
                let message = format!("{}, {short} too late for its row", route(arrival));
                Draft::new(Kind::LateWord, message)
                    .arrival(arrival)
                    .at(*row_end, "ends its row")
                    .note("nothing waits for a word, so the code that follows may read what was there before")
                    .help("end the row with a longer `delay`")
            }
            Mistake::Barrier { number, waiter, waiting, absentee, absent } => {
                let (missing, waits) = (absentee.tile, waiter.tile);
                let message = format!(
                    "tile {missing} never reaches barrier {number}, which tile {waits} waits for"
                );
                let how = match ends[self.index(missing)] {
                    End::Stopped(Stop::Finished) => "returns",
                    End::Stopped(Stop::CycleLimit) => "is still running",
                    _ => "stops",
                };
                let [waiting, absent] = [waiting, absent].map(|it| counted(*it as u64, "tile"));
                Draft::new(Kind::MissedBarrier, message)
                    .at(*waiter, "starts to wait")
                    .at(*absentee, format!("comes to no barrier after this, and {how}"))
                    .note(format!("a card would hang, with {waiting} waiting for {absent}"))
                    .help("a tile that has no part in a phase needs a `sync 3` or a `sans` all the same")
            }
        }
    }
}

fn mux_label(listener: &Listener) -> &'static str {
    if listener.late_by > 0 { "turns the mux away" } else { "turns the mux to the sender" }
}

fn lost(first: Moment, words: u64, listener: Option<&Listener>) -> Draft {
    let (from, cycle) = (first.tile, first.cycle);
    let what = format!(
        "nobody receives {} that tile {from} sends from cycle {cycle}",
        counted(words, "word")
    );
    let Some(listener) = listener else {
        return Draft::new(Kind::LostWord, what)
            .at(first, "sends the first")
            .note(format!("no mux names tile {from} in this phase"))
            .help("a mux takes the sender's physical id, not its number in Poplar");
    };
    let to = listener.mux.tile;
    let draft = |why: String| {
        Draft::new(Kind::LostWord, format!("{what}: {why}"))
            .at(first, "sends the first")
            .at(listener.mux, mux_label(listener))
    };
    if listener.late_by == 0 {
        let bit = geometry::direction(from, to);
        let way = if bit == SendControl::EAST { "east" } else { "west" };
        return draft(format!("tile {to} listens in time, but lies to the {way}"))
            .help(format!("set bit {} of the send's last operand", bit / 2));
    }
    let named = listener.named.map_or("no tile".into(), |id| format!("tile {id}"));
    draft(format!("that is {} for tile {to}", lateness(listener))).note(format!(
        "the first passes tile {to}'s mux at cycle {}, when that names {named}",
        listener.passed
    ))
}
