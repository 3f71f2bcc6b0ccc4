// Stores what the case set: registers, a CSR, defines and the vertex state, pointers followed.
#include "keys.h"
.macro PUT register
    st32step \register, $mzero, $m0+=, 1
.endm
.macro PUT_WORD_AT base, index
    ld32 $m1, \base, $mzero, \index
    PUT $m1
.endm

record:
    .irp register, $m1, $m2, $m3, $m4, $a0, $a1
    PUT \register
    .endr
    PUT_WORD_AT $m5, 0
    uget $a0, $FP_CTL
    PUT $a0
    .irp value, NUMBER, TEXT, FLAG, FROM_HEADER, __IPU_ARCH_VERSION__
    setzi $m1, \value
    PUT $m1
    .endr

    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    PUT_WORD_AT $mvertex_base, \index
    .endr
    ld32 $m2, $mvertex_base, $mzero, 12
    PUT_WORD_AT $m2, 0

    PUT_WORD_AT $mvertex_base, 13
    ld32 $m2, $mvertex_base, $mzero, 14
    shl $m2, $m2, 8
    shr $m2, $m2, 8
    PUT_WORD_AT $m2, 0
    PUT_WORD_AT $m2, 1

    PUT_WORD_AT $mvertex_base, 15
    ldz16 $m2, $mvertex_base, $mzero, 32
    shl $m2, $m2, 2
    setzi $m3, 0x4c000
    add $m2, $m2, $m3
    PUT_WORD_AT $m2, 0
    exitz $mzero

    .data
    .p2align 2
table:
    .long 77
