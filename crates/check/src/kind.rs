//! Every kind of finding, stated once. `ipusim explain` and the manual's page are made from this.

use std::fmt;

use ipusim_tile::{AddressProblem, Cause};

/// What reports a kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporter {
    /// The tile stops, with or without the sanitizers.
    Exception,
    /// The run takes too long.
    Limit,
    /// It goes wrong between tiles. The run goes on if it can.
    Fabric,
    /// Only the sanitizers see it. The run goes on.
    Sanitizer,
    /// It did no harm in this run, and fails only a strict one.
    Hazard,
}

macro_rules! kinds {
    ($( $variant:ident $name:literal $reporter:ident { what: $what:literal, fix: $fix:literal, } )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum FindingKind {
            $(#[doc = $what] $variant,)*
        }

        impl FindingKind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// As reports spell it. It never changes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn reporter(self) -> Reporter {
                match self { $(Self::$variant => Reporter::$reporter,)* }
            }

            /// What has happened, and which line a report points to.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $what,)* }
            }

            /// What usually puts it right.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $fix,)* }
            }
        }
    };
}

kinds! {
    InvalidAddress "invalid-address" Exception {
        what: "A load or store outside tile memory.",
        fix: "Check the pointer and the loop's count.",
    }
    MisalignedAccess "misaligned-access" Exception {
        what: "An address that is not a multiple of the access's size.",
        fix: "Handle the unaligned head apart, or give the buffer an `align`.",
    }
    Ld128Region "ld128-region" Exception {
        what: "An access that needs interleaved memory is outside it.",
        fix: "Give the buffer `interleaved = true`.",
    }
    BankConflict "bank-conflict" Exception {
        what: "Two accesses of one instruction, or an access and instruction fetch, are in one memory element.",
        fix: "Keep the buffers `apart`, or test the pointers and take a slower path.",
    }
    FpException "fp-exception" Exception {
        what: "A floating-point flag was raised while its trap was on.",
        fix: "Mask the lanes that are not data, or scale the values.",
    }
    Trap "trap" Exception {
        what: "A `trap` instruction was executed.",
        fix: "See which test led there.",
    }
    InvalidPc "invalid-pc" Exception {
        what: "A branch to, or a fetch from, an address that cannot hold code.",
        fix: "Check that `$lr` survives each call.",
    }
    RptMisaligned "rpt-misaligned" Exception {
        what: "The body of a `rpt` does not start on an 8-byte boundary.",
        fix: "Put `.align 8` and a `nop` before the `rpt`.",
    }
    RptSolo "rpt-solo" Exception {
        what: "The body of a `rpt` holds an instruction that is not in a bundle.",
        fix: "Pair it with `nop` or `fnop`.",
    }
    RptBranch "rpt-branch" Exception {
        what: "The body of a `rpt` holds a control instruction.",
        fix: "Use `brnzdec` for this loop.",
    }
    RunallWhileActive "runall-while-active" Exception {
        what: "A `runall` found a worker running. The sanitizers also report one that found them idle only by luck.",
        fix: "Wait first, with `sync TEXCH_SYNCZONE_LOCAL`.",
    }
    InvalidOperand "invalid-operand" Exception {
        what: "A bad control register, weight index or launch address, or two operands that write one register.",
        fix: "`ipusim explain` gives the instruction's operands.",
    }
    InvalidInstruction "invalid-instruction" Exception {
        what: "A word that is no instruction, or one that may not run in this context or on this architecture.",
        fix: "Check `context`, `arch` and the `.supervisor` directive.",
    }
    NeedsOtherTiles "needs-other-tiles" Exception {
        what: "Exchange, or a `sync` that is not local, on a tile that runs alone. A real tile would wait.",
        fix: "List the tiles that take part in the case's `[[tiles]]`.",
    }
    UnknownExchange "unknown-exchange" Exception {
        what: "Exchange for which there is no public evidence, such as any with the host.",
        fix: "Put the host's data in buffers, and leave its phases out.",
    }
    RunawayLoop "runaway-loop" Limit {
        what: "The run reached `--max-cycles` or its default. The sanitizers name a loop whose count went below zero.",
        fix: "Branch round a loop that has nothing to do, or raise the limit.",
    }
    CycleBudget "cycle-budget" Limit {
        what: "The case, or one of its steps, took more cycles than its `max_cycles`.",
        fix: "`ipusim profile` shows where they go.",
    }
    LostWord "lost-word" Fabric {
        what: "No mux lets through a word that a tile has sent. The report says how early or late it was for the nearest. The line is the send.",
        fix: "Move the send or the mux write by that many cycles, and check the direction and the id.",
    }
    MissedWord "missed-word" Fabric {
        what: "One receiver of a multicast misses its first or last words, and listens on when there are none. It is a warning, and does not fail the run.",
        fix: "Move that tile's mux writes.",
    }
    LateWord "late-word" Fabric {
        what: "A word is stored after the receiver's row has ended, so that the code after it may not see it.",
        fix: "End the row with a longer `delay`.",
    }
    MuxLeftOpen "mux-left-open" Fabric {
        what: "A mux still names a tile when its row has ended, and will store what that tile sends in a later phase.",
        fix: "End the row with the mux on 0x640.",
    }
    FormatMismatch "format-mismatch" Fabric {
        what: "A 32-bit word arrives when the format is 64-bit, or half of a 64-bit item arrives alone.",
        fix: "Change the format after the last 32-bit word, and two cycles before the first item.",
    }
    ExchangeClash "exchange-clash" Fabric {
        what: "A word arrives in a memory element that the tile is sending or fetching from, a send reads the element of its own code, or two tiles drive one bus.",
        fix: "Keep the buffers `apart`, and the partner of a 64-bit sender silent.",
    }
    ExchangeAddress "exchange-address" Fabric {
        what: "A word arrives for an address that is outside memory or misaligned or, under `--check`, in nothing that may be written.",
        fix: "Check `$INCOMING_BASE` and `$INCOMING_DELTA`.",
    }
    WorkersInExchange "workers-in-exchange" Fabric {
        what: "A worker is running when a word arrives.",
        fix: "Wait for the workers before the barrier, with `sync TEXCH_SYNCZONE_LOCAL`.",
    }
    MissedBarrier "missed-barrier" Fabric {
        what: "Tiles wait at a barrier that another never reaches. A card would hang.",
        fix: "Give every listed tile a `sync 3` or a `sans` for each barrier.",
    }
    StorePastBuffer "store-past-buffer" Sanitizer {
        what: "A store changed bytes outside the buffer or symbol that its pointer came from.",
        fix: "Check the count of the last pass.",
    }
    TailClobber "tail-clobber" Sanitizer {
        what: "A store changed the 1 to 3 bytes that share a word with a buffer.",
        fix: "Load the word first, and put back the bytes that lie outside.",
    }
    ReadonlyStore "readonly-store" Sanitizer {
        what: "A store changed a `readonly` buffer, or a section such as `.rodata`.",
        fix: "Check the pointer, or put what changes in `.data`.",
    }
    StrideOverflow "stride-overflow" Sanitizer {
        what: "A `pace` stride did not fit its 10 bits, and the access left its buffer.",
        fix: "Take another path for large strides.",
    }
    StackOverflow "stack-overflow" Sanitizer {
        what: "A pointer made from `$sp` left the context's stack.",
        fix: "Use less, or give the case a larger `stack`.",
    }
    ScratchOverflow "scratch-overflow" Sanitizer {
        what: "A pointer made from `$mworker_base` left the worker's scratch.",
        fix: "Use less, or give the case a larger `stack.scratch`.",
    }
    StackUsage "stack-usage" Sanitizer {
        what: "A function uses more stack than its `DEF_STACK_USAGE` or `DEF_STACK_SIZE_OWN` declares.",
        fix: "Declare what it uses: Poplar sizes the stack from that.",
    }
    FallThrough "fall-through" Sanitizer {
        what: "Code ran past the end of a function's `.size`, or of its section, into other code.",
        fix: "End it with an exit, a return or a branch.",
    }
    WriteRace "write-race" Sanitizer {
        what: "Two contexts store to the same bytes, in no fixed order. The line is the later store.",
        fix: "Check how the work is divided.",
    }
    SubwordRace "subword-race" Sanitizer {
        what: "Two contexts store to different bytes of one word, in no fixed order. The line is the later store.",
        fix: "Divide the work in whole words.",
    }
    MissingSync "missing-sync" Sanitizer {
        what: "One context uses a word, or a weight register, that another writes, in no fixed order; or the supervisor returns without waiting for its workers. The line is the supervisor's, or else the load.",
        fix: "Wait first, with `sync TEXCH_SYNCZONE_LOCAL`.",
    }
    UninitRegister "uninit-register" Sanitizer {
        what: "A register that nothing has set decides a branch, an address, a count, an exit status or a control register, or is a float operand with traps on.",
        fix: "Set it on every path, or in the case's `[registers]`.",
    }
    UninitMemory "uninit-memory" Sanitizer {
        what: "Bytes that nothing has written are used in one of those ways.",
        fix: "Write them first, or give the buffer contents.",
    }
    UninitOutput "uninit-output" Sanitizer {
        what: "An undefined value is in an output at the end. The line is its store, or the entry if an expected byte was never written.",
        fix: "The report says where the value came from.",
    }
    FpOverread "fp-overread" Sanitizer {
        what: "Bytes from outside a buffer are a float operand with traps on.",
        fix: "Clear the spare lanes before computing on them.",
    }
    StaleAccumulator "stale-accumulator" Sanitizer {
        what: "Accumulators that were never set are used, or what an earlier launch left in them traps. The line is the first to read them.",
        fix: "Clear them with `$FP_CLR`.",
    }
    StaleTas "stale-tas" Sanitizer {
        what: "`$TAS` is used before this launch has set it. The line is the first to read it.",
        fix: "Set it in each worker, after each launch.",
    }
    ClobberedRegister "clobbered-register" Sanitizer {
        what: "The entry returns with `$m9` or `$m11` changed, or a function does and its caller needs them. The line is the last write.",
        fix: "Save and restore the register on every path.",
    }
    RptCountUnderflow "rpt-count-underflow" Sanitizer {
        what: "A `rpt` count went below zero, or does not fit 16 bits.",
        fix: "Branch round the loop when it has nothing to do, and split a long one.",
    }
    UnusedAllow "unused-allow" Sanitizer {
        what: "An entry of the case's `allow` matched nothing. It is a warning, and does not fail the run.",
        fix: "Remove the entry, or correct its `kind` or `at`.",
    }
    NeedsApart "needs-apart" Hazard {
        what: "One instruction touches two buffers, and faults when they share a memory element, as the case allows.",
        fix: "List them in `apart` and in the vertex's constraints, or test the pointers and take a slower path.",
    }
    NeedsAlignment "needs-alignment" Hazard {
        what: "An access faults when its buffer is no better aligned than the case says.",
        fix: "Give the buffer, and the vertex's field, a larger `align`, or handle the unaligned head apart.",
    }
    NeedsInterleaved "needs-interleaved" Hazard {
        what: "An access faults when its buffer is outside interleaved memory, as the case allows.",
        fix: "Give the buffer `interleaved = true`, and say so in the vertex's field.",
    }
    Overread "overread" Hazard {
        what: "A load goes further past a buffer than the case's `overread`. It faults if the buffer is near the end of memory.",
        fix: "Leave the load out of the last pass, or raise `overread` and pad the tensor.",
    }
    UnseededRandom "unseeded-random" Hazard {
        what: "A worker draws from a generator that nothing has seeded.",
        fix: "Give the case a `prng_seed`, or write `$PRNG_SEED` first.",
    }
}

