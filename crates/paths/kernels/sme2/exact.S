// The attention softmax and the GF8 casts with the IPU's roundings, for any vector length.

#include "streaming.h"

#define PANEL 16
#define WORKERS 6
#define SEGMENTS 3
#define MIN_NORM 1
#define MAX_NORM 2

#define out x0
#define scores x1
#define step x2
#define rows x3
#define keys x4
#define columns x5
#define row x6
#define key x7
#define index x8
#define segment_length x9
#define end x10

#define chunk p1
#define valid p2
#define pair p3

// index = where `key` of `row` lies in a matrix of [panel][row][PANEL].
.macro LOCATE
    lsr index, key, #4
    madd index, index, rows, row
    lsl index, index, #4
    bfxil index, key, #0, #4
.endm

// Loads scores into the 64-bit lanes of z0, as f32.
.macro LOAD_SCORES
    LOCATE
    whilelo valid.d, key, keys
    and valid.b, p0/z, valid.b, chunk.b
    ld1h {z0.d}, valid/z, [scores, index, lsl #1]
    fcvt z0.s, valid/m, z0.h
.endm

// z0 = exp(z0), from f16 to f16. Streaming mode has no gather to read a table with, and f32 is not
// precise enough to round every result correctly, so this is a Taylor series in f64.
.macro EXPONENTIAL
    fcvt z0.d, valid/m, z0.h
    fmax z0.d, valid/m, z0.d, z28.d
    fmul z1.d, z0.d, z29.d
    frintn z1.d, valid/m, z1.d
    fmls z0.d, valid/m, z1.d, z30.d
    mov z2.d, z27.d
    .irp coefficient, z26.d, z25.d, z24.d, z23.d, z22.d, z21.d, z20.d, z19.d, z18.d, z18.d
    fmad z2.d, valid/m, z0.d, \coefficient
    .endr
    fcvtzs z1.d, valid/m, z1.d
    fscale z2.d, valid/m, z2.d, z1.d
    mov z0.d, #0
    fcvt z0.h, valid/m, z2.d
.endm

STREAMING_FUNCTION softmax_exact
    mov w3, w3                      // The upper halves of 32-bit arguments are undefined.
    mov w4, w4
    mov w5, w5
    mov z16.s, w15                  // The scale, and in z17 the scale rounded to f16.
    fcvt z17.h, p0/m, z16.s
    fcvt z17.s, p0/m, z17.h

    // z18 to z27 = 1 / 1! to 1 / 10!.
    fmov z18.d, #1.0
    fmov z0.d, #1.0
    mov z1.d, z18.d
    .irp coefficient, z19.d, z20.d, z21.d, z22.d, z23.d, z24.d, z25.d, z26.d, z27.d
    fadd z0.d, z0.d, z18.d
    fdiv z1.d, p0/m, z1.d, z0.d
    mov \coefficient, z1.d
    .endr
    fmov z28.d, #-20.0              // Its exponential rounds to zero.
    SPLAT ld1rd, z29.d, .double, 1.4426950408889634
    SPLAT ld1rd, z30.d, .double, 0.6931471805599453

    // A step takes a vector of keys, but never more than a panel.
    ptrue pair.s, vl2
    mov x11, #PANEL
    whilelo chunk.d, xzr, x11
    cntp step, p0, chunk.d

    // Long rows are summed in three segments if six workers would share them badly.
    mov segment_length, columns
    mov x11, #WORKERS
    udiv x12, rows, x11
    msub x12, x12, x11, rows
    sub x12, x12, #1
    cmp x12, #4
    b.hs 1f
    cmp keys, #128
    b.lo 1f
    mov x11, #SEGMENTS * PANEL
    add x12, columns, #SEGMENTS * PANEL - 1
    udiv x12, x12, x11
    lsl segment_length, x12, #4
1:  mov row, #0

.Lrow:
    dupm z4.s, #0xff800000          // Minus infinity.
    mov key, #0
1:  LOAD_SCORES
    fmax z4.s, valid/m, z4.s, z0.s
    add key, key, step
    cmp key, keys
    b.lo 1b
    fmaxv s4, p0, z4.s
    mov z4.s, s4

    // Whole panels use the f16 scale, which makes both products exact.
    and end, keys, #-PANEL
    mov z5.d, z17.d
    mov key, #0
1:  cmp key, end
    b.lo 2f
    mov z5.d, z16.d
2:  LOAD_SCORES
    fmul z0.s, z0.s, z5.s
    fmul z1.s, z4.s, z5.s
    fsub z0.s, z0.s, z1.s
    fcvt z0.h, valid/m, z0.s
    EXPONENTIAL
    st1h {z0.d}, chunk, [out, index, lsl #1]
    add key, key, step
    cmp key, columns
    b.lo 1b

    // Two lanes take the even and the odd keys of each segment, in order, as an IPU worker does.
    mov z6.s, #0
    mov key, #0
1:  add end, key, segment_length
    cmp end, columns
    csel end, end, columns, lo
    mov z7.s, #0
2:  LOCATE
    ld1h {z0.s}, pair/z, [out, index, lsl #1]
    fcvt z0.s, pair/m, z0.h
    fadd z7.s, pair/m, z7.s, z0.s
    add key, key, #2
    cmp key, end
    b.lo 2b
    faddv s7, pair, z7.s
    fadd s6, s6, s7
    cmp key, keys
    b.lo 1b

    mul x11, rows, columns
    add x11, out, x11, lsl #1
    fmul s4, s4, s16
    str s4, [x11, row, lsl #2]
    add x11, x11, rows, lsl #2
    str s6, [x11, row, lsl #2]
    add row, row, #1
    cmp row, rows
    b.lo .Lrow
    RETURN

#define values x1
#define count x2
#define format w3
#define shift w4

STREAMING_FUNCTION cast_exact
    mov w2, w2
    fmov s0, w15
    fcvt h0, s0
    mov z16.h, h0
    fsub z17.h, z16.h, z16.h        // A NaN unless the scale is finite.
    SPLAT ld1rh, z18.h, .hword, 0xfbff
    SPLAT ld1rh, z19.h, .hword, 0x7bff
    SPLAT ld1rh, z20.h, .hword, 0x7ece
    mov z21.h, shift
    // Max-norm doubles on the bits, by adding at most one exponent step.
    mov w5, #0x400
    cmp format, #MAX_NORM
    csel w5, w5, wzr, eq
    mov z22.h, w5
    // The lowest bit pattern that is negative. Min-norm gives zero no sign.
    mov w5, #0x8000
    cmp format, #MIN_NORM
    cinc w5, w5, eq
    mov z23.h, w5

    mov index, #0
1:  whilelo valid.h, index, count
    ld1h {z0.h}, valid/z, [values, index, lsl #1]
    fsub z1.h, z0.h, z0.h
    fcmuo p4.h, p0/z, z1.h, z17.h
    fmul z0.h, z0.h, z16.h
    fclamp z0.h, z18.h, z19.h       // The IPU saturates,
    fabs z1.h, p0/m, z0.h
    umin z1.h, p0/m, z1.h, z22.h
    add z0.h, z0.h, z1.h
    mov z0.h, p4/m, z20.h           // and turns anything that is not finite into its one NaN.
    cmphs p4.h, p0/z, z0.h, z23.h
    lsr z0.h, p0/m, z0.h, z21.h
    and z0.h, z0.h, #0x7f
    mov z1.h, p4/z, #-128
    orr z0.d, z0.d, z1.d
    st1b {z0.h}, valid, [out, index]
    inch index
    cmp index, count
    b.lo 1b
    RETURN
