//! gdb's commands, from a line of text to an answer in text.

mod agenda;
mod command;
mod disk;
mod help;
mod info;
mod listing;
mod points;
mod reply;
mod stops;

use std::{collections::VecDeque, path::PathBuf};

use anstyle::{AnsiColor, Style};
use ipusim_isa::Register;
use ipusim_run::Loaded;
use ipusim_tile::{Context, Turn};

pub(crate) use self::command::Command;
use self::{agenda::Queued, listing::Page};
pub use self::{command::parse_hit_filter, reply::Reply};
use crate::{
    Motion, Pause, PlannedMotion, PrintFormat, Session, TypedPlace, Writer,
    error::{Result, refuse},
    expression::LazyValue,
    place::{Bank, describe_type},
    reading::RegisterFile,
    view::{describe_change, fields},
};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const CHANGED: Style = AnsiColor::Yellow.on_default();

/// By [`Context::index`].
type RegisterFiles = [RegisterFile; Context::COUNT];

type Opener = Box<dyn Fn() -> Result<Loaded, ipusim_run::Error> + Send + Sync>;

/// A session, and what a command line remembers about it.
pub struct Console {
    pub session: Session,
    /// Whether a stop shows the source and the changed registers, which panes would repeat.
    pub(crate) verbose: bool,
    /// The registers before the last motion.
    before: RegisterFiles,
    /// Whether it was measured in issue groups.
    by_group: bool,
    /// The breakpoint or watchpoint that ended the last motion.
    last_hit: Option<usize>,
    repetition: Command,
    /// A deleted one leaves a gap, so that the others keep their numbers.
    displays: Vec<Option<(PrintFormat, String)>>,
    listed: Option<Page>,
    /// What `x` last showed.
    pub(crate) examined: Option<(PrintFormat, TypedPlace)>,
    /// Commands from `source` and from points, the next first.
    queue: VecDeque<Queued>,
    /// The points that `commands` is reading a list for, and its lines so far.
    recording: Option<(Vec<usize>, Vec<String>)>,
    /// What `reload` calls. Without it, only the sources are read again.
    opener: Option<Opener>,
    /// Where the files that commands name are.
    pub(crate) folder: PathBuf,
    /// The scripts that have been read, which `dump` must not replace.
    pub scripts: Vec<PathBuf>,
    /// How often `set`, and `reload`, have changed the run.
    pub(crate) edits: usize,
    pub(crate) reloads: usize,
}

impl Console {
    pub fn new(session: Session) -> Self {
        Self {
            verbose: true,
            before: files(&session),
            by_group: false,
            last_hit: None,
            repetition: Command::Nothing,
            displays: Vec::new(),
            listed: None,
            examined: None,
            queue: VecDeque::new(),
            recording: None,
            opener: None,
            folder: PathBuf::new(),
            scripts: Vec::new(),
            edits: 0,
            reloads: 0,
            session,
        }
    }

    /// Makes `reload` take whatever this gives.
    pub fn reloading(
        self,
        opener: impl Fn() -> Result<Loaded, ipusim_run::Error> + Send + Sync + 'static,
    ) -> Self {
        Self { opener: Some(Box::new(opener)), ..self }
    }

    /// Does a command, or else plans the motion that it asks for. `depth` counts the scripts that
    /// led to it.
    fn dispatch(&mut self, command: Command, depth: usize, pause: Pause) -> Result<Outcome> {
        let session = &mut self.session;
        let quietly = |()| Vec::new();
        let lines = match command {
            Command::Move(motion) => return self.set_off(motion).map(Outcome::from),
            Command::ContinuePast(hits) => {
                let Some(id) = self.last_hit else { refuse!("the run is not at a breakpoint") };
                session.point_mut(id)?.filter.ignore = hits;
                return self.set_off(Motion::Continue).map(Outcome::from);
            }
            Command::Quit => return Ok(Outcome::Said(Reply { quit: true, ..Reply::default() })),
            Command::Printf(message) => {
                let scope = session.scope_of(session.context());
                let turn =
                    Turn { context: scope.context, cycle: session.tile().cycle(), pc: scope.pc };
                let text = message.render(&message.bind(scope)?, session, turn)?;
                return Ok(Outcome::Said(Reply::of_text(&text)));
            }
            Command::Break(location, filter, message) => {
                session.add_code_point(&location, filter, message).map(|_| self.newest_point())
            }
            Command::Commands(ids) => self.start_recording(ids).map(quietly),
            Command::Compare(Some(buffer), Some(file)) => {
                session.compare_file(&buffer, &self.folder.join(file)).map(|it| vec![it])
            }
            Command::Compare(buffer, _) => session.compare_expected(buffer.as_deref()),
            Command::Dump(buffer, file) => self.dump(&buffer, &file),
            Command::Source(file) => self.source_script(&file, depth).map(quietly),
            Command::Reload => self.reload(),
            Command::Tile(id) => self.select_tile(id),
            Command::Watch(text, trigger, filter) => {
                session.add_watchpoint(&text, trigger, filter).map(|_| self.newest_point())
            }
            Command::Delete(ids) => self.for_points(ids, Session::delete_point),
            Command::Clear(location) => self.clear(&location),
            Command::Enable(ids, enabled) => self.for_points(ids, |session, id| {
                session.point_mut(id).map(|it| it.enabled = enabled)
            }),
            Command::Condition(id, condition) => session.set_condition(id, condition).map(quietly),
            Command::Ignore(id, count) => {
                session.point_mut(id).map(|it| it.filter.ignore = count).map(quietly)
            }
            Command::Select(context) => {
                session.select(context);
                Ok(self.selection())
            }
            Command::Backtrace => Ok(self.backtrace()),
            Command::Frame(number) => self.select_frame(|now| Some(number.unwrap_or(now))),
            Command::Up(count) => self.select_frame(|now| now.checked_add(count)),
            Command::Down(count) => self.select_frame(|now| now.checked_sub(count)),
            Command::Print(format, text) => Ok(vec![self.print(format, &text)?]),
            Command::Examine(format, address) => self.examine(format, address.as_deref()),
            Command::Display(format, text) => self.display(format, text),
            Command::Undisplay(numbers) => self.undisplay(&numbers).map(quietly),
            Command::Set(target, value) => {
                let warning = session.bits_warning(&target, &value);
                session.assign(&target, &value)?;
                self.edits += 1;
                Ok(Vec::from_iter(warning))
            }
            Command::Who(target) => self.who(&target, pause),
            Command::Info(topic, rest) => self.info(topic, &rest),
            Command::List(text) => self.list(&text),
            Command::Disassemble(text) => self.disassemble(&text),
            Command::Help(name) => help::help(&name),
            Command::Nothing => Ok(Vec::new()),
        };
        lines.map(|lines| Outcome::Said(lines.into()))
    }

