//! Assembles and runs Graphcore IPU tile code, bit for bit, without an IPU.
//!
//! A [`Build`] is assembled once into a [`Program`]. Each [`Case`] gives it data and says what to
//! expect, and each run gives a [`Report`]. Case files are read with [`Case::read`]. A
//! [`Machine`] keeps a tile from call to call, and can stop it anywhere. A [`Chip`] has tiles
//! that exchange data.
//!
//! ```
//! use ipusim::{Array, Buffer, Build, Case, DType, Options, Word};
//!
//! let source = "
//! double:
//!     ld64     $a0:1, $m0, $mzero, 0
//!     f16v4add $a0:1, $a0:1, $a0:1
//!     st64     $a0:1, $m0, $mzero, 0
//!     exitz    $mzero
//! ";
//! let program = Build::from_text("double.S", source).assemble()?;
//!
//! let case = Case::new("double")
//!     .buffer(Buffer::new("x", Array::from_values(DType::F16, [1.0, 2.5, -3.0, 40000.0])?))
//!     .register("m0", Word::address("x"));
//! let report = program.run(&case, &Options::default())?;
//!
//! // The IPU saturates where IEEE 754 would give infinity.
//! let doubled: Vec<f64> = report.buffer("x").unwrap().values().collect();
//! assert_eq!(doubled, [2.0, 5.0, -6.0, 65504.0]);
//! # Ok::<(), ipusim::Error>(())
//! ```
//!
//! # A sweep over shapes
//!
//! This holds the project's softmax to a model, with the sanitizers on.
//!
//! ```
//! use ipusim::{Array, Buffer, Build, Case, DType, Expectation, Options, Word};
//!
//! const COLUMNS: u32 = 160;
//! const SCALE: f32 = 0.125;
//! let program = Build::new(["../../asm-fixtures/softmax/softmax.S"])
//!     .define("ATTENTION_SOFTMAX_SYMBOL", "softmax")
//!     .define("ATTENTION_KEY_BLOCK_COLUMNS", COLUMNS)
//!     .define("ATTENTION_SCALE_BITS", SCALE.to_bits())
//!     .assemble()?;
//! let mut options = Options::default();
//! options.check = true;
//!
//! for (rows, keys) in [(1, 1), (5, 13), (6, 64), (7, 131), (8, 160)] {
//!     // Small integers scale exactly, which leaves one rounding: that of `exp` to f16.
//!     let score = |row: u32, key: u32| f64::from((row * 7 + key * 13) % 50);
//!     let maximum = |row| (0..keys).map(|key| score(row, key)).fold(0.0, f64::max);
//!     let weight = |row, key| (f64::from(SCALE) * (score(row, key) - maximum(row))).exp();
//!
//!     // Tile memory holds a matrix as [panel][row][16 keys].
//!     let panels = |value: &dyn Fn(u32, u32) -> f64| {
//!         let cells = (0..rows * COLUMNS).map(|i| (i / 16 % rows, i / 16 / rows * 16 + i % 16));
//!         let padded = cells.map(|(row, key)| if key < keys { value(row, key) } else { 0.0 });
//!         Array::from_values(DType::F16, padded)
//!     };
//!     let case = Case::new("softmax")
//!         .buffer(Buffer::new("scores", panels(&score)?))
//!         .buffer(Buffer::uninitialised("out", DType::F16, (rows * (COLUMNS + 16)) as usize))
//!         .register("m2", Word::address("out"))
//!         .register("m3", Word::address("scores"))
//!         .register("m4", rows)
//!         .register("m5", keys)
//!         .expecting(Expectation::new("out", panels(&weight)?));
//!
//!     let report = program.run(&case, &options)?;
//!     assert!(report.passed(), "{rows} rows of {keys} keys: {report:#?}");
//! }
//! # Ok::<(), ipusim::Error>(())
//! ```

#![warn(missing_docs)]

pub use ipusim_run::{
    Allowance, Arch, Array, Buffer, Build, Case, CaseTile, Caveat, Chip, DType, Difference,
    EntryContext, Error, Expectation, Field, Finding, IssueGroups, ListLayout, Location, Machine,
    Mismatch, Options, Printed, Program, Progress, Report, RuntimeUse, Severity, Slice, Source,
    StackUse, Stacks, Status, Step, StepOutcome, Target, TileOutcome, Tolerance, ToleranceUse,
    VectorLayout, Word,
};
