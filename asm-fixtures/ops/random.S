// The random generator and stochastic rounding.

uput $PRNG_SEED, $a0
uget $a1, $PRNG_SEED  // a0=1 => a1=0 PRNG_0_0=w[0x00000001 0xfffffffe 0x00003fff 0xffffc000]
urand64 $a0:1
urand64 $a2:3
urand64 $a4:5         // PRNG_SEED=1 => a0=w[0x00003ff9 0xffffbffe 0xd037bdd8 0x2fa045dd 0x577fdb0c 0x9d6e10e0]
// .. PRNG_0_0=w[0xd3c1ea0c 0xc6016c52 0x1223dc0c 0x65233f2d]
// The state at reset gives zeros for ever.
urand64 $a0:1         // => a0=w[0 0]

// Each instruction makes one draw, which here is 0xff093e3670a828fc and 0x4cfdaece113db368.
// given PRNG_0_0=w[0x89abcdef 0x01234567 0xcafe5eed 0xfeedface]
// always PRNG_0_0=w[0x88ec1493 0xb312c6e0 0x2fd4ef16 0x8ba3c709]
urand32 $a4                   // => a4=0x70a828fc
urand32 $azero                // => nothing
urand64 $a4:5                 // => a4=w[0x70a828fc 0xff093e36]
f16v2grand $a4                // => a4=h[0.34375 1.46875]
f32v2grand $a4:5              // => a4=f[0.34375 1.46875]
f16v4rmask $a4:5, $a0:1, $a2  // a0=h[1 -2 snan 4] a2=0x0 => a4=h[0 0 0 0]
f16v4rmask $a4:5, $a0:1, $a2  // a0=h[1 -2 snan 4] a2=0x3e36 => a4=h[1 0 0 0]
f32v2rmask $a4:5, $a0:1, $a2  // a0=f[-1.5 snan] a2=0x3e36 => a4=f[-1.5 0]
f16v4rmask $a4:5, $a0:1, $a2  // a0=h[1 -2 snan 4] a2=0x3e37 => a4=h[1 0 snan 0]
f16v4rmask $a4:5, $a0:1, $a2  // a0=h[1 -2 snan 4] a2=0x3e36 => a4=h[1 0 0 0]
f32v2rmask $a4:5, $a0:1, $a2  // a0=f[-1.5 snan] a2=0x3e36 => a4=f[-1.5 0]
f16v4rmask $a4:5, $a0:1, $a2  // a0=h[1 -2 snan 4] a2=0x10000 => a4=h[1 -2 snan 4]
f32v2rmask $a4:5, $a0:1, $a2  // a0=f[-1.5 snan] a2=0x10000 => a4=f[-1.5 snan]
f16v4rmask $a4:5, $a0:1, $a2  // a0=h[1 -2 snan 4] a2=0x20000 => a4=h[0 0 0 0]

