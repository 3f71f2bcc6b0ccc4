// softmax(beta * x) along the innermost axis of a strided 4-D f32 tensor, for any vector length.
//
// Each pass takes four vectors at a time under a predicate-as-counter, which also covers the tail.
// The roundings of the exponent and of the sum are carried along, so that the error grows neither
// with the spread of a row nor with its length.

#include "streaming.h"

#define out x0
#define scores x1
#define shape x2
#define score_strides x3
#define out_strides x4
#define keys x5
#define row x6
#define key x7
#define za_slice w8
#define row_scores x9
#define row_out x10
#define rest x11

#define maximum z20.s
#define beta z21.s
#define log2_e z22.s
#define ln2_high z23.s
#define ln2_low z24.s
#define cutoff z25.s
#define one z26.s
#define c1 z27.s
#define c2 z28.s
#define c3 z29.s
#define c4 z30.s
#define c5 z31.s

// Takes one axis off the row number in `rest`, and moves both row pointers along it.
.macro INDEX_AXIS axis
    ldr x12, [shape, #8 * \axis]
    cbz x12, .Ldone
    udiv x13, rest, x12
    msub x12, x13, x12, rest
    mov rest, x13
    ldr x13, [score_strides, #8 * \axis]
    madd row_scores, x12, x13, row_scores
    ldr x13, [out_strides, #8 * \axis]
    madd row_out, x12, x13, row_out
.endm

.macro FOR_EACH_GROUP from
    mov key, #0
1:  whilelo pn8.s, key, keys, vlx4
    ld1w {z0.s-z3.s}, pn8/z, [\from, key, lsl #2]
.endm

.macro NEXT_GROUP
    incw key, all, mul #4
    cmp key, keys
    b.lo 1b
.endm

// Applies a step to each vector of a group.
.macro EACH step
    \step z0.s, z4.s, z8.s, z12.s, z16.s
    \step z1.s, z5.s, z9.s, z13.s, z17.s
    \step z2.s, z6.s, z10.s, z14.s, z18.s
    \step z3.s, z7.s, z11.s, z15.s, z19.s
.endm

// x + low = (x - maximum) * beta, and n = x / ln 2.
.macro EXPONENT x, low, n, e, sum
    fsub \n, \x, maximum
    fsub \e, \n, \x                 // Two-sum: what the subtraction rounded away.
    fsub \low, \n, \e
    fsub \low, \x, \low
    fadd \e, \e, maximum
    fsub \low, \low, \e
    fmul \x, \n, beta
    fnmsb \n, p0/m, beta, \x        // What the product rounded away.
    fmad \low, p0/m, beta, \n
    fmul \n, \x, log2_e
.endm

// e = exp(x + low), as 2^n times a polynomial in what is left.
.macro EXPONENTIAL x, low, n, e, sum
    fcmlt p1.s, p0/z, \x, cutoff
    fmls \x, p0/m, \n, ln2_high
    fmls \low, p0/m, \n, ln2_low
    fadd \x, \x, \low
    mov \e, p0/m, c5
    .irp coefficient, c4, c3, c2, c1, one
    fmad \e, p0/m, \x, \coefficient
    .endr
    fcvtzs \n, p0/m, \n
    fscale \e, p0/m, \e, \n
    mov \e, p1/m, #0
.endm

// Sums start at 1, which no term exceeds, so `low` is exactly what each addition rounds away.
.macro START_SUM x, low, n, e, sum
    fmov \sum, #1.0
.endm

.macro ADD_TO_SUM x, low, n, e, sum
    fadd \x, \sum, \e
    fsub \low, \x, \sum
    fsub \low, \e, \low
    mov \sum, p0/m, \x
.endm

.macro FINISH_SUM x, low, n, e, sum
    fsub \sum, \sum, one
    fadd \sum, \sum, \low
.endm

.macro LOWEST x, low, n, e, sum
    dupm \low, #0xff800000          // Minus infinity.
    dupm \e, #0xff800000
.endm

.macro CLEAR x, low, n, e, sum
    mov \x, #0
.endm

.macro NORMALISE x, low, n, e, sum
    fdiv \x, p0/m, \x, z16.s
.endm

STREAMING_FUNCTION softmax_native
    mov beta, w15
    fmov one, #1.0
    SPLAT ld1rw, log2_e, .float, 1.442695
    SPLAT ld1rw, ln2_high, .float, 0.693115234375
    SPLAT ld1rw, ln2_low, .float, 3.1946183e-5
    SPLAT ld1rw, cutoff, .float, -87.0
    // A minimax fit of exp on [-0.347, 0.347], with a relative error below 1.6 * 2^-24.
    SPLAT ld1rw, c1, .float, 0.9999997
    SPLAT ld1rw, c2, .float, 0.49999145
    SPLAT ld1rw, c3, .float, 0.16667642
    SPLAT ld1rw, c4, .float, 0.041898496
    SPLAT ld1rw, c5, .float, 0.00829021
    mov za_slice, #0
    ldr keys, [shape]
    mov row, #0

.Lrow:
    mov rest, row
    mov row_scores, scores
    mov row_out, out
    INDEX_AXIS 1
    INDEX_AXIS 2
    INDEX_AXIS 3
    cbnz rest, .Ldone

    // Every row starts again from minus infinity, and so do the lanes past its end.
    EACH LOWEST
    FOR_EACH_GROUP row_scores
    sel {z0.s-z3.s}, pn8, {z0.s-z3.s}, {z4.s-z7.s}
    fmax {z12.s-z15.s}, {z12.s-z15.s}, {z0.s-z3.s}
    NEXT_GROUP
    fmax {z12.s-z13.s}, {z12.s-z13.s}, {z14.s-z15.s}
    fmax z12.s, p0/m, z12.s, z13.s
    fmaxv s12, p0, z12.s
    mov maximum, s12

    EACH START_SUM
    zero {za}
    FOR_EACH_GROUP row_scores
    EACH EXPONENT
    frintn {z8.s-z11.s}, {z8.s-z11.s}
    EACH EXPONENTIAL
    st1w {z12.s-z15.s}, pn8, [row_out, key, lsl #2]
    EACH CLEAR
    sel {z12.s-z15.s}, pn8, {z12.s-z15.s}, {z0.s-z3.s}
    EACH ADD_TO_SUM
    fadd za.s[za_slice, 0, vgx4], {z4.s-z7.s}
    NEXT_GROUP
    mova {z4.s-z7.s}, za.s[za_slice, 0, vgx4]
    EACH FINISH_SUM
    fadd z16.s, z16.s, z17.s
    fadd z18.s, z18.s, z19.s
    fadd z16.s, z16.s, z18.s
    faddv s16, p0, z16.s
    mov z16.s, s16

    FOR_EACH_GROUP row_out
    EACH NORMALISE
    st1w {z0.s-z3.s}, pn8, [row_out, key, lsl #2]
    NEXT_GROUP

    add row, row, #1
    b .Lrow
.Ldone:
    RETURN
