// The softmax step of blocked attention. For each row of f16 scores x it gives
//
//   weight[key] = exp(scale * (x[key] - max(x)))   f16, not normalised, zero in the padding
//   maximum     = scale * max(x)                   f32
//   sum         = the sum of the weights           f32
//
// Call it on the supervisor with
//
//   $m2  the output: weights, then every maximum, then every sum
//   $m3  the scores, all finite; the padding may hold anything
//   $m4  the number of rows
//   $m5  the number of keys in a row, from 1 up to the padded length
//
// and assemble it with
//
//   ATTENTION_SOFTMAX_SYMBOL      the name of the function
//   ATTENTION_KEY_BLOCK_COLUMNS   the padded length of a row, a multiple of 16
//   ATTENTION_SCALE_BITS          the scale, as the bits of an f32
//
// ATTENTION_FULL_BLOCK, a promise that there is no padding, is allowed but not needed.
//
// Scores and weights are 8-byte aligned and stored as [panel][row][16 keys], the order that the
// matrix unit consumes. So a row is a series of 32-byte pieces, 32 * rows bytes apart.

#include "arch/gc_tile_defines.h"

#define PANELS (ATTENTION_KEY_BLOCK_COLUMNS / 16)

// What the supervisor tells the workers. Load and store offsets count items, here words, not bytes.
#define JOB_OUT 0
#define JOB_SCORES 1
#define JOB_ROWS 2
#define JOB_KEYS 3
#define JOB_SEGMENT_PANELS 4
#define JOB_BYTES 24 // The stack stays 8-byte aligned.

// ---------------------------------------------------------------------------------------------
// The supervisor has no floating-point registers. It describes the job and starts the workers.

    .section .text.ATTENTION_SOFTMAX_SYMBOL, "ax", @progbits
    .supervisor
    .globl ATTENTION_SOFTMAX_SYMBOL
    .type ATTENTION_SOFTMAX_SYMBOL, @function
    .p2align 2
ATTENTION_SOFTMAX_SYMBOL:
    add $sp, $sp, -JOB_BYTES
    st32 $m2, $sp, JOB_OUT
    st32 $m3, $sp, JOB_SCORES
    st32 $m4, $sp, JOB_ROWS
    st32 $m5, $sp, JOB_KEYS

    // Floating-point addition is not associative, so the order of the sum is part of the contract.
    // A row is summed in three segments if it has 128 keys or more and rows % 6 is 1 to 4.
    // There is no integer divide: rows / 6 is (rows * 43691) >> 18.
    setzi $m0, 43691
    mul $m0, $m0, $m4
    shr $m0, $m0, 18
    mul $m0, $m0, -CTXT_WORKERS
    add $m0, $m0, $m4               // rows % 6
    add $m0, $m0, -1
    cmpult $m0, $m0, 4              // Unsigned, so one comparison tests both ends of the range.
    cmpult $m1, $m5, 128
    andc $m0, $m0, $m1              // $m0 and not $m1
    setzi $m1, PANELS
    setzi $m2, (PANELS + 2) / 3
    movnz $m1, $m0, $m2             // A select with no branch: if $m0 is not zero, $m1 = $m2.
    st32 $m1, $sp, JOB_SEGMENT_PANELS

    // All six workers start at the same address, and find the job at $mvertex_base.
    setzi $m0, softmax_rows
    runall $m0, $sp, 0
    sync TEXCH_SYNCZONE_LOCAL       // Waits until every worker has exited.
    add $sp, $sp, JOB_BYTES
    br $lr
    .size ATTENTION_SOFTMAX_SYMBOL, . - ATTENTION_SOFTMAX_SYMBOL

// ---------------------------------------------------------------------------------------------
// Worker n takes rows n, n + 6, n + 12 ... and makes three passes over each: maximum, weights, sum.
//
// A worker has two pipelines. Main does addresses, branches, loads and stores with the $m
// registers; aux does floating point with the $a registers. A bundle, { main ; aux }, issues one
// instruction to each in the time of one. Both halves read their operands before either writes.

// The preprocessor expands a name after a `$`, which is how registers get names.
#define row m0
#define rows m1
#define whole_panels m2 // Panels with 16 valid keys.
#define tail_keys m3    // Valid keys in the panel after those.
#define hop m4          // From a panel's last four keys to the next panel's first, in 8-byte items.
#define score_base m5   // Where this row starts in the first panel.
#define weight_base m6
#define read_at m7      // Byte offsets from those bases.
#define write_at m8
#define count m9
#define left m10        // A worker never returns and needs no stack, so $lr and $sp are free.
#define scratch m11

