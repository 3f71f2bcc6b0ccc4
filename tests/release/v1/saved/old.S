// Stores the addresses that it was given, and the absolute values of `x`.
    .globl main
main:
    ld32 $m0, $mvertex_base, $mzero, 0
    st32 $m0, $m1, $mzero, 2
    st32 $m1, $m1, $mzero, 3
    ld64 $a0:1, $m0, $mzero, 0
    f16v4absmax $a0:1, $a0:1, $azeros
    st64 $a0:1, $m1, $mzero, 0
    exitz $mzero
