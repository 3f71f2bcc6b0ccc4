// AMP and SLIC with singles. Each row of weights is one unit's.

// given weight0=f[5 3 -4 4 2 -4 -4 -2]
// given weight4=f[-4 -3 -4 -3 4 -4 -3 5]
// given weight8=f[5 4 2 -2 2 -3 2 3]
// given weight12=f[3 1 2 1 -1 2 3 -3]
// given weight16=f[-2 5 -4 3 -3 -2 -4 2]
// given weight20=f[4 5 3 -4 3 -4 2 4]
// given weight24=f[2 3 3 4 -4 -1 -1 5]
// given weight28=f[1 -3 3 -1 3 -2 -4 2]
// given weight32=f[2 5 1 -3 4 -3 5 3]
// given weight36=f[-3 2 5 -3 -4 4 -2 -1]
// given weight40=f[3 -4 5 -3 -3 3 -2 -4]
// given weight44=f[2 -3 -4 -3 4 1 1 -3]
// given weight48=f[-4 5 5 -1 -3 5 -3 5]
// given weight52=f[-4 5 2 -2 -3 -1 -2 -1]
// given weight56=f[4 3 1 2 3 2 5 3]
// given weight60=f[-3 3 5 -1 3 -2 3 5]
// given even0=f[100 102 104 106 108 110 112 114 116 118 120 122 124 126 128 130]
// given odd0=f[-101 -103 -105 -107 -109 -111 -113 -115 -117 -119 -121 -123 -125 -127 -129 -131]
// given a0=f[1.5] a2=f[7 -8] TAS=f[-3]
f32sisoamp $a6:7, $a0, $a2:3, TAMP_F32_E4_P0          // => a6=f[100 102]
// .. even0=f[-93.5 -109 -97.5 -102.5 -112 -105 -110 -113.5] odd0=f[104 106 108 110 112 114 7 -8]
f32sisoamp $a6:7, $a0, $a2:3, TAMP_F32_E4_P1          // => a6=f[-101 -103]
// .. even0=f[104.5 97.5 110 107.5 115.5 117.5 116.5 109.5]
f32sisoamp $a6:7, $a0, $a2:3, TAMP_F32_E3_P6          // => a6=f[-101 -103] even0=f[94 97.5 107 110.5 102 113]
// .. odd0=f[-105 -107 -109 -111 7 -8]
f32sisoamp $a6:7, $a0, $a2:3, TAMP_F32_E1_P7          // => a6=f[-101 -103] even0=f[97 109.5]
f32sisoslic $a6:7, $a0, $a2:3, TSLIC_F32_1x4_W1_P0    // => a6=f[100 102]
// .. even0=f[98 100 111 113 106 118.5 11.5 -3.5]
f32sisoslic $a6:7, $a0, $a2:3, TSLIC_F32_1x2_W3_P1    // => a6=f[100 102] even0=f[97 109.5 108.5 101.5]
f32sisov2amp $a6:7, $a0, $a2:3, TAMP_F32_E4_P0        // => a6=f[100 102]
// .. even0=f[-93.5 -109 -97.5 -102.5 -112 -105 -110 -113.5] even8=f[107 121 132 131 109 129 119 115]
// .. odd0=f[104 106 108 110 112 114 7 -8] TAS=f[1.5]
f32sisov2amp $a6:7, $a0, $a2:3, TAMP_F32_E4_P1        // => a6=f[116 118]
// .. even0=f[104.5 97.5 110 107.5 115.5 117.5 116.5 109.5] even8=f[-123 -110 -130 -129 -113 -115 -141 -122]
// .. odd8=f[120 122 124 126 128 130 7 -8] TAS=f[1.5]
f32sisov2amp $a6:7, $a0, $a2:3, TAMP_F32_E2_P4        // => a6=f[-101 -103] even0=f[103 108 107 104.5]
// .. even8=f[125 127 129 131] odd0=f[-105 -107 7 -8] TAS=f[1.5]
f32sisov2amp $a6:7, $a0, $a2:3, TAMP_F32_E3_P5        // => a6=f[-117 -119] even0=f[94 96 99.5 109 105 104]
// .. even8=f[104 130 129 110 133 135] odd8=f[-121 -123 -125 -127 7 -8] TAS=f[1.5]
f32sisov2slic $a6:7, $a0, $a2:3, TSLIC_F32_1x4_W2_P0  // => a6=f[100 102]
// .. even0=f[107 112 111 108.5 107.5 118.5 1 -3.5] even8=f[125 106 111 119 109 129 122 136] TAS=f[1.5]
f32sisov2slic $a6:7, $a0, $a2:3, TSLIC_F32_1x3_W0_P1  // => a6=f[116 118]
// .. even0=f[104.5 97.5 110 107.5 115.5 117.5] even8=f[114 131 115 120 19 4] TAS=f[1.5]

// $TAS takes `x` flushed, but a NaN as it is. So a signalling one is invalid in two instructions.
f32sisov2amp $azeros, $a0, $azeros, TAMP_F32_E1_P0           // a0=f[0x80000001] => TAS=f[-0]
f32sisov2amp $azeros, $a0, $azeros, TAMP_F32_E1_P0           // a0=f[snan] => TAS=f[snan] even0=f[nan nan]
// .. FP_STS=INV
f32sisov2slic $azeros, $azero, $azeros, TSLIC_F32_1x1_W0_P1  // TAS=f[snan] => TAS=0 even8=f[nan nan]
// .. FP_STS=INV

// Zero times infinity is invalid, and so is a signalling partial sum on a phase that ignores it.
f32sisoamp $azeros, $a0, $azeros, TAMP_F32_E1_P0   // a0=f[inf] weight0=f[1] => even0=f[inf nan] FP_STS=INV
f32sisoamp $azeros, $azero, $a2:3, TAMP_F32_E1_P1  // a2=f[0 snan] => FP_STS=INV

// A signalling partial sum comes in as an overflowed one goes out.
// always FP_STS=INV|OFLO
f32sisoamp $a6:7, $azero, $a2:3, TAMP_F32_E1_P0          // a2=f[snan 0] even0=f[inf] => a6=f[inf 0] even0=0
// .. odd0=f[nan]
f32sisoslic $a6:7, $azero, $a2:3, TSLIC_F32_1x1_W0_P0    // a2=f[snan 0] even0=f[inf] => a6=f[inf 0]
// .. even0=f[nan]
f32sisov2amp $a6:7, $azero, $a2:3, TAMP_F32_E1_P0        // a2=f[snan 0] even0=f[inf] => a6=f[inf 0] even0=0
// .. odd0=f[nan]
f32sisov2slic $a6:7, $azero, $a2:3, TSLIC_F32_1x1_W0_P0  // a2=f[snan 0] even0=f[inf] => a6=f[inf 0]
// .. even0=f[nan]
