// The size of `inner` is measured from an earlier label, so it ends inside the next section.
    .section .text.first, "ax", @progbits
outer:
    nop
inner:
    exitz $mzero
    .size inner, . - outer

    .section .text.second, "ax", @progbits
    .globl main
main:
    nop
    nop
    exitz $mzero
