// Worker n stores n * n + 100 in `squares`, of caller.S.
    .worker
    .globl fill
fill:
    get $m0, $WSR
    and $m0, $m0, 7
    call $lr, square
    setzi $m2, offset
    ld32 $m2, $m2, $mzero, 0
    add $m1, $m1, $m2
    setzi $m2, squares
    stm32 $m1, $m2, $m0
    exitz $mzero

    .section .text.square, "ax", @progbits
    .weak square
square:
    mul $m1, $m0, $m0
    br $lr

    .data
    .p2align 2
offset:
    .long 100
