//! What one unit may ask of the assembler. Each limit is far above real use, and together they
//! bound time and memory whatever the input. `docs/assembler.md` states them.

use ipusim_program::{Diagnostic, Object};

/// The code of a diagnostic after which the assembler stops at once.
pub const FATAL: &str = "limit";

pub struct Limit {
    pub most: usize,
    what: &'static str,
}

pub const FILE_BYTES: Limit = Limit { most: 32 << 20, what: "bytes in one file" };
pub const INCLUDE_DEPTH: Limit = Limit { most: 200, what: "nested includes" };
pub const MACRO_DEPTH: Limit = Limit { most: 256, what: "nested macro expansions" };
pub const ARGUMENT_DEPTH: Limit = Limit { most: 64, what: "macro calls inside arguments" };
pub const PARAMETERS: Limit = Limit { most: 256, what: "parameters of one macro" };
pub const TOKENS: Limit = Limit { most: 4_000_000, what: "preprocessor tokens" };
pub const TEXT_BYTES: Limit =
    Limit { most: 128 << 20, what: "bytes of included and expanded text" };
pub const STATEMENTS: Limit = Limit { most: 2_000_000, what: "statements after expansion" };
pub const PASSES: Limit = Limit { most: 2_000_000, what: "passes of `.rept` and `.irp`" };
pub const NESTING: Limit = Limit { most: 100, what: "levels of nesting in an expression" };
pub const TERMS: Limit = Limit { most: 10_000, what: "terms in one expression" };
pub const WAITING_TERMS: Limit = Limit { most: 1_000_000, what: "terms that wait for a symbol" };
pub const SYMBOLIC_TERMS: Limit =
    Limit { most: 10_000_000, what: "steps of arithmetic on symbols" };
pub const SYMBOLS: Limit = Limit { most: 500_000, what: "symbols" };
pub const SECTIONS: Limit = Limit { most: 20_000, what: "sections" };
pub const SECTION_BYTES: Limit = Limit { most: Object::MAX_BYTES, what: "bytes in all sections" };

impl Limit {
    /// The error has no place; the caller knows what was being read.
    #[inline]
    pub fn check(&self, amount: usize) -> Result<(), Diagnostic> {
        if amount <= self.most { Ok(()) } else { Err(self.exceeded()) }
    }

    #[cold]
    pub fn exceeded(&self) -> Diagnostic {
        Diagnostic::error(format!("more than {} {}", self.most, self.what)).code(FATAL)
    }

    pub fn meter(&'static self) -> Meter {
        Meter { limit: self, used: 0 }
    }
}

/// A running total under a limit.
pub struct Meter {
    limit: &'static Limit,
    used: usize,
}

impl Meter {
    #[inline]
    pub fn spend(&mut self, amount: usize) -> Result<(), Diagnostic> {
        self.used = self.used.saturating_add(amount);
        self.limit.check(self.used)
    }
}

/// The totals that the preprocessor and the assembler run up together.
pub struct Budget {
    pub tokens: Meter,
    pub text: Meter,
    pub statements: Meter,
    pub passes: Meter,
    pub waiting: Meter,
}

impl Budget {
    /// Looking for a file takes time even if it is empty.
    pub const LEAST_FILE_COST: usize = 4096;

    pub fn new() -> Self {
        Self {
            tokens: TOKENS.meter(),
            text: TEXT_BYTES.meter(),
            statements: STATEMENTS.meter(),
            passes: PASSES.meter(),
            waiting: WAITING_TERMS.meter(),
        }
    }
}
