//! The debugging core: a run, a selected context and frame, and the state as expressions see it.

mod culprit;
mod goal;
mod motion;
mod writer;

use std::{collections::HashSet, sync::Arc};

use ipusim_isa::Register;
use ipusim_program::Program;
use ipusim_run::{Array, DType, Finding, Loaded, Options, Report, RunState};
use ipusim_tile::{Context, ContextState, Direction, Tile, Turn};

use crate::{
    Evaluated, Frame, TypedPlace,
    error::{Error, Result, refuse},
    expression::{LazyValue, Scalar, Scope},
    frame::{INNERMOST, frames, opening_level},
    history::{History, Moment},
    place::{Bank, describe_type},
    point::Points,
};

pub use self::{
    goal::StepSize,
    motion::{Motion, PlannedMotion},
    writer::{LastWrite, Writer},
};

/// Asked every few milliseconds during a long operation. Answering `true` interrupts it.
pub type Pause<'a> = &'a mut dyn FnMut() -> bool;

/// Why a motion ended. The context that caused it is now selected.
#[derive(Clone, Debug)]
pub enum StopReason {
    /// The motion did what it was asked.
    Arrived,
    /// The selected worker exited, or the supervisor returned, while others go on.
    Exited,
    /// `problem` is why its condition could not be evaluated.
    Breakpoint {
        id: usize,
        problem: Option<Error>,
    },
    /// The run is just after `turn`, or just before it if it was going backwards.
    Watchpoint {
        id: usize,
        text: String,
        turn: Turn,
        direction: Direction,
        old: Array,
        new: Array,
    },
    /// The state is from before the instruction. Going on raises it again, unless that changes.
    /// Here and at the cycle limit, any causes that the sanitizers see are listed first.
    Exception(Vec<Finding>),
    /// The state is from before the instruction. Going on passes it.
    Findings(Vec<Finding>),
    /// Going on allows as many cycles again.
    CycleLimit(Vec<Finding>),
    Finished(Box<Report>),
    /// Before the last store to a wrong element, or where it was compared if nothing stored it.
    /// The text says which.
    Culprit(String),
    /// There is nothing before this.
    Start,
    Paused,
}

/// One run of one tile. It starts stopped at the entry.
pub struct Session {
    loaded: Arc<Loaded>,
    options: Options,
    cycle_limit: u64,
    history: History,
    pub(crate) points: Points,
    context: Context,
    /// An index into the selected context's frames.
    frame: usize,
    /// The macro level that the last motion arrived at, and in which context.
    level: Option<(Context, usize)>,
    /// The cycle at which breakpoints were last looked for, so that going on does not stop at once.
    checked: Option<u64>,
    /// Likewise for the sanitizers' findings.
    reported: Option<u64>,
    /// Likewise for the points that print.
    printed_at: Option<u64>,
    printed: String,
    /// The command lists of the points that ended the last motion.
    pub(crate) due_commands: Vec<Vec<String>>,
}

impl Session {
    /// Of the options, `check` and `max_cycles` apply.
    pub fn new(
        loaded: Loaded,
        tile_id: usize,
        options: &Options,
    ) -> Result<Self, ipusim_run::Error> {
        let (loaded, tile_id) =
            if loaded.is_chip() { loaded.select(tile_id, options)? } else { (loaded, tile_id) };
        let (run, loaded) = (RunState::new(&loaded, tile_id, options.check)?, Arc::new(loaded));
        Ok(Self {
            options: options.clone(),
            cycle_limit: loaded.cycle_limit(options),
            history: History::new(loaded.clone(), Moment::new(run)),
            points: Points::default(),
            context: loaded.calls[0].contexts()[0],
            frame: 0,
            level: None,
            checked: None,
            reported: None,
            printed_at: None,
            printed: String::new(),
            due_commands: Vec::new(),
            loaded,
        })
    }

    /// Starts afresh on a new build, with the same points. Tells why any is dropped.
    pub(crate) fn reload(&mut self, loaded: Loaded) -> Result<Vec<String>> {
        self.start_on(loaded, self.tile_id())
    }

    /// The tile's number, or its id among `[[tiles]]`.
    pub fn tile_id(&self) -> usize {
        self.loaded.id_of(self.now().run.id)
    }

    /// As [`reload`](Self::reload), on any tile.
    pub(crate) fn start_on(&mut self, loaded: Loaded, tile_id: usize) -> Result<Vec<String>> {
        let fresh = Self::new(loaded, tile_id, &self.options)?;
        let earlier = std::mem::replace(self, fresh);
        Ok(self.adopt_points(&earlier.points))
    }

    /// What points have written since this was last called. While there is any, a motion pauses
    /// now and then.
    pub fn take_printed(&mut self) -> String {
        std::mem::take(&mut self.printed)
    }

    pub(crate) fn now(&self) -> &Moment {
        self.history.now()
    }

    pub fn loaded(&self) -> &Loaded {
        &self.loaded
    }

    pub fn tile(&self) -> &Tile {
        &self.history.now().run.tile
    }

    /// The memory that going back takes.
    pub fn history_bytes(&self) -> usize {
        self.history.bytes()
    }

