// Both halves of a bundle read before either writes, and a fault in one cancels both.

// given m1=@0 @0=f[10 20] a0=f[1 2 3 4]
{ ld32 $a0, $m1, 0 ; f32add $a4, $a0, $a0 }  // => a0=f[10] a4=f[2]
{ st32 $a0, $m1, 0 ; f32add $a0, $a0, $a0 }  // => a0=f[2] @0=f[1]
{ atom $m0, $a0 ; f32add $a0, $a0, $a0 }     // => a0=f[2] m0=f[1]
{ brz $mzero, 1f ; setzi $a4, 7 }
setzi $m0, 1
1:                                           // => a4=7

// Each half reads what the other writes.
// given m2=pack[@0 0 @8] @0=f[10 20] a0=f[1 2 3 4]
{ ldst64pace $a0:1, $a2:3, $m2:3+=, $mzero, 0 ; f32v2add $a2:3, $a0:1, $a0:1 }
// => a0=f[10 20 2 4] @8=f[3 4] m2=pack[@8 0 @16]

// Only a store and the flags survive.
// given m1=@0 a0=f[1 0] FP_CTL=DIV0
{ add $m0, $m1, 1 ; f32div $a2, $a0, $a1 }                 // => stops=FP FP_STS=DIV0
{ st32step $a0, $mzero, $m1+=, 1 ; f32div $a2, $a0, $a1 }  // => stops=FP FP_STS=DIV0 @0=f[1]
{ ld32 $m0, $mzero, 0 ; f32add $a2, $a0, $a0 }             // => stops=INVALID_ADDR
{ ld32 $m0, $mzero, 0 ; f32div $a2, $a0, $a1 }             // => stops=INVALID_ADDR

// An overflow in `f32div` is trapped after both halves have written.
// given m1=1 a0=f[0x7f000000 0.25] FP_CTL=OFLO
{ add $m0, $m1, 1 ; f32div $a2, $a0, $a1 }  // => stops=FP FP_STS=OFLO m0=2 a2=f[inf]

// always stops=INVALID_INSTR
.long 0x00000000              // => says="not an instruction"
.long 0x99e00000, 0x1ad00000  // => says="a bundle must be"
.long 0x99e00000, 0x99e00000  // => says="a bundle must be"
.long 0x9ad00000, 0x99e00000  // => says="a bundle must be"
.long 0x8810f000, 0x9a000000  // m1=@0 => says="both halves of the bundle write $a0"

// ld32step $m0, $m1, $m0+=, 1
.long 0x1c100101  // m0=0 m1=@0 => stops=INVALID_OP says="two operands"

// What a context or an architecture lacks: `fnop`, a bundle, `exitz $mzero` and `sync 2`.
// always stops=INVALID_INSTR
.long 0x1ad00000              // supervisor => says="a supervisor cannot"
.long 0x99e00000, 0x9ad00000  // supervisor => says="a supervisor cannot"
.long 0x43f04000              // supervisor => says="a supervisor cannot"
.long 0x41800002              // => says="a worker cannot"
f8v2tof16 $a0, $a1            // ipu2 => says="does not exist on ipu2"
swap8 $a0, $a1                // ipu2 => says="does not exist on ipu2"

swap8 $m0, $m1  // ipu2 m1=b[00 11 22 33] => m0=b[11 00 33 22]
