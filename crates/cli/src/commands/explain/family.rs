//! The chapters of the reference, and the rules that all instructions of one share.

use ipusim_isa::{Family, Operation};

pub fn members(family: Family) -> impl Iterator<Item = Operation> {
    Operation::ALL.iter().copied().filter(move |operation| operation.family() == family)
}

pub fn title(family: Family) -> &'static str {
    match family {
        Family::Integer => "Integer arithmetic",
        Family::Bit => "Bit operations",
        Family::Shuffle => "Shuffles",
        Family::Control => "Control flow",
        Family::System => "System",
        Family::Load => "Loads",
        Family::Store => "Stores",
        Family::Pace => "Packed addresses",
        Family::Arithmetic => "Float arithmetic",
        Family::Compare => "Float comparisons and classes",
        Family::Convert => "Conversions",
        Family::Function => "Division and functions",
        Family::Accumulate => "Accumulators",
        Family::Matrix => "AMP and SLIC",
        Family::Random => "Random numbers",
        Family::Exchange => "Exchange",
    }
}

/// One paragraph of Markdown.
pub fn rules(family: Family) -> &'static str {
    match family {
        Family::Integer => "There are no flags, no carry and no division.",
        Family::Bit => {
            "An `immz12` is a 32-bit constant whose low 20 bits are zero. Only `atom` moves a \
             value between the register files; the other direction goes through memory."
        }
        Family::Shuffle => "Bytes are numbered, and listed, from the least significant.",
        Family::Control => {
            "Targets are absolute and there are no delay slots. A target outside 0x4c000 to \
             0x7fffc raises INVALID_PC even if the branch is not taken. None of these may stand in \
             the body of a `rpt`, which holds only bundles."
        }
        Family::System => {
            "A launch sets the worker's `$FP_CTL`, `$FP_NFMT` and `$FP_SCL` from the supervisor's \
             `$FP_ICTL`, `$FP_INFMT` and `$FP_ISCL`, and clears `$FP_STS`. Registers, accumulators \
             and the random generator keep their values. None of these may stand in the body of a \
             `rpt`."
        }
        Family::Load => {
            "An address must lie from 0x4c000 to 0xe7fff and be a multiple of the size loaded, or \
             INVALID_ADDR is raised. Interleaved memory starts at 0x80000. Two loads of one \
             instruction must be in different 16 KiB elements, and none in an element that code \
             is being fetched from, or CONFLICT is raised. With `base` or `delta` left out, a \
             single load uses `$mzero` for it."
        }
        Family::Store => {
            "Addresses follow the rules for loads. Nothing stores less than 32 bits. A store \
             reaches memory even if the other half of its bundle faults."
        }
        Family::Pace => {
            "Each address used then advances by the stride that its two bits of `select` pick, \
             lowest bits first: 0 for one element, and 1 to 3 for the signed count of elements in \
             bits 9:0, 19:10 or 29:20 of `strides`. The accesses must be in different memory \
             elements, or CONFLICT is raised."
        }
        Family::Arithmetic => {
            "Results round to nearest even. f32 denormals are read and written as zeros. A half \
             that overflows becomes 65504 with its sign and raises OFLO; under NANOO it becomes \
             NaN and raises INV too. An infinite half counts as a signalling NaN, except in the \
             minima, maxima and clamps. A signalling NaN raises INV, and every NaN result is \
             0x7ece or 0x7fd9c07e."
        }
        Family::Compare => {
            "The two zeros are equal, and an f32 denormal is a zero. With a NaN, only `!=` holds. \
             The class codes are 1 signalling NaN, 2 quiet NaN, 3 -infinity, 4 -normal, 5 -0, 6 \
             +0, 7 +normal, 8 +infinity, 9 -denormal and 10 +denormal."
        }
        Family::Convert => {
            "Narrowing an infinity gives NaN and raises INV. Overflow gives the largest value and \
             raises OFLO; under NANOO it gives NaN and raises INV too. The 8-bit formats are 1-5-2 \
             (bias 16, up to 57344) and, with bit 1 of `$FP_NFMT` set, 1-4-3 (bias 8, up to 240). \
             Their only NaN is 0x80, which signals. Both directions multiply by 2 to the power \
             `$FP_SCL`."
        }
        Family::Function => {
            "A result whose evidence is exact is correctly rounded, whatever ESR says. A pole \
             raises DIV0 and an argument outside the domain INV. An infinite half gives NaN and \
             raises INV."
        }
        Family::Accumulate => {
            "Each worker has 32 single-precision accumulators, which bit 3 of `$FP_CLR` zeroes and \
             a launch does not. Overflow into one raises nothing until it is read out: then OFLO, \
             and for a half also INV and a NaN."
        }
        Family::Matrix => {
            "Unit u owns accumulators 2u and 2u + 1 and weight registers 4u to 4u + 3. Two units \
             are an engine, and four engines a set. Partial sums enter at the last engine in use \
             and results leave from the first. `mode` is a name from `poplar/TileConstants.hpp`: \
             `TAMP_F16V4_E4_P2` is four engines at phase 2, and `TSLIC_F16V4_1x3_W1` three engines \
             on weight register 1. With four engines, AMP takes partial sums in during one round \
             of phases, adds to them during the next, and gives them out during the third."
        }
        Family::Random => {
            "Each worker has a xoroshiro128aox generator, which each of these advances by two \
             steps. It gives only zeros until `$PRNG_SEED` or its state is written."
        }
        Family::Exchange => {
            "These run in a case with `[[tiles]]`, and stop a tile that runs alone. The ISA does not \
             describe them: they come from third-party observation."
        }
    }
}