    /// Whether the sanitizers are on and hold any bit of a register to be undefined.
    pub(crate) fn is_undefined(&self, context: Context, register: Register) -> bool {
        let sanitizer = self.history.now().run.sanitizer.as_ref();
        sanitizer.is_some_and(|it| it.undefined_bits(context, register) != 0)
    }

    pub fn context(&self) -> Context {
        self.context
    }

    /// Selects a context and its innermost frame.
    pub fn select(&mut self, context: Context) {
        (self.context, self.frame) = (context, 0);
    }

    /// Innermost first. There is always one.
    pub fn frames(&self, context: Context) -> Vec<Frame> {
        let (program, calls) = (self.program(), self.history.now().calls(context));
        let pc = self.shown_pc(context);
        let level = match self.level {
            Some((arrived, level)) if arrived == context => level,
            _ => opening_level(program, pc),
        };
        let callers = calls.iter().enumerate().rev();
        let callers = callers.flat_map(|(depth, call)| frames(program, call.pc, depth, INNERMOST));
        frames(program, pc, calls.len(), level).into_iter().chain(callers).collect()
    }

    /// The selected frame.
    pub fn frame(&self) -> Frame {
        self.frames(self.context).swap_remove(self.frame)
    }

    pub fn frame_number(&self) -> usize {
        self.frame
    }

    pub fn select_frame(&mut self, number: usize) -> Result<()> {
        let count = self.frames(self.context).len();
        if number >= count {
            refuse!("there is no frame {number}; the outermost is {}", count - 1);
        }
        self.frame = number;
        Ok(())
    }

    /// Evaluates an expression in the selected context and frame.
    pub fn evaluate(&self, text: &str) -> Result<Evaluated> {
        self.operand(text)?.value(self.tile())
    }

    /// Sets what `target` names to a number, which fills an array, or to a list such as `{1, 2}`.
    /// That discards the future.
    pub fn assign(&mut self, target: &str, value: &str) -> Result<()> {
        let place = self.operand(target)?.place()?;
        self.assign_to(place, value)
    }

    /// Replaces the bytes of what `target` names, which must be as many. That discards the future.
    pub fn write(&mut self, target: &str, bytes: &[u8]) -> Result<()> {
        let place = self.operand(target)?.place()?;
        self.edit(place, bytes.to_vec())
    }

    pub(crate) fn assign_to(&mut self, place: TypedPlace, value: &str) -> Result<()> {
        let count = place.size() / place.dtype.size();
        let list = value.trim().strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        // Aux registers take a list of lanes, as they are shown.
        if list.is_some_and(|it| it.split(',').count() != count)
            && let Some(lanes) = self.as_lanes(&place)
        {
            return self.assign_to(lanes, value);
        }
        let element = |text| {
            let number = self.operand(text)?.number(self.tile())?;
            let holds_floats = place.bank == Bank::Registers && place.dtype == DType::U32;
            let as_f32 = holds_floats && matches!(number, Scalar::Float(_));
            number.bits(if as_f32 { DType::F32 } else { place.dtype })
        };
        let bits = match list {
            Some(list) => list.split(',').map(element).collect::<Result<_>>()?,
            None => vec![element(value)?; count],
        };
        if bits.len() != count {
            let wanted = describe_type(place.dtype, &place.shape);
            refuse!("{} values do not fill {wanted}", bits.len());
        }
        let bytes = Array::from_bits(place.dtype, bits).bytes().to_vec();
        self.edit(place, bytes)
    }

    pub(crate) fn edit(&mut self, place: TypedPlace, bytes: Vec<u8>) -> Result<()> {
        if bytes.len() != place.size() {
            refuse!("{} bytes cannot replace {}", bytes.len(), place.size());
        }
        let pc = self.tile().pc(self.context);
        self.history.edit(place, bytes)?;
        if self.tile().pc(self.context) != pc {
            (self.frame, self.level) = (0, None);
        }
        Ok(())
    }

    pub(crate) fn program(&self) -> &Program {
        self.loaded.linked()
    }

    /// The buffers, the expectations that have other names, and the program's data symbols.
    pub(crate) fn named_data(&self) -> Vec<(String, TypedPlace)> {
        let (scope, mut seen) = (self.scope_of(self.context), HashSet::new());
        let names = scope.data_names().filter(|&name| seen.insert(name));
        names.filter_map(|name| Some((name.clone(), scope.data(name)?))).collect()
    }

    pub(crate) fn operand(&self, text: &str) -> Result<LazyValue> {
        self.scope_of(self.context).bind(text)?.evaluate(self.tile(), self.context)
    }

    pub(crate) fn address(&self, text: &str) -> Result<u32> {
        self.operand(text)?.address(self.tile())
    }

    pub(crate) fn scope_of(&self, context: Context) -> Scope<'_> {
        let Frame { pc, level, .. } = if context == self.context {
            self.frame()
        } else {
            self.frames(context).swap_remove(0)
        };
        Scope { loaded: &self.loaded, context, pc, level, step: self.now().step }
    }

    /// A context that waits or has ended is shown on the instruction that made it so.
    fn shown_pc(&self, context: Context) -> u32 {
        match self.tile().state(context) {
            ContextState::Running => self.tile().pc(context),
            _ => self.now().last_pc(context),
        }
    }
}
