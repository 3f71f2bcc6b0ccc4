// Casts f16 values to the three 8-bit "gfloat" formats of PopLibs. Each value is multiplied by a
// scale and then cut, not rounded, to a sign and seven bits:
//
//   ONE___FIVE___TWO___GF8     the upper byte of the half
//   MIN___NORM___ALIGN___GF8   fewer exponent bits and more fraction, at the bottom of the range
//   MAX___NORM___ALIGN___GF8   1-5-2 with a bias of 16, so the top exponent holds ordinary numbers
//
// Each format is a Poplar supervisor vertex: an ordinary function, called on the supervisor with
// the address of its state in $m0. All three are always built, whichever of PopLibs'
// POPFLOAT_ENABLE_GF16_CLASS_FP8_* switches are defined.

#include "poplar/StackSizeDefs.hpp"
#include "poplar/TileConstants.hpp"

// The vertex state, in bytes. A quad is four values. Their number is given already divided by six,
// because the tile has no integer divide.
#define STATE_PARAMETERS 0
#define STATE_IN 4           // 8-byte aligned
#define STATE_OUT 8          // 4-byte aligned
#define STATE_QUADS_EACH 12  // u16: quads / 6
#define STATE_QUADS_SPARE 14 // u8: quads % 6
#define STATE_TAIL 15        // u8: values % 4

// The fields of the parameter block that matter here, in bytes.
#define PARAMETER_HALF_SCALE 52
#define PARAMETER_KEEP_MASK 64 // Min-norm: the seven bits to keep, in each of four lanes.
#define PARAMETER_SHIFT 104    // Min-norm: how far they are from bit 0.

// The preprocessor expands a name after a `$`, which is how registers get names.
// $m registers belong to the main pipeline: addresses, integers, branches, loads and stores.
#define in m0
#define out m1
#define count m2
#define worker_id m3
#define parameters m4
#define bytes m5 // The four results of a quad.
#define low m6
#define high m7
#define scratch m8
#define shift m9
#define sign_bits m10 // A worker never returns and needs no stack, so $lr and $sp are free.

// $a registers belong to the aux pipeline, which does floating point. A pair holds four halves.
#define quad a0:1
#define scale a4

// ---------------------------------------------------------------------------------------------
// A format is two macros. PREPARE runs once. ENCODE turns the scaled $quad into $bytes.
//
// A bundle, { main ; aux }, issues one instruction to each pipeline in the time of one. Both halves
// read their operands before either writes. `atom` copies an $a register to an $m register, and
// sort8x8hi and sort8x8lo gather the upper or the lower bytes of four halves.

.macro PREPARE_ONE_FIVE_TWO
.endm

.macro ENCODE_ONE_FIVE_TWO
    atom $low, $a0
    atom $high, $a1
    sort8x8hi $bytes, $low, $high
.endm

.macro PREPARE_MIN_NORM
    ld64 $a6:7, $parameters, PARAMETER_KEEP_MASK / 8    // Offsets count items, not bytes.
    ld32 $shift, $parameters, PARAMETER_SHIFT / 4
    ldconst $sign_bits, 0x80808080  // No immediate is this wide, so ldconst is two instructions.
.endm

.macro ENCODE_MIN_NORM
    and64 $a2:3, $quad, $a6:7
    // This format gives zero no sign, and -0 + 0 is +0.
    { atom $low, $a2   ; f16v4add $quad, $quad, $azeros }
    atom $high, $a3
    shr $low, $low, $shift
    shr $high, $high, $shift
    sort8x8lo $bytes, $low, $high
    atom $low, $a0
    atom $high, $a1
    sort8x8hi $scratch, $low, $high
    and $scratch, $scratch, $sign_bits
    or $bytes, $bytes, $scratch
.endm

.macro PREPARE_MAX_NORM
    or $a6, $azero, 0x04000000      // The bounds of a clamp: 0 and the smallest normal half.
.endm

// A bias one greater gives each value the bits of its double, but doubling in f16 would saturate.
// So add to the bits as integers: 0x0400, one exponent step, to a normal value, and its own
// magnitude to a denormal. That is the smaller of the two in either case.
.macro ENCODE_MAX_NORM
    { atom $low, $a0   ; f16v4absadd $a2:3, $quad, $azeros }
    { atom $high, $a1  ; f16v4clamp $a2:3, $a2:3, $a6 }
    f16v4max $a2:3, $a2:3, $azeros  // Prefers a number to a NaN, so a NaN is left as it is.
    atom $scratch, $a2
    add $low, $low, $scratch        // Two lanes at once: neither can carry.
    atom $scratch, $a3
    add $high, $high, $scratch
    sort8x8hi $bytes, $low, $high
