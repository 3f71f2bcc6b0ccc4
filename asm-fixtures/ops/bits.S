// Bit operations and shuffles.

// given m1=0xff00f0f0 m2=0x0ff0ff00 a2=w[0xff00f0f0 0x0000ffff] a4=w[0x0ff0ff00 0x00ff00ff]
and $m0, $m1, $m2           // => m0=0x0f00f000
and $m0, $m1, 0xfff         // => m0=0x000000f0
and $a0, $a2, $a4           // => a0=0x0f00f000
and $a0, $a2, 0xfff         // => a0=0x000000f0
and $a0, $a2, 0x7ff00000    // => a0=0x7f000000
and64 $a0:1, $a2:3, $a4:5   // => a0=w[0x0f00f000 0x000000ff]
andc $m0, $m1, $m2          // => m0=0xf00000f0
andc $m0, $m1, 0xfff        // => m0=0xff00f000
andc $a0, $a2, $a4          // => a0=0xf00000f0
andc $a0, $a2, 0xfff        // => a0=0xff00f000
andc $a0, $a2, 0x7ff00000   // => a0=0x8000f0f0
andc64 $a0:1, $a2:3, $a4:5  // => a0=w[0xf00000f0 0x0000ff00]
or $m0, $m1, $m2            // => m0=0xfff0fff0
or $m0, $m1, 0x8ff          // => m0=0xff00f8ff
or $m0, $m2, 0x81000000     // => m0=0x8ff0ff00
or $a0, $a2, $a4            // => a0=0xfff0fff0
or $a0, $a2, 0x8ff          // => a0=0xff00f8ff
or $a0, $a4, 0x81000000     // => a0=0x8ff0ff00
or64 $a0:1, $a2:3, $a4:5    // => a0=w[0xfff0fff0 0x00ffffff]
xor $m0, $m1, $m2           // => m0=0xf0f00ff0
xnor $m0, $m1, $m2          // => m0=0x0f0ff00f
not $a0, $a2                // => a0=0x00ff0f0f
not64 $a0:1, $a2:3          // => a0=w[0x00ff0f0f 0xffff0000]
setzi $m0, 0xfffff          // => m0=0x000fffff
setzi $a0, 0xfffff          // => a0=0x000fffff
atom $m0, $a3               // => m0=0x0000ffff

clz $m0, $m1      // m1=0 => m0=32
clz $m0, $m1      // m1=0x00012345 => m0=15
clz $m0, $m1      // m1=-1 => m0=0
cms $m0, $m1      // m1=0 => m0=31
cms $m0, $m1      // m1=-1 => m0=31
cms $m0, $m1      // m1=1 => m0=30
cms $m0, $m1      // m1=0xf4000000 => m0=3
cms $m0, $m1      // m1=0x80000000 => m0=0
popc $m0, $m1     // m1=0x80f00301 => m0=8
bitrev8 $m0, $m1  // m1=0x01020380 => m0=0x8040c001

// given m1=b[00 11 22 33] m2=b[44 55 66 77] a1=b[00 11 22 33] a2=b[44 55 66 77]
roll8r $m0, $m1, $m2         // => m0=b[11 22 33 44]
roll8r $a0, $a1, $a2         // => a0=b[11 22 33 44]
roll16 $m0, $m1, $m2         // => m0=b[22 33 44 55]
roll16 $a0, $a1, $a2         // => a0=b[22 33 44 55]
roll8l $m0, $m1, $m2         // => m0=b[33 44 55 66]
roll8l $a0, $a1, $a2         // => a0=b[33 44 55 66]
sort4x16lo $m0, $m1, $m2     // => m0=b[00 11 44 55]
sort4x16lo $a0, $a1, $a2     // => a0=b[00 11 44 55]
sort4x16lo $a0, $a1:BU, $a2  // => a0=b[22 33 44 55]
sort4x16hi $m0, $m1, $m2     // => m0=b[22 33 66 77]
sort4x16hi $a0, $a1, $a2     // => a0=b[22 33 66 77]
sort4x16hi $a0, $a1:BL, $a2  // => a0=b[00 11 66 77]
sort8x8lo $m0, $m1, $m2      // => m0=b[00 22 44 66]
sort8x8lo $a0, $a1, $a2      // => a0=b[00 22 44 66]
sort8x8hi $m0, $m1, $m2      // => m0=b[11 33 55 77]
sort8x8hi $a0, $a1, $a2      // => a0=b[11 33 55 77]
shuf8x8lo $m0, $m1, $m2      // => m0=b[00 44 11 55]
shuf8x8lo $a0, $a1, $a2      // => a0=b[00 44 11 55]
shuf8x8hi $m0, $m1, $m2      // => m0=b[22 66 33 77]
shuf8x8hi $a0, $a1, $a2      // => a0=b[22 66 33 77]
sort8 $m0, $m1               // => m0=b[00 22 11 33]
sort8 $a0, $a1               // => a0=b[00 22 11 33]
swap8 $m0, $m1               // => m0=b[11 00 33 22]
swap8 $a0, $a1               // => a0=b[11 00 33 22]

// given a0=w[10 11 20 21]
roll32 $a4:5, $a0:1, $a2:3      // => a4=w[11 20]
roll32 $a0:1, $a0:1, $a0:1      // => a0=w[11 10]
sort4x32lo $a4:5, $a0:1, $a2:3  // => a4=w[10 20]
sort4x32hi $a4:5, $a0:1, $a2:3  // => a4=w[11 21]
