//! Random kernels that are mostly correct: launches of workers that stream through their own slices.
//!
//! `$m0`, `$m1` and `$m2` point into an input, an output and a buffer that is updated in place.
//! `$m3` to `$m5` are free, `$m6` has strides, `$m7` counts and `$m8:9` holds packed addresses.

use std::path::Path;

use ipusim::{Build, Case};
use ipusim_isa::{Class, FORMS, Form, Mode, OperandKind, Operation, Pipeline};
use ipusim_run::Document;
use proptest::{prelude::Rng, test_runner::TestRng};

/// The bytes of each buffer that one launch of one worker has to itself.
const SLICE: u32 = 256;
const SLICES: u32 = 9;

pub struct Kernel {
    pub case: Case,
    pub text: String,
}

struct Writer {
    dice: TestRng,
    lines: Vec<String>,
    /// One choice in this many is likely to be a mistake.
    recklessness: u32,
    integer_forms: Vec<&'static Form>,
    aux_forms: Vec<&'static Form>,
}

macro_rules! put {
    ($writer:ident, $($text:tt)+) => {{
        let line = format!($($text)+);
        $writer.lines.push(line)
    }};
}

pub fn kernel(dice: TestRng) -> Kernel {
    let forms = |pipeline| {
        let is_wanted = |form: &&Form| {
            let it = form.operation.attributes();
            (form.pipeline(), form.operation.class(), it.moves) == (pipeline, Class::Plain, 0)
                && form.runs_in(Mode::Worker)
                && form.operation != Operation::Tapack
        };
        FORMS.iter().filter(is_wanted).collect()
    };
    let (integer_forms, aux_forms) = (forms(Pipeline::Main), forms(Pipeline::Aux));
    let mut writer = Writer { dice, lines: Vec::new(), recklessness: 0, integer_forms, aux_forms };
    writer.recklessness = writer.pick(&[u32::MAX, 200, 80, 40, 20]);
    let (toml, text) = (writer.case(), writer.source());
    let mut case =
        Document::parse(Path::new("case.toml"), toml.clone()).unwrap().into_case().unwrap();
    case.build = Build::from_text("kernel.S", text.clone());
    Kernel { case, text: toml + &text }
}

