// Runs two vertices in a row, for those that need another to go first.
//
// $m1 and $m2 are their entry points, and $m0 points to the addresses of their two states.

#include "poplar/TileConstants.hpp"

    .text
    .supervisor
    .p2align 2

// Two multi-vertices: in poprand, SetSeed and then one that draws.
    .globl multi_then_multi
multi_then_multi:
    ld32 $m3, $m0, 0
    runall $m1, $m3, 0
    sync TEXCH_SYNCZONE_LOCAL
    ld32 $m3, $m0, 1
    runall $m2, $m3, 0
    sync TEXCH_SYNCZONE_LOCAL
    br $lr

// A worker vertex, then a supervisor vertex: in popfloat, one that fills a parameter block and
// then a cast.
    .globl worker_then_supervisor
worker_then_supervisor:
    ld32 $m3, $m0, 0
    setzi $m4, TMEM_REGION0_BASE_ADDR
    sub $m3, $m3, $m4               // Unlike runall, run takes an offset into memory.
    run $m1, $m3, 0
    sync TEXCH_SYNCZONE_LOCAL
    ld32 $m0, $m0, 1
    br $m2
