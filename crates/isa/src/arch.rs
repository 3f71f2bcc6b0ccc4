//! Architectures, and the two ways that instructions are divided: by context and by pipeline.

use std::{fmt, str::FromStr};

/// Worker contexts in a tile, which is also the number of issue slots.
pub const WORKERS: usize = 6;

/// A generation of the tile. A later one only adds to an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arch {
    /// GC200 and Bow.
    Ipu2,
    /// C600, which adds 8-bit floats.
    #[default]
    Ipu21,
}

impl Arch {
    pub const ALL: [Self; 2] = [Self::Ipu2, Self::Ipu21];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Ipu2 => "ipu2",
            Self::Ipu21 => "ipu21",
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown architecture `{0}`; expected `ipu2` or `ipu21`")]
pub struct UnknownArch(pub String);

impl FromStr for Arch {
    type Err = UnknownArch;

    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        Self::ALL
            .into_iter()
            .find(|arch| arch.name() == name)
            .ok_or_else(|| UnknownArch(name.into()))
    }
}

/// The kind of context that code is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Supervisor,
    Worker,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Supervisor => "supervisor",
            Self::Worker => "worker",
        })
    }
}

/// A bundle is one instruction for each pipeline, main first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pipeline {
    Main,
    Aux,
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Main => "main",
            Self::Aux => "aux",
        })
    }
}
