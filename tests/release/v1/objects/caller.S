// Launches `fill`, of callee.S, on every worker.
    .section .text.caller, "ax", @progbits
    .supervisor
    .globl main
    .type main, @function
main:
    setzi $m1, entries
    ld32 $m1, $m1, $mzero, 0
    runall $m1, $mzero, 0
    sync TEXCH_SYNCZONE_LOCAL
    br $lr
    .size main, . - main

    .section .rodata
    .p2align 2
entries:
    .long fill

    .bss
    .p2align 2
    .globl squares
    .type squares, @object
squares:
    .space 24
    .size squares, 24
