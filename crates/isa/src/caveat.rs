//! Where the ISA does not fix the result, and what the simulator does there.

use std::fmt;

/// How well a behaviour is known, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// The ISA defines every bit.
    Exact,
    /// The ISA limits the error but does not give the bits.
    Bounded,
    /// The ISA is silent, or contradicts itself.
    Assumed,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Exact => "exact",
            Self::Bounded => "bounded",
            Self::Assumed => "assumed",
        })
    }
}

macro_rules! caveats {
    ($($name:ident = $bit:literal, $evidence:ident, $title:literal, $explanation:literal;)+) => {
        bitflags::bitflags! {
            /// Behaviours that a real tile might not share bit for bit.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Caveats: u16 {
                $(#[doc = $explanation] const $name = 1 << $bit;)+
            }
        }

        const DESCRIPTIONS: &[(Evidence, &str, &str)] =
            &[$((Evidence::$evidence, $title, $explanation)),+];
    };
}

caveats! {
    INEXACT_FUNCTION = 0, Bounded, "inexact transcendentals",
        "The ISA gives only an error bound: 1.5 ulp, or 2.5 for `f32sigm` and 16.5 for \
         `f16v2sigm`. The simulator evaluates in double precision and rounds once.";
    DOT_PRODUCT = 1, Bounded, "dot-product adder",
        "The hardware adds products in a narrower adder that the ISA does not describe. The \
         simulator adds them exactly and rounds once, so the two can differ when the products' \
         exponents are far apart.";
    MATRIX_MODE_BITS = 2, Assumed, "AMP and SLIC mode bits",
        "The layout of the last operand is not public. Compiler output shows the numbers for f32 AMP \
         on four engines, 48 to 55, and the others are inferred. Source that uses the `TAMP_` and \
         `TSLIC_` names is unaffected; another number, or an object built by the SDK, may mean \
         something else.";
    CLASS_CODES = 3, Assumed, "float class codes",
        "Only the codes of NaNs and of negative zero are public. The others are a guess.";
    GINA_SET_BIT = 4, Assumed, "gina set bit",
        "Bit 1 of the last operand is taken to select the second set of accumulators.";
    MATRIX_ROUNDING = 5, Assumed, "stochastic rounding of AMP and SLIC on ipu21",
        "The IPU2 manual specifies it and the IPU21 manual is inconsistent. It is applied on both.";
    SIHO_ON_IPU21 = 6, Assumed, "siho forms on ipu21",
        "The IPU21 manual lists them without a definition, so they run as on ipu2.";
    UNPOPULATED_REGISTER = 7, Assumed, "unpopulated registers",
        "`$m14` and `$a8` to `$a13` have no specified value. They read as zero.";
    SUPERVISOR_CSR = 8, Assumed, "undocumented supervisor CSRs",
        "Their indices and fields are those of the first IPU generation. Debug registers only \
         store what is written, and so do exchange registers on a tile that runs alone.";
    DELAY = 9, Assumed, "length of delay",
        "`delay` is not in the ISA. Its length comes from third-party observation.";
    EXCHANGE = 10, Assumed, "exchange as seen on one C600",
        "The ISA omits exchange. Its instructions and timing come from one author's experiments on \
         one C600, and none of it was seen on an ipu2.";
    BARRIER = 11, Assumed, "estimated cost of a barrier",
        "A barrier is taken to release the first tile 52 cycles after the last has arrived. That \
         is an estimate. It changes the cycles of a run, but not the words that move.";
}

impl Caveats {
    fn descriptions(self) -> impl Iterator<Item = (Evidence, &'static str, &'static str)> {
        self.iter().map(|caveat| DESCRIPTIONS[caveat.bits().trailing_zeros() as usize])
    }

    /// The weakest evidence among them.
    pub fn evidence(self) -> Evidence {
        self.descriptions().map(|(evidence, ..)| evidence).max().unwrap_or(Evidence::Exact)
    }

    /// A few words that name the first of them.
    pub fn title(self) -> &'static str {
        self.descriptions().next().map_or("", |(_, title, _)| title)
    }

    /// What is unknown about the first of them, and what the simulator does, in Markdown.
    pub fn explanation(self) -> &'static str {
        self.descriptions().next().map_or("", |(.., explanation)| explanation)
    }
}