.endm

// ---------------------------------------------------------------------------------------------
// The vertex around a format. In a macro, a backslash marks an argument.

#define ENTRY \
    __runCodelet_popfloat__experimental__CastHalfToGf8Supervisor___popfloat__experimental__FormatType__\suffix

.macro CAST_VERTEX format, suffix
    DEF_STACK_USAGE 0 ENTRY
    .section .text.half_to_gf8_\format, "ax", @progbits
    .supervisor
    .globl ENTRY
    .type ENTRY, @function
    .p2align 2
ENTRY:
    // All six workers start at the same address, and find the state at $mvertex_base.
    setzi $m1, cast_\format
    runall $m1, $m0, 0
    sync TEXCH_SYNCZONE_LOCAL       // Waits until every worker has exited.
    br $lr
    .size ENTRY, . - ENTRY

    .worker
    .type cast_\format, @function
cast_\format:
    // Each worker takes one run of quads, and the first few take a spare one too. A quad gives one
    // word, the narrowest store there is, so no two workers ever write to the same word.
    get $worker_id, $WSR
    and $worker_id, $worker_id, CSR_W_WSR__CTXTID_M1__MASK
    ldz16 $count, $mvertex_base, STATE_QUADS_EACH / 2
    ldz8 $high, $mvertex_base, STATE_QUADS_SPARE
    mul $low, $count, $worker_id
    min $scratch, $worker_id, $high
    add $low, $low, $scratch        // The quads that earlier workers take.
    cmpult $scratch, $worker_id, $high
    add $count, $count, $scratch

    ld32 $in, $mvertex_base, STATE_IN / 4
    shl $scratch, $low, 3
    add $in, $in, $scratch
    ld32 $out, $mvertex_base, STATE_OUT / 4
    shl $scratch, $low, 2
    add $out, $out, $scratch

    ld32 $parameters, $mvertex_base, STATE_PARAMETERS / 4
    ld32 $scale, $parameters, PARAMETER_HALF_SCALE / 4
    PREPARE_\format

    // brnzdec branches if its register is not zero, and then decrements it. Entered at that test,
    // the loop makes exactly $count passes. `2f` is the next `2:` and `1b` the previous `1:`.
    bri 2f
1:  ld64step $quad, $mzero, $in+=, 1    // Loads from $mzero + $in, then advances $in by one item.
    f16v4mul $quad, $scale:BL, $quad    // `:BL` broadcasts the low half.
    ENCODE_\format
    st32step $bytes, $mzero, $out+=, 1
2:  brnzdec $count, 1b

    // The last worker never has a spare quad, and its pointers now stand at the tail.
    cmpeq $scratch, $worker_id, CTXT_WORKERS - 1
    ldz8 $count, $mvertex_base, STATE_TAIL
    mul $count, $count, $scratch
    brz $count, 3f

    // Whatever follows the input could raise a floating-point exception, so fill the quad from
    // the one to three real values alone: those at 0, count / 2 and count - 1.
    ldb16 $a0, $in, 0
    shr $scratch, $count, 1
    ldb16 $a1, $in, $scratch
    { add $scratch, $count, -1 ; sort4x16lo $a0, $a0, $a1 }
    ldb16 $a1, $in, $scratch
    f16v4mul $quad, $scale:BL, $quad
    ENCODE_\format

    // The rest of the last word is not ours. Read it, and write it back as it was.
    shl $count, $count, 3
    add $scratch, $mzero, -1
    shl $scratch, $scratch, $count
    ld32 $low, $out, 0
    and $low, $low, $scratch
    andc $bytes, $bytes, $scratch
    or $bytes, $bytes, $low
    st32 $bytes, $out, 0

3:  exitz $mzero                    // Always exits. The operand only sets a status: true.
    .size cast_\format, . - cast_\format
.endm

CAST_VERTEX ONE_FIVE_TWO, ONE___FIVE___TWO___GF8
CAST_VERTEX MIN_NORM, MIN___NORM___ALIGN___GF8
CAST_VERTEX MAX_NORM, MAX___NORM___ALIGN___GF8
