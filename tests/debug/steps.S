// Adds ADDEND to the first two words of y. Each step of steps.toml builds it afresh.

.macro BUMP index, by
    ld32 $m1, $m0, $mzero, \index
    add $m1, $m1, \by
    stm32 $m1, $m0, $m2
.endm

    .supervisor
    .globl idle
idle:
    br $lr

    .worker
    .globl bump
bump:
    ld32 $m0, $mvertex_base, $mzero, 0
    setzi $m2, 0
    BUMP 0, ADDEND
    setzi $m2, 1
second:
    BUMP 1, ADDEND
    exitz $mzero
