// Integer arithmetic.

// given m1=5 m2=-7 m3=0x7fffffff m4=0x80000000
abs $m0, $m2             // => m0=7
abs $m0, $m1             // => m0=5
abs $m0, $m4             // => m0=0
add $m0, $m1, $m2        // => m0=-2
add $m0, $m3, 1          // => m0=0x80000000
add $m0, $m1, 0xffff     // => m0=0x10004
add $m0, $m1, -32768     // => m0=-32763
sub $m0, $m1, $m2        // => m0=12
sub $m0, 0xffff, $m1     // => m0=0xfffa
sub $m0, -1, $m1         // => m0=-6
sub $m0, $m1, 1          // => m0=4
mul $m0, $m1, $m2        // => m0=-35
mul $m0, $m3, $m3        // => m0=1
mul $m0, $m2, -3         // => m0=21
max $m0, $m1, $m2        // => m0=5
max $m0, $m1, 0xffff     // => m0=0xffff
max $m0, $m2, -1         // => m0=-1
min $m0, $m1, $m2        // => m0=-7
min $m0, $m3, 0xffff     // => m0=0xffff
min $m0, $m1, -1         // => m0=-1
cmpeq $m0, $m1, $m1      // => m0=1
cmpeq $m0, $m1, $m2      // => m0=0
cmpeq $m0, $m2, -7       // => m0=1
cmpeq $m0, $m2, 0xfff9   // => m0=0
cmpne $m0, $m1, $m1      // => m0=0
cmpne $m0, $m1, $m2      // => m0=1
cmpslt $m0, $m2, $m1     // => m0=1
cmpslt $m0, $m3, $m4     // => m0=0
cmpslt $m0, $m2, -7      // => m0=0
cmpslt $m0, $m2, -6      // => m0=1
cmpult $m0, $m2, $m1     // => m0=0
cmpult $m0, $m3, $m4     // => m0=1
cmpult $m0, $m1, 5       // => m0=0
cmpult $m0, $m1, 0xffff  // => m0=1
movz $m0, $m4, $m1       // => m0=5
movz $m0, $mzero, $m1    // => nothing

// Shift counts are taken mod 32.
// given m1=0x80000013 m2=36
shl $m0, $m1, $m2   // => m0=0x130
shl $m0, $m1, 32    // => m0=0x80000013
shr $m0, $m1, $m2   // => m0=0x08000001
shr $m0, $m1, 31    // => m0=1
shrs $m0, $m1, $m2  // => m0=0xf8000001
shrs $m0, $m1, 63   // => m0=-1
shrs $m0, $m2, 2    // => m0=9

// The zero registers drop what is written, and the unpopulated ones do too.
add $mzero, $mzero, 1
add $m0, $mzero, 2         // => m0=2
setzi $m14, 1
add $m0, $m14, 2           // => m0=2 relies=UNPOPULATED_REGISTER
setzi $a8, 1
or $a0, $a8, 2             // => a0=2 relies=UNPOPULATED_REGISTER
setzi $azero, 1
not64 $a0:1, $azeros       // => a0=w[-1 -1]
f32v4tof16 $a0:1, $a12:15  // => a0=w[0 0]
nop
fnop                       // => nothing
add $m0, $m1, $m1          // supervisor m1=21 => m0=42
