// Copies where double.S doubles.
    .globl main
main:
    ld64 $a0:1, $m0, $mzero, 0
    st64 $a0:1, $m1, $mzero, 0
    exitz $mzero