// One $a register holds two halves or one float. An even-odd pair holds twice that.
#define quad a0:1
#define peak a6:7

    .worker
    .type softmax_rows, @function
    .p2align 3
softmax_rows:
    get $row, $WSR
    and $row, $row, CSR_W_WSR__CTXTID_M1__MASK  // This worker's number, 0 to 5.
    ld32 $rows, $mvertex_base, JOB_ROWS
    ld32 $tail_keys, $mvertex_base, JOB_KEYS
    shr $whole_panels, $tail_keys, 4
    and $tail_keys, $tail_keys, 15
    shl $hop, $rows, 2
    add $hop, $hop, -3

    // f16v4mix computes low * x + high * y, with its two f16 factors in $TAS. We want
    // scale * x - scale * peak. Constants reach the aux side as bits: nothing moves $m to $a.
    ldconst $a0, ATTENTION_SCALE_BITS
    f32tof16 $a0, $a0
    f16v2sub $a1, $azero, $a0
    sort4x16lo $a0, $a0, $a1        // The low halves of both, side by side.
    uput $TAS, $a0

// A launch clears nothing: the accumulators hold whatever the previous vertex left there.
.macro CLEAR_ACCUMULATORS
    setzi $a0, 1 << CSR_W_FP_CLR__ZAACC__SHIFT
    uput $FP_CLR, $a0
.endm
    CLEAR_ACCUMULATORS

.Lnext_row:
    cmpult $scratch, $row, $rows
    brz $scratch, .Lexit
    shl $scratch, $row, 5
    ld32 $score_base, $mvertex_base, JOB_SCORES
    add $score_base, $score_base, $scratch
    ld32 $weight_base, $mvertex_base, JOB_OUT
    add $weight_base, $weight_base, $scratch

    // ----- Pass 1: the maximum -----
    // ldb16 copies one half into both lanes. The first key is as good a start as any.
    ldb16 $a6, $score_base, 0
    { zero $read_at ; mov $a7, $a6 }

    // rpt runs the bundles after it `count` times, perhaps none, with no cost for the loop. Its
    // second operand is their number less one. They must be 8-byte aligned, and a bundled rpt on
    // an 8-byte boundary makes them so.
    //
    // A `step` load reads base + offset, then advances the offset by some items. Each f16v4max
    // sees the $quad of the bundle before, so one more is due after the loop.
    .p2align 3
    { rpt $whole_panels, (2f - 1f) / 8 - 1           ; mov $quad, $peak }
1:  { ld64step $quad, $score_base, $read_at+=, 1     ; f16v4max $peak, $peak, $quad }
    { ld64step $quad, $score_base, $read_at+=, 1     ; f16v4max $peak, $peak, $quad }
    { ld64step $quad, $score_base, $read_at+=, 1     ; f16v4max $peak, $peak, $quad }
    { ld64step $quad, $score_base, $read_at+=, $hop  ; f16v4max $peak, $peak, $quad }
2:
    // The tail goes key by key, so the padding is never read. Only $a0 changes, and the stale
    // keys in $a1 do no harm to a maximum.
    { rpt $tail_keys, 0                              ; fnop }
    { ldb16step $a0, $score_base, $read_at+=, 1      ; f16v4max $peak, $peak, $quad }
    f16v4max $peak, $peak, $quad

    // Fold four lanes into one value, and leave that in all four.
    f16v2max $a6, $a6, $a7
    swap16 $a7, $a6
    f16v2max $a6, $a6, $a7
    { zero $read_at ; mov $a7, $a6 }

    // ----- Pass 2: the weights -----
    // f16v4mix works in f32, so x - peak cannot overflow. It leaves its result in the accumulators
    // and returns the one before; f16v4gacc collects the last. The digits number a panel's quads.
.macro EXP_QUAD low, high
    f16v2exp \low, \low
    f16v2exp \high, \high
.endm
    zero $write_at
    brz $whole_panels, .Lpad
    add $count, $whole_panels, -1   // brnzdec tests before it decrements: n gives n + 1 passes.