// The same draw as noise. Each result differs in some lane from the nearest.
// given PRNG_0_0=w[0x89abcdef 0x01234567 0xcafe5eed 0xfeedface]
// given FP_CTL=ESR
// always PRNG_0_0=w[0x88ec1493 0xb312c6e0 0x2fd4ef16 0x8ba3c709]
f16v2add $a4, $a0, $a2                     // a0=h[1129 1543] a2=h[2.625 3.375] => a4=h[1131 1546]
f16v4add $a4:5, $a0:1, $a2:3               // a0=h[-1812 1372 -1705 -1425] a2=h[0.375 0.375 0.375 2.875] => a4=h[-1811 1372 -1705 -1423]
f16v2sub $a4, $a0, $a2                     // a0=h[1619 -1410] a2=h[1.375 2.625] => a4=h[1617 -1413]
f16v4sub $a4:5, $a0:1, $a2:3               // a0=h[1966 1703 -1591 -1861] a2=h[3.375 1.875 1.875 2.875] => a4=h[1962 1701 -1593 -1864]
f16v2mul $a4, $a0, $a2                     // a0=h[1640 -1772] a2=h[1.375 2.875] => a4=h[2254 -5096]
f16v4mul $a4:5, $a0:1, $a2:3               // a0=h[1565 1608 1216 -1419] a2=h[1.875 1.625 1.875 3.375] => a4=h[2934 2614 2280 -4792]
f16v2absadd $a4, $a0, $a2                  // a0=h[1821 1657] a2=h[3.625 1.125] => a4=h[1824 1658]
f16v4absadd $a4:5, $a0:1, $a2:3            // a0=h[1328 -1504 1775 1160] a2=h[3.125 1.375 0.875 1.125] => a4=h[1331 1505 1776 1162]
f32tof16 $a4, $a0                          // a0=f[-2067.25] => a4=h[-2066 -2066]
f32v2tof16 $a4, $a0:1                      // a0=f[-2075.25 -2048.25] => a4=h[-2074 -2048]
f32v4tof16 $a4:5, $a0:3                    // a0=f[-2078.25 2067.5 -2069.5 2048.75] => a4=h[-2078 2068 -2070 2050]
f16v4gacc $a4:5                            // even0=f[-2052.25 -2056.75 -2082.75 2069.25] => a4=h[-2052 -2056 -2084 2070]
f16v4mix $a4:5, $azeros, $azeros           // even0=f[2069.25 -2066.75 2056.25 2051.5] => a4=h[2068 -2066 2058 2052]
// .. even0=f[0 0 0 0]
f16v2gina $a4, $azero, 0                   // even0=f[-2049.25 2077.5] => a4=h[-2048 2078] even0=f[0 0]
f16v4hihoamp $a4, $azeros, $azero, 0       // even0=f[2053.25 -2076.25] => a4=h[2052 -2076] even0=f[0 0]
// .. relies=MATRIX_ROUNDING
f16v4hihoslic $a4, $azeros, $azero, 0      // ipu2 even0=f[-2069.25 -2068.25] => a4=h[-2068 -2068]
// .. even0=f[0 0]
f16v4hihov4amp $a4:5, $azeros, $azeros, 0  // even0=f[-2062.75 -2063.5] even8=f[-2064.25 -2048.25] => a4=h[-2062 -2064 -2066 -2050]
// .. even0=f[0 0] even8=f[0 0] relies=MATRIX_ROUNDING
// Denormal results use up to 24 bits of noise, and anything below 2^-25 is zero.
f32v4tof16 $a4:5, $a0:3                    // a0=f[0x332c0000 0xb3a40000 0x35240000 0xb2fc0000] => a4=h[0x0001 0x8001 0x000b -0]
// To 8 bits.
f16v8tof8 $a4:5, $a0:3                     // a0=h[1.0625 -1.3125 2.625 3.125 -100 37 0x00c0 0x8040] => a4=b[41 c1 45 46 da 54 01 81]
f16v2tof8 $a4, $a0                         // a0=h[1.0625 -1.3125] => a4=b[41 c1 41 c1]
f16v8tof8 $a4:5, $a0:3                     // FP_NFMT=2 FP_SCL=-3 a0=h[1.0625 -1.3125 2.625 3.125 -100 37 0x2200 0x1e00] => a4=b[29 aa 32 35 dc 51 01 01]
// Overflow is judged after the noise is added.
f32tof16 $a4, $a0                          // a0=f[65528] => a4=h[65504 65504] FP_STS=OFLO
f32tof16 $a4, $a0                          // a0=f[65527] => a4=h[65504 65504]
// An exact result, a NaN and a trap all draw.
f16v2add $a4, $a0, $a0                     // a0=h[1 qnan] => a4=h[2 nan]
f16v2add $a4, $a0, $a0                     // a0=h[1 snan] FP_CTL=ESR|INV => stops=FP FP_STS=INV

// These do not draw.
// given PRNG_0_0=w[0x89abcdef 0x01234567 0xcafe5eed 0xfeedface]
f16v2add $a4, $a0, $a2  // a0=h[2048 2048] a2=h[0.5 1.5] => a4=h[2048 2050]
f16v2exp $a4, $a0       // FP_CTL=ESR a0=h[1 -1] => a4=h[0x4170 0x35e3]
f32add $a4, $a0, $a1    // FP_CTL=ESR a0=f[16777216 0.5] => a4=f[16777216]
f8v2tof16 $a4, $a0      // FP_CTL=ESR FP_SCL=-8 a0=b[03 05 00 00] => a4=h[0x0002 0x0002]
