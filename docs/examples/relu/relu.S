// y = max(x, 0) on any number of halves.
//
// `relu` is a Poplar MultiVertex: all six workers start at it, with the same state at $mvertex_base.
// It has a bug, on purpose: case.toml passes, and shapes.toml does not.

#include "poplar/TileConstants.hpp"

// The vertex state, in words.
#define STATE_X 0
#define STATE_Y 1
#define STATE_N 2

#define x m0
#define y m1
#define n m2
#define quads m3
#define quad m4
#define at m5
#define scratch m6

    .section .text.relu, "ax", @progbits
    .worker
    .globl relu
    .type relu, @function
relu:
    ld32 $x, $mvertex_base, STATE_X
    ld32 $y, $mvertex_base, STATE_Y
    ld32 $n, $mvertex_base, STATE_N
    shr $quads, $n, 2

    // Worker w takes quads w, w + 6, w + 12 ..., of four halves each.
    get $quad, $WSR
    and $quad, $quad, CSR_W_WSR__CTXTID_M1__MASK
    bri 2f
1:  ld64 $a0:1, $x, $quad
    f16v4max $a0:1, $a0:1, $azeros
    st64 $a0:1, $y, $quad
    add $quad, $quad, CTXT_WORKERS
2:  cmpult $scratch, $quad, $quads
    brnz $scratch, 1b

    // Up to three halves are left, for the worker whose turn it is.
    cmpeq $scratch, $quad, $quads
    brz $scratch, .Lexit
    and $scratch, $n, 3
    brz $scratch, .Lexit
    shl $at, $quads, 3
    and $scratch, $n, 2
    brz $scratch, .Llast
    ld32 $a0, $x, $at, 0
    f16v2max $a0, $a0, $azero
    st32step $a0, $y, $at+=, 1

    // The narrowest store is a word, so a last half is stored with its neighbour as that was.
.Llast:
    ldb16 $a0, $x, $at, 0
    f16v2max $a0, $a0, $azero
    ldb16 $a1, $y, $at, 1
    sort4x16lo $a0, $a0, $a1
    st32 $a0, $y, $at, 0
.Lexit:
    exitz $mzero
    .size relu, . - relu
