//! Why a tile stops early: a hardware exception, or an instruction that needs other tiles.

use ipusim_float::Flags;
use ipusim_isa::{Arch, Instruction, Mode, Operation, Register, memory};

use crate::{Context, Direction};

/// A tile stops at its first fault, with the context's PC still on the issue group.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{context} at {pc:#x}: {cause}")]
pub struct Fault {
    pub context: Context,
    pub pc: u32,
    pub cause: Cause,
    /// The half of the group that is to blame, if it decodes. Its address is `address`.
    pub instruction: Option<Instruction>,
    pub address: u32,
    /// The registers that the instruction read.
    pub operands: Vec<(Register, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressProblem {
    #[error("is outside tile memory ({:#x} to {:#x})", memory::BASE, memory::END - 1)]
    OutOfRange,
    #[error("is not aligned to its size")]
    Misaligned,
    #[error("needs interleaved memory, which starts at {:#x}", memory::REGION1)]
    NotInterleaved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the {bytes}-byte {direction} at {address:#x} {problem}")]
    Address { direction: Direction, address: u32, bytes: u32, problem: AddressProblem },
    #[error(
        "one instruction accesses {first:#x} and {second:#x}, which are both in memory element {}",
        memory::element(*first)
    )]
    Conflict { first: u32, second: u32 },
    #[error(
        "the access to {address:#x} is in memory element {}, from which code is being fetched",
        memory::element(*address)
    )]
    FetchConflict { address: u32 },
    #[error("floating-point trap: {}", describe(*.0))]
    Float(Flags),
    #[error("`trap {0}` was executed")]
    Trap(u32),
    #[error(
        "{0:#x} is not a code address, which is a multiple of 4 from {base:#x} to {last:#x}",
        base = memory::BASE,
        last = memory::REGION1 - 4
    )]
    InvalidPc(u32),
    #[error("the word {0:#010x} is not an instruction")]
    Undecodable(u32),
    #[error(
        "a bundle must be a main instruction and then an aux instruction, both with bit 31 set"
    )]
    MalformedBundle,
    #[error("this form of `{operation}` does not exist on {arch}")]
    WrongArch { operation: Operation, arch: Arch },
    #[error("a {mode} cannot execute this form of `{operation}`")]
    WrongContext { operation: Operation, mode: Mode },
    #[error("both halves of the bundle write {0}")]
    BundleWritesTwice(Register),
    #[error("two operands of the instruction write {0}")]
    WritesTwice(Register),
    #[error("the body of a `rpt` may hold only bundles")]
    SoloInRepeat,
    #[error("`{0}` may not stand in the body of a `rpt`")]
    ControlInRepeat(Operation),
    #[error(
        "the body of this `rpt`, {first:#x} to {end:#x}, must start on an 8-byte boundary and end in region 0"
    )]
    RepeatPlacement { first: u32, end: u32 },
    #[error("a {mode} has no control register {index:#x}")]
    UnknownCsr { index: u16, mode: Mode },
    #[error("there are 64 weight registers, and a 128-bit load starts at an even one; got {0}")]
    WeightIndex(u32),
    #[error(
        "cannot start a worker at {entry:#x} with vertex {vertex:#x}: both must be multiples of 4, and the entry must be in region 0"
    )]
    Launch { entry: u32, vertex: u32 },
    #[error("`runall` needs every worker idle, but {0} is still running")]
    WorkerActive(Context),
    #[error("the base of {0} cannot change while it runs")]
    WorkerBaseInUse(Context),
    #[error("this `{0}` needs other tiles")]
    NeedsOtherTiles(Operation),
    #[error("{0}")]
    Unknown(Unknown),
}

/// Exchange for which there is no public evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    #[error(
        "exchange and syncs with the host or another chip are not simulated: their timing is unknown"
    )]
    Host,
    #[error("the sign and unit of `sendoff`'s delta are unknown")]
    SendoffDelta,
    #[error("the selectors of `sendpicp` and of its data word are unknown; both faulted on a C600")]
    SendpicpSelector,
    #[error("this `sendpicp` is not at a multiple of 8, and what it does then is unknown")]
    MisalignedSendpicp,
    #[error("`$INCOMING_FORMAT` is 0, 1 or 2; what other values do is unknown")]
    Format,
    #[error("what this exchange register does is unknown")]
    Register,
}

fn describe(flags: Flags) -> String {
    let names = [
        (Flags::INVALID, "invalid operation"),
        (Flags::DIVIDE_BY_ZERO, "division by zero"),
        (Flags::OVERFLOW, "overflow"),
    ];
    let raised = names.into_iter().filter(|&(flag, _)| flags.contains(flag));
    raised.map(|(_, name)| name).collect::<Vec<_>>().join(" and ")
}

impl Cause {
    /// The ISA's name for the exception, or `None` where hardware would raise none.
    pub fn exception(self) -> Option<&'static str> {
        use Cause::*;
        Some(match self {
            Address { .. } => "INVALID_ADDR",
            Conflict { .. } | FetchConflict { .. } => "CONFLICT",
            Float(_) => "FP",
            Trap(code) if code % 2 == 0 => "PBRK0",
            Trap(_) => "PBRK1",
            InvalidPc(_) => "INVALID_PC",
            WritesTwice(_)
            | RepeatPlacement { .. }
            | UnknownCsr { .. }
            | WeightIndex(_)
            | Launch { .. } => "INVALID_OP",
            Undecodable(_)
            | MalformedBundle
            | WrongArch { .. }
            | WrongContext { .. }
            | BundleWritesTwice(_)
            | SoloInRepeat
            | ControlInRepeat(_)
            | WorkerActive(_)
            | WorkerBaseInUse(_) => "INVALID_INSTR",
            NeedsOtherTiles(_) | Self::Unknown(_) => return None,
        })
    }
}
