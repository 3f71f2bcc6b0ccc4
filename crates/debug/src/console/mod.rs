//! gdb's commands, from a line of text to an answer in text.

mod command;
mod help;
mod info;
mod listing;
mod points;
mod stops;

use anstyle::{AnsiColor, Style};
use ipusim_isa::Register;
use ipusim_tile::{Context, Tile};

pub(crate) use self::command::Command;
use self::listing::Page;
use crate::{
    Motion, Pause, PrintFormat, Session, TypedPlace, Writer,
    error::{Result, refuse},
    expression::LazyValue,
    place::{Bank, describe_type},
    text::without_colour,
    view::{describe_change, fields},
};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const CHANGED: Style = AnsiColor::Yellow.on_default();

/// What a command had to say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// They have ANSI colours.
    pub lines: Vec<String>,
    /// Whether the user asked to leave.
    pub quit: bool,
}

impl Reply {
    /// Without colours or a last newline.
    pub fn plain(&self) -> String {
        without_colour(&self.lines.join("\n"))
    }
}

/// Each context's registers, by [`Context::index`] and [`Register::index`].
type RegisterFiles = [[u32; 32]; Context::COUNT];

/// A session, and what a command line remembers about it.
pub struct Console {
    pub session: Session,
    /// Whether a stop shows the source and the changed registers, which panes would repeat.
    pub(crate) verbose: bool,
    /// The registers before the last motion.
    before: RegisterFiles,
    /// The breakpoint or watchpoint that ended the last motion.
    last_hit: Option<usize>,
    repetition: Command,
    /// A deleted one leaves a gap, so that the others keep their numbers.
    displays: Vec<Option<(PrintFormat, String)>>,
    listed: Option<Page>,
    /// What `x` last showed.
    pub(crate) examined: Option<(PrintFormat, TypedPlace)>,
}

impl Console {
    pub fn new(session: Session) -> Self {
        Self {
            verbose: true,
            before: files(session.tile()),
            last_hit: None,
            repetition: Command::Nothing,
            displays: Vec::new(),
            listed: None,
            examined: None,
            session,
        }
    }

    /// Runs one command. A blank line and a `#` comment do nothing.
    pub fn execute(&mut self, line: &str, pause: Pause) -> Result<Reply> {
        self.repetition = Command::Nothing;
        let reply = Command::parse(line).and_then(|command| self.run(command, pause));
        reply.map_err(|error| command::blame_lookalike(line, error))
    }

    /// As [`execute`](Self::execute), but a blank line repeats a step or goes on with a listing.
    pub fn execute_typed(&mut self, line: &str, pause: Pause) -> Result<Reply> {
        if line.trim().is_empty() {
            self.run(self.repetition.clone(), pause)
        } else {
            self.execute(line, pause)
        }
    }

    pub(crate) fn run(&mut self, command: Command, pause: Pause) -> Result<Reply> {
        let (quit, repetition) = (command == Command::Quit, command.repetition());
        let lines = self.dispatch(command, pause)?;
        self.repetition = repetition;
        Ok(Reply { lines, quit })
    }

    fn dispatch(&mut self, command: Command, pause: Pause) -> Result<Vec<String>> {
        let session = &mut self.session;
        let quietly = |()| Vec::new();
        match command {
            Command::Move(motion) => self.move_by(motion, pause),
            Command::ContinuePast(hits) => {
                let Some(id) = self.last_hit else { refuse!("the run is not at a breakpoint") };
                session.point_mut(id)?.filter.ignore = hits;
                self.move_by(Motion::Continue, pause)
            }
            Command::Break(location, filter) => {
                session.add_breakpoint(&location, filter).map(|_| self.newest_point())
            }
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
                session.assign(&target, &value).map(|()| Vec::from_iter(warning))
            }
            Command::Who(target) => self.who(&target, pause),
            Command::Info(topic, rest) => self.info(topic, &rest),
            Command::List(text) => self.list(&text),
            Command::Disassemble(text) => self.disassemble(&text),
            Command::Help(name) => help::help(&name),
            Command::Quit | Command::Nothing => Ok(Vec::new()),
        }
    }

    /// Whether the last motion changed a register.
    pub(crate) fn has_changed(&self, context: Context, register: Register) -> bool {
        self.before[context.index()][register.index()]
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
            _ => String::new(),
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
            LazyValue::Place(_) => target.into(),
        };
        Ok(match self.session.last_write(&target, pause)? {
            Writer::Nobody => vec![format!("Nobody has written {target} since the entry.")],
            Writer::User(cycle) => vec![format!("You set {target}, at cycle {cycle}.")],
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

fn files(tile: &Tile) -> RegisterFiles {
    let mut files = RegisterFiles::default();
    for context in Context::ALL {
        files[context.index()] =
            std::array::from_fn(|index| tile.register(context, Register::from_index(index)));
    }
    files
}