    /// Whether the last motion changed a register.
    pub(crate) fn has_changed(&self, context: Context, register: Register) -> bool {
        self.before[context.index()].bits[register.index()]
            != self.session.tile().register(context, register)
    }

    /// Whatever else it says comes before the `=`.
    fn print(&self, format: PrintFormat, text: &str) -> Result<String> {
        let value = self.session.evaluate(text)?;
        let about = match &value.place {
            Some(TypedPlace { bank: Bank::Csr(csr), .. }) if format.dtype.is_none() => {
                let whole = value.data.bits().next().filter(|_| value.data.bytes().len() == 4);
                whole.map_or(String::new(), |bits| fields(csr, bits as u32))
            }
            Some(place)
                if place
                    .register_set()
                    .iter()
                    .any(|it| self.session.is_undefined(place.context, it)) =>
            {
                "undefined".into()
            }
            Some(place) if place.address().is_some() && !place.shape.is_empty() => {
                describe_type(place.dtype, &place.shape).to_string()
            }
            None if !value.data.shape().is_empty() => {
                describe_type(value.data.dtype(), value.data.shape()).to_string()
            }
            _ if format != PrintFormat::default() => String::new(),
            place => {
                let lanes = place.as_ref().and_then(|it| self.session.as_lanes(it));
                let dtype = lanes.map_or(String::new(), |it| format!("{} ", it.dtype));
                dtype + &self.session.interpret(&value).unwrap_or_default()
            }
        };
        let about = if about.is_empty() { about } else { format!(" {DIM}({about}){DIM:#}") };
        Ok(format!("{text}{about} = {}", format.show(&value)?))
    }

    fn display(&mut self, format: PrintFormat, text: String) -> Result<Vec<String>> {
        let line = format!("{}: {}", self.displays.len() + 1, self.print(format, &text)?);
        self.displays.push(Some((format, text)));
        Ok(vec![line])
    }

    fn undisplay(&mut self, numbers: &[usize]) -> Result<()> {
        let exists =
            |number: usize| self.displays.get(number.wrapping_sub(1)).is_some_and(Option::is_some);
        if let Some(number) = numbers.iter().find(|&&number| !exists(number)) {
            refuse!("there is no display {number}");
        }
        for (number, display) in (1..).zip(&mut self.displays) {
            display.take_if(|_| numbers.is_empty() || numbers.contains(&number));
        }
        Ok(())
    }

    fn who(&mut self, target: &str, pause: Pause) -> Result<Vec<String>> {
        let target = match self.session.operand(target)? {
            LazyValue::Number(address) => format!("*{:#x}", address.word()?),
            _ => target.into(),
        };
        Ok(match self.session.last_write(&target, pause)? {
            Writer::Nobody => vec![format!("Nobody has written {target} since the entry.")],
            Writer::Step(step) => {
                vec![format!("{target} was set at the entry of step {}.", step + 1)]
            }
            Writer::User(cycle) => vec![format!("You set {target}, at cycle {cycle}.")],
            Writer::Tile(arrival) => {
                vec![format!("{target} {}.", self.session.loaded().describe_arrival(&arrival))]
            }
            Writer::Instruction(write) => {
                let (who, what) = (
                    self.session.describe_turn(write.turn),
                    describe_change(&write.old, &write.new),
                );
                let mut lines = vec![format!("{target} was last written by {who}: {what}")];
                lines.extend(self.statement(write.turn.pc));
                lines
            }
        })
    }
}

/// What came of a command.
pub(crate) enum Outcome {
    Said(Reply),
    Planned(Box<PlannedMotion>),
}

impl From<PlannedMotion> for Outcome {
    fn from(plan: PlannedMotion) -> Self {
        Self::Planned(Box::new(plan))
    }
}

fn files(session: &Session) -> RegisterFiles {
    let mut files = RegisterFiles::default();
    Context::ALL.into_iter().for_each(|it| files[it.index()] = session.register_file(it));
    files
}
