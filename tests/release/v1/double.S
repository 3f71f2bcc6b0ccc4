// Doubles the four halves at $m0 into $m1.
.macro TWICE pair
    f16v4add \pair, \pair, \pair
.endm

    .globl main
main:
    ld64 $a0:1, $m0, $mzero, 0
    TWICE $a0:1
store:
    st64 $a0:1, $m1, $mzero, 0
idle:
    exitz $mzero
