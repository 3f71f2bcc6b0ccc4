// AMP and SLIC with halves. Each row of weights is one unit's.

// given weight0=h[-1 5 -2 2 4 -3 -4 4 1 5 -1 -1 4 5 5 4]
// given weight4=h[3 -2 -1 -2 5 3 -4 -3 -2 -4 1 -4 1 4 3 3]
// given weight8=h[3 4 -2 2 -3 -4 -2 4 -1 1 3 1 3 5 3 2]
// given weight12=h[5 3 -1 2 -4 1 -2 2 5 -3 -1 1 1 -3 -3 4]
// given weight16=h[4 -3 2 -3 3 -2 -4 1 3 3 -3 -4 -4 3 2 5]
// given weight20=h[1 5 -1 -4 1 -4 -3 -3 5 -4 -1 3 1 1 -2 -4]
// given weight24=h[2 2 2 -2 3 3 4 5 3 5 -3 5 1 3 -1 1]
// given weight28=h[3 1 5 1 5 2 -4 3 2 -4 3 -2 -4 2 4 2]
// given weight32=h[2 1 4 -4 -4 -4 2 1 4 1 2 -2 2 -2 2 2]
// given weight36=h[1 1 3 -3 -4 -2 1 5 -1 1 -1 2 -2 3 -3 -3]
// given weight40=h[2 2 -1 4 -2 -3 2 -1 4 1 -1 -3 -4 5 -1 2]
// given weight44=h[-2 1 2 -3 2 -2 3 1 5 1 4 2 3 1 3 3]
// given weight48=h[-4 3 -2 -1 -4 4 5 3 5 -1 -4 4 5 1 5 2]
// given weight52=h[-1 -3 1 -3 -1 -4 -4 5 -1 3 -4 -4 4 -3 -2 5]
// given weight56=h[1 -1 -4 5 5 3 -4 -3 2 -2 1 5 4 -4 2 -1]
// given weight60=h[-1 -3 5 -3 -2 -1 1 -2 -4 4 3 -4 1 -1 1 5]
// given even0=f[100 102 104 106 108 110 112 114 116 118 120 122 124 126 128 130]
// given odd0=f[-101 -103 -105 -107 -109 -111 -113 -115 -117 -119 -121 -123 -125 -127 -129 -131]
// given a0=h[1 -2 3 0.5]
f16v4sisoamp $a6:7, $a0:1, $a2:3, TAMP_F16V4_E4_P0       // a2=f[7 -8] => a6=f[100 102]
// .. even0=f[-117 -100 -115 -110 -94.5 -125 -110 -98.5] odd0=f[104 106 108 110 112 114 7 -8]
f16v4sisoamp $a6:7, $a0:1, $a2:3, TAMP_F16V4_E4_P1       // a2=f[7 -8] => a6=f[-101 -103]
// .. even0=f[100 87.5 105 95 103.5 108.5 123.5 104.5] odd0=f[-105 -107 -109 -111 -113 -115 7 -8]
f16v4sisoamp $a6:7, $a0:1, $a2:3, TAMP_F16V4_E2_P2       // a2=f[7 -8] => a6=f[-101 -103]
// .. even0=f[87.5 109 110.5 114.5] odd0=f[-105 -107 7 -8]
f16v4sisoamp $a6:7, $a0:1, $a2:3, TAMP_F16V4_E1_P3       // a2=f[7 -8] => a6=f[-101 -103] even0=f[111 105.5]
// .. odd0=f[7 -8]
f16v4sisoslic $a6:7, $a0:1, $a2:3, TSLIC_F16V4_1x4_W0    // a2=f[7 -8] => a6=f[100 102]
// .. even0=f[88 109 98 107 126.5 100 10 8.5]
f16v4sisoslic $a6:7, $a0:1, $a2:3, TSLIC_F16V4_1x3_W3    // a2=f[7 -8] => a6=f[100 102]
// .. even0=f[115 109.5 111 110 5.5 -17]
f16v4sisoslic $a6:7, $a0:1, $a2:3, TSLIC_F16V4_1x1_W1    // a2=f[7 -8] => a6=f[100 102] even0=f[7 -22.5]
f16v4sihoamp $a6, $a0:1, $a2:3, TAMP_F16V4_E4_P0         // a2=f[7 -8] => a6=h[100 102]
// .. even0=f[-117 -100 -115 -110 -94.5 -125 -110 -98.5] odd0=f[104 106 108 110 112 114 7 -8]
// .. relies=SIHO_ON_IPU21
f16v4sihoamp $a6, $a0:1, $a2:3, TAMP_F16V4_E3_P2         // a2=f[7 -8] => a6=h[-101 -103]
// .. even0=f[87.5 109 110.5 114.5 94 121.5] odd0=f[-105 -107 -109 -111 7 -8] relies=SIHO_ON_IPU21
f16v4sihoslic $a6, $a0:1, $a2:3, TSLIC_F16V4_1x3_W1      // a2=f[7 -8] => a6=h[100 102]
// .. even0=f[104 91.5 109 99 2.5 -9.5] relies=SIHO_ON_IPU21
f16v4hihoamp $a6, $a0:1, $a2, TAMP_F16V4_E4_P0           // a2=h[7 -8] => a6=h[100 102]
// .. even0=f[-117 -100 -115 -110 -94.5 -125 -110 -98.5] odd0=f[104 106 108 110 112 114 7 -8]
f16v4hihoamp $a6, $a0:1, $a2, TAMP_F16V4_E3_P2           // a2=h[7 -8] => a6=h[-101 -103]
// .. even0=f[87.5 109 110.5 114.5 94 121.5] odd0=f[-105 -107 -109 -111 7 -8]
f16v4hihoslic $a6, $a0:1, $a2, TSLIC_F16V4_1x3_W1        // a2=h[7 -8] => a6=h[100 102]
// .. even0=f[104 91.5 109 99 2.5 -9.5]
f16v4hihov4amp $a6:7, $a0:1, $a2:3, TAMP_F16V4_E4_P0     // a2=h[7 -8 9 -10] => a6=h[100 102 116 118]
// .. even0=f[-117 -100 -115 -110 -94.5 -125 -110 -98.5]
// .. even8=f[-107 -112.5 -124 -122.5 -141.5 -120.5 -135.5 -112.5] odd0=f[104 106 108 110 112 114 7 -8]
// .. odd8=f[120 122 124 126 128 130 9 -10]
f16v4hihov4amp $a6:7, $a0:1, $a2:3, TAMP_F16V4_E3_P3     // a2=h[7 -8 9 -10] => a6=h[-101 -103 -117 -119]
// .. even0=f[111 105.5 107 106 106.5 101] even8=f[129 99.5 104 133.5 143 132.5]
// .. odd0=f[-105 -107 -109 -111 7 -8] odd8=f[-121 -123 -125 -127 9 -10]
f16v4hihov4slic $a6:7, $a0:1, $a2:3, TSLIC_F16V4_1x4_W2  // a2=h[7 -8 9 -10] => a6=h[100 102 116 118]
// .. even0=f[91.5 113 114.5 118.5 98 125.5 -6.5 10] even8=f[127 117 121.5 142 125 109 20.5 -15]
f16v4hihov4slic $a6:7, $a0:1, $a2:3, TSLIC_F16V4_1x2_W1  // a2=h[7 -8 9 -10] => a6=h[100 102 116 118]
// .. even0=f[104 91.5 8 -19] even8=f[130.5 127.5 18.5 5.5]
// A whole product: partial sums in, the weights times a0 to a3 twice over, and the results out.
f16v4sisoamp $azeros, $azeros, $a4:5, TAMP_F16V4_E4_P0
f16v4sisoamp $azeros, $azeros, $a4:5, TAMP_F16V4_E4_P1
f16v4sisoamp $azeros, $azeros, $a4:5, TAMP_F16V4_E4_P2
f16v4sisoamp $azeros, $azeros, $a4:5, TAMP_F16V4_E4_P3
f16v4sisoamp $azeros, $a0:1, $azeros, TAMP_F16V4_E4_P0
f16v4sisoamp $azeros, $a2:3, $azeros, TAMP_F16V4_E4_P1
f16v4sisoamp $azeros, $a0:1, $azeros, TAMP_F16V4_E4_P2
f16v4sisoamp $azeros, $a2:3, $azeros, TAMP_F16V4_E4_P3
f16v4sisoamp $a0:1, $azeros, $azeros, TAMP_F16V4_E4_P0
f16v4sisoamp $a2:3, $azeros, $azeros, TAMP_F16V4_E4_P1
f16v4sisoamp $a4:5, $azeros, $azeros, TAMP_F16V4_E4_P2
f16v4sisoamp $a6:7, $azeros, $azeros, TAMP_F16V4_E4_P3
// a2=h[2 1 -1 4] a4=f[7 -8] => a0=f[27.5 22 27.5 18.5 32.5 -32.5 31.5 52.5] even0=f[0 0 0 0 0 0 0 0]
// .. odd0=f[0 0 0 0 0 0 0 0]

