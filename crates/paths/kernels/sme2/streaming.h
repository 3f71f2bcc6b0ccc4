// What the SME2 kernels share.

    .arch armv9-a+sme2

// Starts a function whose f32 argument ends up in w15, since entering streaming mode clears every
// vector register. Callers must have no live ZA state.
.macro STREAMING_FUNCTION name
    .text
    .globl \name
    .type \name, %function
    .p2align 2
\name:
    stp d8, d9, [sp, #-64]!
    stp d10, d11, [sp, #16]
    stp d12, d13, [sp, #32]
    stp d14, d15, [sp, #48]
    fmov w15, s0
    smstart
    ptrue p0.b
.endm

.macro RETURN
    smstop
    ldp d14, d15, [sp, #48]
    ldp d12, d13, [sp, #32]
    ldp d10, d11, [sp, #16]
    ldp d8, d9, [sp], #64
    ret
.endm

// Fills a vector with a constant. Uses x16.
.macro SPLAT load, vector, type, value
    .pushsection .rodata
    .p2align 3
.Lconstant\@:
    \type \value
    .popsection
    adr x16, .Lconstant\@
    \load {\vector}, p0/z, [x16]
.endm
