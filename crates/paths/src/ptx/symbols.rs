//! The names that are in scope, and the room that their variables take.

use std::collections::HashMap;

use super::{
    instruction::{Register, ScalarOperand},
    memory::{self, Space},
};

/// The first registers of every thread.
pub(super) const SPECIAL: [&str; 14] = [
    "%tid.x",
    "%tid.y",
    "%tid.z",
    "%ntid.x",
    "%ntid.y",
    "%ntid.z",
    "%ctaid.x",
    "%ctaid.y",
    "%ctaid.z",
    "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
    "%laneid",
    "%warpid",
];

/// Takes the results that nobody wants.
pub(super) const SINK: Register = SPECIAL.len();

const MOST_REGISTERS: u64 = 1 << 15;
const DEEPEST: usize = 64;

#[derive(Default)]
struct Scope<'a> {
    names: HashMap<&'a str, ScalarOperand>,
    /// The first and the count of those declared as `%r<count>`.
    families: HashMap<&'a str, (Register, usize)>,
}

/// What one kernel needs for each block or thread.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub registers: usize,
    pub shared: usize,
    pub local: usize,
}

pub(super) struct Symbols<'a> {
    scopes: Vec<Scope<'a>>,
    pub room: Footprint,
    pub data: Vec<u8>,
}

impl<'a> Symbols<'a> {
    pub fn new() -> Self {
        let specials = SPECIAL.into_iter().zip((0..).map(ScalarOperand::Register));
        let others =
            [("_", ScalarOperand::Register(SINK)), ("WARP_SZ", ScalarOperand::Constant(32))];
        Self {
            scopes: vec![Scope { names: specials.chain(others).collect(), ..Scope::default() }],
            room: Footprint { registers: SINK + 1, shared: 0, local: 0 },
            data: Vec::new(),
        }
    }

    /// Fails if scopes are nested too deeply.
    pub fn enter(&mut self) -> Option<()> {
        (self.scopes.len() < DEEPEST).then(|| self.scopes.push(Scope::default()))
    }

    /// Returns whether that was the end of a kernel.
    pub fn leave(&mut self) -> bool {
        self.scopes.pop();
        self.scopes.len() == 1
    }

    pub fn define(&mut self, name: &'a str, value: ScalarOperand) {
        self.innermost().names.insert(name, value);
    }

    /// Declares one register, or a numbered family. Fails if there are too many.
    pub fn registers(&mut self, name: &'a str, family: Option<u64>) -> Option<()> {
        let (first, count) = (self.room.registers, family.unwrap_or(1));
        let end = count.checked_add(first as u64).filter(|&end| end <= MOST_REGISTERS)?;
        self.room.registers = end as usize;
        if family.is_some() {
            self.innermost().families.insert(name, (first, count as usize));
        } else {
            self.define(name, ScalarOperand::Register(first));
        }
        Some(())
    }

    /// Declares a variable, whose name then stands for its address. Fails if there is no room.
    pub fn variable(&mut self, name: &'a str, space: Space, size: u64, start: &[u8]) -> Option<()> {
        // No access needs more alignment than this.
        let place = |used: &mut usize, limit: usize| {
            let offset = used.next_multiple_of(16);
            *used = offset.checked_add(size.try_into().ok()?).filter(|&end| end <= limit)?;
            Some(offset)
        };
        let address = match space {
            Space::Shared => place(&mut self.room.shared, 48 << 10)? as u64,
            Space::Local => place(&mut self.room.local, 64 << 10)? as u64,
            Space::Global | Space::Parameter => {
                let mut end = self.data.len();
                let offset = place(&mut end, 16 << 20)?;
                self.data.resize(end, 0);
                self.data[offset..].get_mut(..start.len())?.copy_from_slice(start);
                memory::MODULE_DATA + offset as u64
            }
        };
        self.define(name, ScalarOperand::Constant(address));
        Some(())
    }

    pub fn look_up(&self, name: &str) -> Option<ScalarOperand> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        self.scopes.iter().rev().find_map(|scope| {
            scope.names.get(name).copied().or_else(|| {
                let (first, count) = *scope.families.get(stem)?;
                let index =
                    name[stem.len()..].parse().ok().filter(|&index: &usize| index < count)?;
                Some(ScalarOperand::Register(first + index))
            })
        })
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the module's scope stays")
    }
}