.Lweigh_panel:
    ld64step $quad, $score_base, $read_at+=, 1
    { ld64step $quad, $score_base, $read_at+=, 1     ; f16v4mix $azeros, $quad, $peak }  // 0 in
    { ld64step $quad, $score_base, $read_at+=, 1     ; f16v4mix $a2:3, $quad, $peak }    // 0 out
    { ld64step $quad, $score_base, $read_at+=, $hop  ; f16v4mix $a4:5, $quad, $peak }    // 1 out
    EXP_QUAD $a2, $a3
    { st64step $a2:3, $weight_base, $write_at+=, 1   ; f16v4mix $a2:3, $quad, $peak }    // 2 out
    EXP_QUAD $a4, $a5
    { st64step $a4:5, $weight_base, $write_at+=, 1   ; f16v4gacc $a4:5 }                 // 3 out
    EXP_QUAD $a2, $a3
    { st64step $a2:3, $weight_base, $write_at+=, 1   ; f16v2exp $a4, $a4 }
    f16v2exp $a5, $a5
    st64step $a4:5, $weight_base, $write_at+=, $hop
    brnzdec $count, .Lweigh_panel

    // Zero all the other panels, and then write the tail over the start of the first. A rpt body
    // holds only bundles, so fnop fills the aux half.
.Lpad:
    setzi $count, PANELS
    sub $count, $count, $whole_panels
    .p2align 3
    { rpt $count, (2f - 1f) / 8 - 1                      ; fnop }
1:  { st64step $azeros, $weight_base, $write_at+=, 1     ; fnop }
    { st64step $azeros, $weight_base, $write_at+=, 1     ; fnop }
    { st64step $azeros, $weight_base, $write_at+=, 1     ; fnop }
    { st64step $azeros, $weight_base, $write_at+=, $hop  ; fnop }
2:
    // The contract has the tail computed in f32 steps, with the scale at full precision.
    ldconst $a4, ATTENTION_SCALE_BITS
    f16v2tof32 $a2:3, $a6
    f32v2mul $a2:3, $a4:B, $a2:3    // `:B` broadcasts $a4. Both lanes are now scale * peak.

.macro WEIGH_PAIR
    f16v2tof32 $a0:1, $a0
    f32v2mul $a0:1, $a4:B, $a0:1
    f32v2sub $a0:1, $a0:1, $a2:3
    f32v2tof16 $a0, $a0:1
    f16v2exp $a0, $a0
.endm
    shr $count, $tail_keys, 1
    bri 2f
1:  ld32 $a0, $score_base, $read_at, 0
    WEIGH_PAIR
    st32step $a0, $weight_base, $read_at+=, 1
2:  brnzdec $count, 1b              // Entered at its test, the loop makes exactly `count` passes.

    // The narrowest store is a word, so an odd last weight is stored with the zero that follows it.
    and $scratch, $tail_keys, 1
    brz $scratch, .Lsum
    ldb16 $a0, $score_base, $read_at, 0
    WEIGH_PAIR
    sort4x16lo $a0, $a0, $azero
    st32 $a0, $weight_base, $read_at, 0

    // ----- Pass 3: the sum -----
    // Within a segment the even and the odd keys are summed apart, in order, and then added.
    // f16v4acc adds four halves to four f32 accumulators; with $a1 zero it uses just two.
    // The padding is zero by now, so whole panels can be summed.
#define word_hop write_at
#define total a3
.Lsum:
    shl $word_hop, $hop, 1
    add $word_hop, $word_hop, -1
    setzi $left, PANELS
    { zero $read_at ; zero $total }
.Lsum_segment:
    ld32 $count, $mvertex_base, JOB_SEGMENT_PANELS
    min $count, $count, $left
    sub $left, $left, $count
    CLEAR_ACCUMULATORS
    .p2align 3
    { rpt $count, (2f - 1f) / 8 - 1                      ; zero $quad }
1:  .rept 7
    { ld32step $a0, $weight_base, $read_at+=, 1          ; f16v4acc $quad }
    .endr
    { ld32step $a0, $weight_base, $read_at+=, $word_hop  ; f16v4acc $quad }
2:  f16v4acc $quad
    f32v2gina $a0:1, $azeros, 0     // Reads two accumulators out, and shifts zeros in.
    f32add $a0, $a0, $a1
    f32add $total, $total, $a0
    brnz $left, .Lsum_segment

    // The maxima follow the weights, and the sums follow the maxima.
    ld32 $weight_base, $mvertex_base, JOB_OUT
    setzi $scratch, ATTENTION_KEY_BLOCK_COLUMNS * 2
    mul $scratch, $scratch, $rows
    st32 $a2, $weight_base, $scratch, $row
    add $count, $rows, $row
    st32 $total, $weight_base, $scratch, $count

    add $row, $row, CTXT_WORKERS
    bri .Lnext_row

.Lexit:
    exitz $mzero                    // Always exits. The operand only sets a status: true.
    .size softmax_rows, . - softmax_rows
