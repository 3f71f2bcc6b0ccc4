// Casts f32 to f16 with stochastic rounding. A value goes to each of the halves around it with a
// probability that makes it right on average, so small updates are not always lost.
//
// `stochastic_cast` is a Poplar MultiVertex: all six workers start at it, with the same state at
// $mvertex_base. The length is in quads, of four values each. The input is 16-byte aligned and in
// interleaved memory, the only kind that a 128-bit load can read.

#include "poplar/TileConstants.hpp"

// The vertex state, in words.
#define STATE_IN 0
#define STATE_OUT 1
#define STATE_QUADS 2
#define STATE_SEED 3

#define quad m0
#define quads m1
#define in m2
#define out m3
#define scratch m4

    .section .text.stochastic_cast, "ax", @progbits
    .worker
    .globl stochastic_cast
    .type stochastic_cast, @function
    .p2align 2
stochastic_cast:
    // Worker n takes quads n, n + 6, n + 12 ...
    get $quad, $WSR
    and $quad, $quad, CSR_W_WSR__CTXTID_M1__MASK
    ld32 $in, $mvertex_base, STATE_IN
    ld32 $out, $mvertex_base, STATE_OUT
    ld32 $quads, $mvertex_base, STATE_QUADS

    // Each worker has its own generator, which gives only zeros until it is seeded: here with
    // seed + n. Nothing moves $m to $a, so the sum goes through the scratch at $mworker_base.
    ld32 $scratch, $mvertex_base, STATE_SEED
    add $scratch, $scratch, $quad
    st32 $scratch, $mworker_base, 0
    ld32 $a0, $mworker_base, 0
    uput $PRNG_SEED, $a0

    // $FP_CTL is set afresh at every launch, so there is no need to restore it.
    uget $a0, $FP_CTL
    setzi $a1, 1 << CSR_S_FP_ICTL__ESR__SHIFT
    or $a0, $a0, $a1
    uput $FP_CTL, $a0

    // Every narrowing instruction now draws from the generator once, whatever its operands.
    bri 2f
1:  ld128 $a0:3, $in, $quad         // An offset counts items: 16 bytes here, and 8 in the store.
    f32v4tof16 $a4:5, $a0:3
    st64 $a4:5, $out, $quad
    add $quad, $quad, CTXT_WORKERS
2:  cmpult $scratch, $quad, $quads
    brnz $scratch, 1b
    exitz $mzero
    .size stochastic_cast, . - stochastic_cast