// Four products are summed before they are rounded: one at a time, each 1 would be lost.
// given a0=h[4096 1 1 1] weight0=h[4096 1 1 1]
f16v4sisoamp $a6:7, $a0:1, $azeros, TAMP_F16V4_E1_P0  // => a6=f[0 0] even0=f[16777220]

// Only weights in use raise flags, and a NaN spoils a sum even with a weight of zero.
f16v4sisoamp $azeros, $azeros, $azeros, TAMP_F16V4_E1_P0  // weight1=h[snan 0] weight8=h[snan 0] => nothing
f16v4sisoamp $azeros, $azeros, $azeros, TAMP_F16V4_E2_P0  // weight8=h[inf 0] => even2=f[nan] FP_STS=INV
f16v4sisoamp $azeros, $a0:1, $azeros, TAMP_F16V4_E1_P0    // a0=h[0 0 0 qnan] => even0=f[nan nan]
f16v4sihoamp $a6, $azeros, $azeros, TAMP_F16V4_E1_P0      // ipu2 even0=f[2049 1] => a6=h[2048 1] even0=f[0 0]

// A signalling partial sum comes in as an overflowed one goes out.
// always FP_STS=INV|OFLO
f16v4sisoamp $a6:7, $azeros, $a2:3, TAMP_F16V4_E1_P0       // a2=f[snan 0] even0=f[inf] => a6=f[inf 0] even0=0
// .. odd0=f[nan]
f16v4sisoslic $a6:7, $azeros, $a2:3, TSLIC_F16V4_1x1_W0    // a2=f[snan 0] even0=f[inf] => a6=f[inf 0]
// .. even0=f[nan]
f16v4sihoamp $a6, $azeros, $a2:3, TAMP_F16V4_E1_P0         // a2=f[snan 0] even0=f[70000] => a6=h[65504 0]
// .. even0=0 odd0=f[nan] relies=SIHO_ON_IPU21
f16v4sihoslic $a6, $azeros, $a2:3, TSLIC_F16V4_1x1_W0      // a2=f[snan 0] even0=f[70000] => a6=h[65504 0]
// .. even0=f[nan] relies=SIHO_ON_IPU21
f16v4hihoamp $a6, $azeros, $a2, TAMP_F16V4_E1_P0           // a2=h[snan 0] even0=f[70000] => a6=h[65504 0]
// .. even0=0 odd0=f[nan]
f16v4hihoslic $a6, $azeros, $a2, TSLIC_F16V4_1x1_W0        // a2=h[snan 0] even0=f[70000] => a6=h[65504 0]
// .. even0=f[nan]
f16v4hihov4amp $a6:7, $azeros, $a2:3, TAMP_F16V4_E1_P0     // a2=h[snan 0 0 0] even0=f[70000] => a6=h[65504 0 0 0]
// .. even0=0 odd0=f[nan]
f16v4hihov4slic $a6:7, $azeros, $a2:3, TSLIC_F16V4_1x1_W0  // a2=h[snan 0 0 0] even0=f[70000] => a6=h[65504 0 0 0]
// .. even0=f[nan]
