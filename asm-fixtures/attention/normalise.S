// The last step of an attention head: divides each row of P V by the sum of that row's weights.
//
// `normalise` is a Poplar MultiVertex. The matrix is f16 and stored as [panel][row][16 columns], and
// the sums are f32. Worker n takes rows n, n + 6, n + 12 ...

#include "poplar/TileConstants.hpp"

// The vertex state, in words.
#define STATE_MATRIX 0
#define STATE_SUMS 1
#define STATE_ROWS 2
#define STATE_PANELS 3

#define row m0
#define rows m1
#define at m2
#define panels m3
#define panel_bytes m4
#define scratch m5

#define factor a4

    .section .text.normalise, "ax", @progbits
    .worker
    .globl normalise
    .type normalise, @function
normalise:
    get $row, $WSR
    and $row, $row, CSR_W_WSR__CTXTID_M1__MASK
    ld32 $rows, $mvertex_base, STATE_ROWS
    shl $panel_bytes, $rows, 5
    bri .Lmore_rows
.Lrow:
    ld32 $scratch, $mvertex_base, STATE_SUMS
    ld32 $factor, $scratch, $row
    { ld32 $at, $mvertex_base, STATE_MATRIX ; f32oox $factor, $factor }  // One over the sum.
    shl $scratch, $row, 5
    add $at, $at, $scratch
    ld32 $panels, $mvertex_base, STATE_PANELS
    bri .Lmore_panels
.Lpanel:
    .irp pair, 0, 1, 2, 3, 4, 5, 6, 7
        ld32 $a0, $at, \pair
        f16v2tof32 $a0:1, $a0
        f32v2mul $a0:1, $factor:B, $a0:1
        f32v2tof16 $a0, $a0:1
        st32 $a0, $at, \pair
    .endr
    add $at, $at, $panel_bytes
.Lmore_panels:
    brnzdec $panels, .Lpanel
    add $row, $row, CTXT_WORKERS
.Lmore_rows:
    cmpult $scratch, $row, $rows
    brnz $scratch, .Lrow
    exitz $mzero
    .size normalise, . - normalise
