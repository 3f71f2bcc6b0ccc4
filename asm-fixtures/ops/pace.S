// Loads and stores through packed addresses.

tapack $m0:1, $m2, $m3, $m4  // m2=w[0x80000 0x88008 0x90010] => m0=w[0x02080000 0x24088008]
tapack $m0:1, $m2, $m2, $m2  // m2=-1 => m0=w[0xffffffff 0x7fffffff]

// The strides are 2, -1 and 5, and the three addresses lie in three elements.
// given m0=pack[@16 @40 @0x8010] m2=0x005ffc02 @16=w[1 2] @40=w[0x30004 5] a6=w[8 9]
ld2x64pace $a0:1, $a2:3, $m0:1+=, $m2, 0b0000       // => a0=w[1 2 0x30004 5] m0=pack[@24 @48 @0x8010]
ld2x64pace $a0:1, $a2:3, $m0:1+=, $m2, 0b1001       // => a0=w[1 2 0x30004 5] m0=pack[@32 @32 @0x8010]
ld2x64pace $a0:1, $azeros, $m0:1+=, $mzero, 0b0011  // => a0=w[1 2] m0=pack[@16 @48 @0x8010]
ld64a32pace $a0:1, $a2, $m0:1+=, $m2, 0b1110        // => a0=w[1 2 0x30004] m0=pack[@8 @60 @0x8010]
ld64b16pace $a0:1, $a2, $m0:1+=, $m2, 0b1110        // => a0=w[1 2 0x40004] m0=pack[@8 @50 @0x8010]
st64pace $a6:7, $m0:1+=, $m2, 0b11                  // => @0x8010=w[8 9] m0=pack[@16 @40 @0x8038]
ldst64pace $a0:1, $a6:7, $m0:1+=, $m2, 0b1001       // => a0=w[1 2] @0x8010=w[8 9]
// .. m0=pack[@32 @40 @0x8008]
ldst64pace $a6:7, $a6:7, $m0:1+=, $m2, 0b0000       // => a6=w[1 2] @0x8010=w[8 9]
// .. m0=pack[@24 @40 @0x8018]
ld2xst64pace $a4:7, $a6:7, $m0:1+=, $m2, 0b111001   // => a4=w[1 2 0x30004 5] @0x8010=w[8 9]
// .. m0=pack[@32 @32 @0x8038]

// An address that is not used is not checked.
// given a6=w[8 9]
st64pace $a6:7, $m0:1+=, $mzero, 0  // m0=pack[1 3 @0] => @0=w[8 9] m0=pack[1 3 @8]

// A store goes ahead unless its own address is bad.
// given a6=w[8 9]
ld2x64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0    // m0=pack[@0 @0 0] => stops=CONFLICT
ld2x64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0    // m0=pack[@0 @4 0] => stops=INVALID_ADDR
ldst64pace $a0:1, $a6:7, $m0:1+=, $mzero, 0    // m0=pack[@0 0 @16] => stops=CONFLICT @16=w[8 9]
ldst64pace $a0:1, $a6:7, $m0:1+=, $mzero, 0    // m0=pack[0 0 @16] => stops=INVALID_ADDR @16=w[8 9]
ldst64pace $a0:1, $a6:7, $m0:1+=, $mzero, 0    // m0=pack[@0 0 @20] => stops=INVALID_ADDR
ld2xst64pace $a0:3, $a6:7, $m0:1+=, $mzero, 0  // m0=pack[@0 @8 @24] => stops=CONFLICT @24=w[8 9]
ld2xst64pace $a0:3, $a6:7, $m0:1+=, $mzero, 0  // m0=pack[@0 0x50000 @8] => stops=INVALID_ADDR
// .. says="needs interleaved memory" @8=w[8 9]