impl Writer {
    fn below(&mut self, limit: u32) -> u32 {
        self.dice.next_u32() % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn reckless(&mut self) -> bool {
        self.below(self.recklessness) == 0
    }

    /// A line that a correct kernel needs.
    fn due(&mut self, line: impl Into<String>) {
        if !self.reckless() {
            self.lines.push(line.into());
        }
    }

    fn case(&mut self) -> String {
        let (bytes, halves) = (SLICE * SLICES, SLICE * SLICES / 2);
        let fields = (0..SLICES).flat_map(|slice| {
            ["x", "y", "z"].map(|name| format!("{{ ptr = \"{name}+{}\" }}", slice * SLICE))
        });
        let fields = fields.collect::<Vec<_>>().join(", ");
        let traps =
            if self.reckless() { "FP_ICTL = 7" } else { self.pick(&["", "", "FP_ICTL = 0x80000"]) };
        let (readonly, seed) = (self.below(2) == 0, self.below(100));
        let (short, after) = (self.pick(&[0, 0, 1, 64]), 0xa0000 + bytes);
        let overread = self.pick(&[0, 64]);
        format!(
            "vertex = [{fields}]\noverread = {overread}\nleftovers_seed = {seed}\n[csr]\n{traps}\n[buffers]\n\
             x = {{ dtype = \"f16\", len = {halves}, fill = 1.5, address = 0x90000, readonly = {readonly} }}\n\
             y = {{ dtype = \"f16\", len = {}, address = 0xb0000 }}\n\
             z = {{ dtype = \"f16\", len = {halves}, fill = 0, address = 0xa0000 }}\n\
             next = {{ dtype = \"u32\", len = 128, fill = 3, address = {after} }}\n",
            halves - short
        )
    }

    fn source(&mut self) -> String {
        put!(
            self,
            "#include \"poplar/StackSizeDefs.hpp\"\n.supervisor\n.globl main\nmain:\nmov $m4, $m0"
        );
        self.due("setzi $m1, 4\nput $CR, $m1");
        let phases = 1 + self.below(3);
        for phase in 0..phases {
            self.supervise();
            put!(self, "setzi $m1, work{phase}\nadd $m2, $m4, {}", 12 * self.below(4));
            if self.below(3) == 0 {
                put!(self, "setzi $m3, TMEM_REGION0_BASE_ADDR\nsub $m2, $m4, $m3");
                for launch in 0..1 + self.below(SLICES) {
                    let slice = if self.reckless() { self.below(SLICES) } else { launch };
                    put!(self, "run $m1, $m2, {}", 3 * slice);
                }
            } else {
                put!(self, "runall $m1, $m2, {}", if self.reckless() { 0 } else { 3 });
            }
            if self.reckless() {
                put!(self, "delay {}", self.below(1000));
                self.supervise();
            }
            self.due("sync TEXCH_SYNCZONE_LOCAL");
        }
        put!(self, "br $lr\n.worker");
        (0..phases).for_each(|phase| self.worker(phase));
        put!(self, "helper:\nadd $sp, $sp, -16\nst32 $m0, $sp, $mzero, 1\nadd $m3, $m3, 1");
        put!(self, "ld32 $m0, $sp, $mzero, 1");
        self.due("add $sp, $sp, 16");
        put!(self, "br $lr\n.data\n.p2align 3\ntable: .space 64, 1\n.size table, 64\n.int table\n");
        self.lines.join("\n")
    }

    fn supervise(&mut self) {
        let (slice, word) = (3 * self.below(SLICES), self.below(8));
        match self.below(4) {
            0 => {
                put!(self, "ld32 $m3, $m4, $mzero, {}\nst32 $mzero, $m3, $mzero, {word}", slice + 2)
            }
            1 => put!(self, "ld32 $m3, $m4, $mzero, {slice}\nst32 $m3, $m4, $mzero, {slice}"),
            2 => put!(self, "ld32 $m3, $m4, $mzero, {slice}\nput $CCCSLOAD, $m3\nld64putcs {word}"),
            _ => put!(
                self,
                "ld32 $m3, $m4, $mzero, {}\nld32 $m3, $m3, $mzero, {word}\nbrz $m3, 1f\n1:",
                slice + 2
            ),
        }
    }

    fn worker(&mut self, phase: u32) {
        put!(
            self,
            ".p2align 3\nDEF_STACK_USAGE {} work{phase}",
            if self.reckless() { 16 } else { 64 }
        );
        put!(self, "work{phase}:\nadd $sp, $mworker_base, -16");
        for number in 0..8 {
            self.due(format!("setzi $a{number}, 0x3c08"));
        }
        for line in [
            "uput $FP_CLR, $a0",
            "uput $TAS, $a1",
            "uput $PRNG_SEED, $a2",
            "setzi $m3, 8",
            "setzi $m4, 3",
            "setzi $m5, 0",
        ] {
            self.due(line);
        }
        for _ in 0..1 + self.below(5) {
            self.piece();
        }
        self.due("exitz $mzero");
    }

    /// A loop, which moves each pointer by no more than half a slice.
    fn piece(&mut self) {
        for number in 0..3 {
            let start = if self.reckless() {
                self.pick(&[-16, 176, 224, 248])
            } else {
                self.pick(&[0, 0, 16, 96])
            };
            put!(
                self,
                "ld32 $m{number}, $mvertex_base, $mzero, {number}\nadd $m{number}, $m{number}, {start}"
            );
        }
        let strides = if self.reckless() {
            self.pick(&[1023, 600, 1023 << 10])
        } else {
            self.pick(&[0, 1, 1 << 10])
        };
        put!(self, "setzi $m6, {strides}\ntapack $m8:9, $m0, $m2, $m1");
        match self.below(8) {
            0 => put!(self, "get $m7, $WSR\nand $m7, $m7, 3"),
            1 => put!(self, "shr $m7, $m0, 8\nand $m7, $m7, 3"),
            _ if self.reckless() => put!(
                self,
                "setzi $m7, 1\nadd $m7, $m7, -2\nshr $m7, $m7, {}",
                self.pick(&[0, 4, 30])
            ),
            _ => put!(self, "setzi $m7, {}", self.below(4)),
        }
        let (repeats, length) = (self.below(3) == 0, 1 + self.below(4));
        if repeats {
            put!(self, ".p2align 3\n{{ rpt $m7, {}; fnop }}", length - 1);
        }
        put!(self, "2:");
        for _ in 0..length {
            if repeats || self.below(3) == 0 {
                put!(self, "{{ {}; {} }}", self.access(), self.aux(4));
                continue;
            }
            put!(self, "{}", self.access());
            for _ in 0..self.below(4) {
                match self.below(3) {
                    0 => put!(self, "{}", self.integer()),
                    1 => put!(self, "{}", self.aux(0)),
                    _ => self.idiom(),
                }
            }
        }
        if !repeats {
            put!(self, "brnzdec $m7, 2b");
        }
    }

    /// One instruction that writes no aux register above `$a3`.
    fn access(&mut self) -> String {
        let from = if self.reckless() {
            self.pick(&["$m1", "$m2", "$m3"])
        } else {
            self.pick(&["$m0", "$m2"])
        };
        let to =
            if self.reckless() { self.pick(&["$m0", "$m1"]) } else { self.pick(&["$m1", "$m2"]) };
        let (free, aux, pair) =
            (3 + self.below(3), self.below(4), self.pick(&["$a0:1", "$a2:3", "$azeros"]));
        let far = if self.reckless() { self.pick(&[32, 40, 280]) } else { self.below(2) };
        let (stored, select) = (self.pick(&["$a0:1", "$a4:5", "$a6:7", "$azeros"]), self.below(16));
        match self.below(18) {
            0 | 1 => format!("ld64step {pair}, $mzero, {from}+=, 1"),
            2 => format!("ld32step $m{free}, $mzero, {from}+=, 2"),
            3 => format!("ldb16step $a{aux}, $mzero, {from}+=, 4"),
            4 => format!("lds8 $m{free}, {from}, $mzero, {select}"),
            5 => format!("ld64 {pair}, {from}, $mzero, {far}"),
            6 | 7 => format!("st64step {stored}, $mzero, {to}+=, 1"),
            8 => format!("st32step $m{free}, $mzero, {to}+=, 2"),
            9 => format!("st64 {stored}, $mzero, {to}, {far}"),
            10 => format!("ld2x64pace $a0:1, $a2:3, $m8:9+=, $m6, {select}"),
            11 => format!("ldst64pace {pair}, {stored}, $m8:9+=, $m6, {select}"),
            12 => format!("ld2xst64pace $a0:3, {stored}, $m8:9+=, $m6, {select}"),
            13 => format!("st64pace {stored}, $m8:9+=, $m6, {}", select % 4),
            14 => format!("ld64b16pace $a0:1, $a2, $m8:9+=, $mzero, {}", 12 | select & 3),
            15 => format!("st32 $m{}, $mworker_base, $mzero, {}", self.below(6), far + select),
            16 => format!("st64 {stored}, $sp, $mzero, {far}"),
            _ => format!("ld32 $m{free}, $mvertex_base, $mzero, {}", self.below(3)),
        }
    }

    fn idiom(&mut self) {
        let (pointer, slot) = (self.below(3), self.below(4));
        let own = self.pick(&["$sp", "$mworker_base"]);
        let moved = self.pick(&["$m0", "$m2", "$m3", "$m4", "$sp"]);
        match self.below(27) {
            0 => put!(
                self,
                "st32 $m{pointer}, {own}, $mzero, {slot}\nld32 $m{pointer}, {own}, $mzero, {slot}"
            ),
            1 => put!(
                self,
                "st32 {moved}, {own}, $mzero, {slot}\nld32 $a0, {own}, $mzero, {slot}\natom $m5, $a0"
            ),
            2 => put!(
                self,
                "st32 {moved}, $m1, $mzero, 0\nld32 $m3, $m1, $mzero, 0\nldz16 $m4, $m1, $mzero, 1"
            ),
            3 => put!(
                self,
                "xor $m0, $m0, $m2\nxor $m2, $m0, $m2\nxor $m0, $m0, $m2\nmov $m3, $m0\nmov $m0, $m2\nmov $m2, $m3"
            ),
            4 => put!(self, "and $m3, $m4, 8\nld64 $a0:1, $m0, $m3, 0"),
            5 => put!(self, "sub $m3, $m2, $m0\nst64 $a0:1, $m0, $m3, 0"),
            6 => put!(
                self,
                "ld32 $a0, $m2, $mzero, 0\nsort4x16hi $a0, $a1, $a0\nst32 $a0, $m2, $mzero, 0"
            ),
            7 => put!(self, "call $lr, helper"),
            8 => put!(self, "add $sp, $sp, -24\nst32 $m4, $sp, $mzero, 0\nadd $sp, $sp, 24"),
            9 => put!(
                self,
                "setzi $m5, table\nld32step $m3, $mzero, $m5+=, 1\nld32 $m4, $m5, $mzero, 1"
            ),
            10 => put!(self, "andc $m3, $m2, 15\nld128 $a0:3, $m3, $mzero, 0"),
            11 => put!(
                self,
                "mov $m3, $m2\nsetzi $m4, 8\n{} $a2, $m3++, $m0, $m4@",
                self.pick(&["ldd16a32", "ldd16b16"])
            ),
            12 => put!(self, "brneg $m3, 1f\n{}\n1:", self.integer()),
            13 => put!(
                self,
                "uget $a1, {}\nuput $TAS, $a0",
                self.pick(&["$TAS", "$FP_STS", "$PRNG_0_0"])
            ),
            14 => put!(self, "setzi $a0, {}\nuput $FP_CLR, $a0", self.below(16)),
            15 => put!(self, "xor $m3, $m4, $m5\nand $m3, $m3, {moved}\nxor $m3, $m3, $m4"),
            16 => put!(self, "setzi $lr, 1f\nsetzi $m5, helper\nbr $m5\n1:"),
            17 => put!(self, "setzi $m4, 255\nand $m3, {moved}, $m4\nxor $m3, $m3, {moved}"),
            18 => {
                let bytes = if self.reckless() { 2000 } else { 8 };
                put!(self, "setzi $m3, {bytes}\nsub $sp, $sp, $m3\nadd $sp, $sp, $m3");
            }
            // Harmless reads of what is not the worker's, which may yet be used.
            _ => {
                let (from, ahead) = (self.pick(&[0, 1, 1, 2]), self.pick(&[0, 16, 32, 33]));
                put!(self, "ld64 $a0:1, $m{from}, $mzero, {ahead}\nf16v4add $a0:1, $a0:1, $a4:5");
                self.due("mov $a0:1, $azeros");
            }
        }
    }

    fn integer(&mut self) -> String {
        let form = self.below(self.integer_forms.len() as u32);
        self.instruction(self.integer_forms[form as usize], 0)
    }

    /// It writes no register below `$a{lowest}`.
    fn aux(&mut self, lowest: u32) -> String {
        let form = self.below(self.aux_forms.len() as u32);
        self.instruction(self.aux_forms[form as usize], lowest)
    }

    fn instruction(&mut self, form: &'static Form, lowest: u32) -> String {
        let values = form.operands.iter().map(|operand| match operand.kind {
            OperandKind::M if operand.role.writes() => 3 + self.below(3),
            OperandKind::M => self.pick(&[0, 1, 2, 3, 4, 5, 3, 4, 5, 8, 11, 15]),
            kind if kind.register_count() == 0 => self.dice.next_u32() >> self.below(32),
            kind => {
                let lowest = if operand.role.writes() { lowest } else { 0 };
                (lowest + self.below(8 - lowest)) & !(kind.register_count() as u32 - 1)
            }
        });
        form.encode(&values.map(i64::from).collect::<Vec<_>>()).to_string()
    }
}