impl FindingKind {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl From<Cause> for FindingKind {
    fn from(cause: Cause) -> Self {
        use Cause::*;
        match cause {
            Address { problem: AddressProblem::OutOfRange, .. } => Self::InvalidAddress,
            Address { problem: AddressProblem::Misaligned, .. } => Self::MisalignedAccess,
            Address { problem: AddressProblem::NotInterleaved, .. } => Self::Ld128Region,
            Conflict { .. } | FetchConflict { .. } => Self::BankConflict,
            Float(_) => Self::FpException,
            Trap(_) => Self::Trap,
            InvalidPc(_) => Self::InvalidPc,
            RepeatPlacement { .. } => Self::RptMisaligned,
            SoloInRepeat => Self::RptSolo,
            ControlInRepeat(_) => Self::RptBranch,
            WorkerActive(_) => Self::RunallWhileActive,
            WritesTwice(_) | UnknownCsr { .. } | WeightIndex(_) | Launch { .. } => {
                Self::InvalidOperand
            }
            Undecodable(_)
            | MalformedBundle
            | WrongArch { .. }
            | WrongContext { .. }
            | BundleWritesTwice(_)
            | WorkerBaseInUse(_) => Self::InvalidInstruction,
            NeedsOtherTiles(_) => Self::NeedsOtherTiles,
            Unknown(_) => Self::UnknownExchange,
        }
    }
}
