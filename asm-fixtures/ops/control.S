// Branches, calls, exits and `rpt`. A branch that is taken skips the write to $m0.

    brz $m1, 1f
    setzi $m0, 1
1:      // m1=0 => nothing
    brz $m1, 1f
    setzi $m0, 1
1:      // m1=0x80000000 => m0=1
    brnz $m1, 1f
    setzi $m0, 1
1:      // m1=0 => m0=1
    brnz $m1, 1f
    setzi $m0, 1
1:      // m1=0x80000000 => nothing
    brneg $m1, 1f
    setzi $m0, 1
1:      // m1=0 => m0=1
    brneg $m1, 1f
    setzi $m0, 1
1:      // m1=-1 => nothing
    brpos $m1, 1f
    setzi $m0, 1
1:      // m1=0 => nothing
    brpos $m1, 1f
    setzi $m0, 1
1:      // m1=1 => nothing
    brpos $m1, 1f
    setzi $m0, 1
1:      // m1=-1 => m0=1
    bri 1f
    setzi $m0, 1
1:      // => nothing
    br $m1
    setzi $m0, 1
there:  // m1=&there => nothing

// `brnzdec` runs its loop once more than its count, and decrements on the way out too.
1:  add $m0, $m0, 10
    brnzdec $m1, 1b  // m0=0 m1=3 => m0=40 m1=-1
1:  add $m0, $m0, 10
    brnzdec $m1, 1b  // supervisor m0=0 m1=1 => m0=20 m1=-1

// Workers that disagree on a branch each go their own way.
// given m0=0 w0.m1=0 w1.m1=2 w2.m1=1 w3.m1=0 w4.m1=5 w5.m1=2
1:  add $m0, $m0, 1
    brnzdec $m1, 1b  // => m1=-1 w0.m0=1 w1.m0=3 w2.m0=2 w3.m0=1 w4.m0=6 w5.m0=3

    call $m1, 1f
back: setzi $m0, 1
1:  // => m1=&back
    { call $m1, 1f ; setzi $a0, 7 }
back: setzi $m0, 1
1:  // => m1=&back a0=7

// A bad target faults whether or not the branch is taken.
// always stops=INVALID_PC
br $m1                // m1=0x80000 => says="0x80000 is not a code address"
br $m1                // m1=0x4bffc => says="0x4bffc is not a code address"
br $m1                // m1=0x4c002 => says="0x4c002 is not a code address"
brnz $mzero, 0x20000  // => says="0x80000 is not a code address"
call $m1, 0x20000     // => says="0x80000 is not a code address"

// Running off the end of region 0, whose last word is made a `nop`.
br $m1  // m1=0x7fffc 0x7fffc=0x19e00000 => stops=INVALID_PC says="at 0x80000"

// A worker always exits, and the test gives its status.
// given m1=0 w1.m1=-1 w2.m1=1
exitz $m1
setzi $m0, 1  // => status=1 w1.status=0 w2.status=0
exitnz $m1
setzi $m0, 1  // => status=0 w1.status=1 w2.status=1
exitneg $m1
setzi $m0, 1  // => status=0 w1.status=1 w2.status=0
exitpos $m1
setzi $m0, 1  // => status=1 w1.status=0 w2.status=1

// given m0=0 a0=f[0 1.5]
.align 8
{ rpt 3, 1 ; f32add $a2, $a1, $a1 }
{ add $m0, $m0, 1 ; f32add $a0, $a0, $a1 }
{ add $m0, $m0, 16 ; fnop }
add $m0, $m0, 256           // => m0=307 a0=f[4.5 1.5 3]
nop
rpt $m1, 0
first: { add $m0, $m0, 1 ; fnop }
after:                      // m1=0x10005 => m0=5 REPEAT_COUNT=0 REPEAT_FIRST=&first REPEAT_END=&after
{ rpt $m1, 0 ; fnop }
{ add $m0, $m0, 1 ; fnop }  // m1=0x10000 => REPEAT_FIRST=0 REPEAT_END=0
{ rpt $m1, 0 ; fnop }
{ add $m1, $m1, 1 ; fnop }  // m1=4 => m1=8
{ rpt $m1, 0 ; fnop }
{ add $m0, $m0, 2 ; fnop }  // m1=3 w1.m1=0 w4.m1=7 => m0=6 w1.m0=0 w4.m0=14

// The assembler refuses these bodies, so their words are given as data.
// always stops=INVALID_INSTR
.long 0x19e00000, 0x40000200  // nop; rpt 2, 0
.long 0x19e00000, 0x19e00000  // => says="only bundles"
.long 0x19e00000, 0x40000200
.long 0xc0813000, 0x9ad00000  // => says="`bri` may not stand"
.long 0x19e00000, 0x40000200
.long 0xc1000001, 0x9ad00000  // => says="`get` may not stand"
.long 0x19e00000, 0x40000200
.long 0x99e00000, 0xd1008008  // => says="`uput` may not stand"

// A solo `rpt` at 0 mod 8, which is checked even with a count of zero.
.long 0x40000000, 0x99e00000, 0x9ad00000  // => stops=INVALID_OP says="8-byte boundary"
