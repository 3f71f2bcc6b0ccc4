// An element-wise kernel in one rpt loop: out = a * x + y, in f16.
//
// `axpy` is a Poplar MultiVertex: all six workers start at it, with the same state at
// $mvertex_base. The length is in quads, of four halves each. The arrays are 8-byte aligned, and x
// and y lie in different memory elements, since one instruction loads from both.

#include "poplar/TileConstants.hpp"

// The vertex state, in words.
#define STATE_X 0
#define STATE_Y 1
#define STATE_OUT 2
#define STATE_QUADS 3
#define STATE_A 4 // f16

#define addresses m0:1
#define count m2
#define offset m3
#define strides m4

#define x a0:1
#define y a2:3
#define result a4:5
#define factor a6

    .section .text.axpy, "ax", @progbits
    .worker
    .globl axpy
    .type axpy, @function
    .p2align 3
axpy:
    // Worker n takes quads n, n + 6, n + 12 ..., which is (quads + 5 - n) / 6 of them.
    // There is no integer divide: v / 6 is (v * 43691) >> 18.
    get $offset, $WSR
    and $offset, $offset, CSR_W_WSR__CTXTID_M1__MASK
    ld32 $count, $mvertex_base, STATE_QUADS
    add $count, $count, CTXT_WORKERS - 1
    sub $count, $count, $offset
    setzi $m5, 43691
    mul $count, $count, $m5
    shr $count, $count, 18
    brz $count, .Lexit

    // tapack packs three addresses into two registers: two to load from and one to store to.
    shl $offset, $offset, 3
    ld32 $m5, $mvertex_base, STATE_X
    ld32 $m6, $mvertex_base, STATE_Y
    ld32 $m7, $mvertex_base, STATE_OUT
    add $m5, $m5, $offset
    add $m6, $m6, $offset
    add $m7, $m7, $offset
    tapack $addresses, $m5, $m6, $m7

    // A `pace` instruction advances each address that it uses. Its last operand has two bits for
    // each: 1 picks the first of the three 10-bit strides in a register.
    setzi $strides, CTXT_WORKERS
    ldb16 $factor, $mvertex_base, 2 * STATE_A

    // In a bundle, { main ; aux }, both halves read before either writes. So a quad is added while
    // the next is loaded, and stored while the next is multiplied. The first load and the last
    // store stand outside the loop, which keeps it from reading past the end.
    ld2x64pace $x, $y, $addresses+=, $strides, 0b0101
    add $count, $count, -1
    .p2align 3
    { rpt $count, (2f - 1f) / 8 - 1                      ; f16v4mul $x, $factor:BL, $x }
1:  { ld2x64pace $x, $y, $addresses+=, $strides, 0b0101  ; f16v4add $result, $x, $y }
    { st64pace $result, $addresses+=, $strides, 0b01     ; f16v4mul $x, $factor:BL, $x }
2:  f16v4add $result, $x, $y
    st64pace $result, $addresses+=, $strides, 0b01
.Lexit:
    exitz $mzero
    .size axpy, . - axpy
