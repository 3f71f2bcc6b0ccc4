// Like old.S, but wrong for negative numbers.
    .globl main
main:
    ld32 $m0, $mvertex_base, $mzero, 0
    st32 $m0, $m1, $mzero, 2
    st32 $m1, $m1, $mzero, 3
    ld64 $a0:1, $m0, $mzero, 0
    st64 $a0:1, $m1, $mzero, 0
    exitz $mzero
