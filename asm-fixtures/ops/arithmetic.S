// Element-wise arithmetic.

// given a0=h[1.5 -2 0.25 1000] a2=h[0.5 3 -7 -0.125]
f16v2add $a4, $a0, $a2           // => a4=h[2 1]
f16v2add $a4, $a0:BL, $a2        // => a4=h[2 4.5]
f16v2add $a4, $a0:BU, $a2        // => a4=h[-1.5 1]
f16v4add $a4:5, $a0:1, $a2:3     // => a4=h[2 1 -6.75 1000]
f16v4add $a4:5, $a0:BL, $a2:3    // => a4=h[2 4.5 -5.5 1.375]
f16v4add $a4:5, $a1:BU, $a2:3    // => a4=h[1000.5 1003 993 1000]
f16v2sub $a4, $a0, $a2           // => a4=h[1 -5]
f16v2sub $a4, $a0:BL, $a2        // => a4=h[1 -1.5]
f16v2sub $a4, $a0:BU, $a2        // => a4=h[-2.5 -5]
f16v4sub $a4:5, $a0:1, $a2:3     // => a4=h[1 -5 7.25 1000]
f16v4sub $a4:5, $a0:BL, $a2:3    // => a4=h[1 -1.5 8.5 1.625]
f16v4sub $a4:5, $a1:BU, $a2:3    // => a4=h[999.5 997 1007 1000]
f16v2mul $a4, $a0, $a2           // => a4=h[0.75 -6]
f16v2mul $a4, $a0:BL, $a2        // => a4=h[0.75 4.5]
f16v2mul $a4, $a0:BU, $a2        // => a4=h[-1 -6]
f16v4mul $a4:5, $a0:1, $a2:3     // => a4=h[0.75 -6 -1.75 -125]
f16v4mul $a4:5, $a0:BL, $a2:3    // => a4=h[0.75 4.5 -10.5 -0.1875]
f16v4mul $a4:5, $a1:BU, $a2:3    // => a4=h[500 3000 -7000 -125]
f16v2absadd $a4, $a0, $a2        // => a4=h[2 5]
f16v4absadd $a4:5, $a0:1, $a2:3  // => a4=h[2 5 7.25 1000]
f16v2max $a4, $a0, $a2           // => a4=h[1.5 3]
f16v4max $a4:5, $a0:1, $a2:3     // => a4=h[1.5 3 0.25 1000]
f16v2min $a4, $a0, $a2           // => a4=h[0.5 -2]
f16v4min $a4:5, $a0:1, $a2:3     // => a4=h[0.5 -2 -7 -0.125]
f16v2absmax $a4, $a0, $a2        // => a4=h[1.5 3]
f16v4absmax $a4:5, $a0:1, $a2:3  // => a4=h[1.5 3 7 1000]

// given a0=f[1.5 -6] a2=f[-2.25 0.5]
f32add $a4, $a0, $a2             // => a4=f[-0.75]
f32v2add $a4:5, $a0:1, $a2:3     // => a4=f[-0.75 -5.5]
f32v2add $a4:5, $a1:B, $a2:3     // => a4=f[-8.25 -5.5]
f32sub $a4, $a0, $a2             // => a4=f[3.75]
f32v2sub $a4:5, $a0:1, $a2:3     // => a4=f[3.75 -6.5]
f32v2sub $a4:5, $a1:B, $a2:3     // => a4=f[-3.75 -6.5]
f32mul $a4, $a0, $a2             // => a4=f[-3.375]
f32v2mul $a4:5, $a0:1, $a2:3     // => a4=f[-3.375 -3]
f32v2mul $a4:5, $a1:B, $a2:3     // => a4=f[13.5 -3]
f32absadd $a4, $a0, $a2          // => a4=f[3.75]
f32v2absadd $a4:5, $a0:1, $a2:3  // => a4=f[3.75 6.5]
f32max $a4, $a0, $a2             // => a4=f[1.5]
f32v2max $a4:5, $a0:1, $a2:3     // => a4=f[1.5 0.5]
f32min $a4, $a0, $a2             // => a4=f[-2.25]
f32v2min $a4:5, $a0:1, $a2:3     // => a4=f[-2.25 -6]
f32absmax $a4, $a0, $a2          // => a4=f[2.25]
f32v2absmax $a4:5, $a0:1, $a2:3  // => a4=f[2.25 6]

// Halves round to nearest even, and keep their denormals and the signs of their zeros.
f16v4add $a4:5, $a0:1, $a2:3  // a0=h[2048 2050 2048 -0] a2=h[1 1 1.5 -0] => a4=h[2048 2052 2050 -0]
f16v4sub $a4:5, $a0:1, $a2:3  // a0=h[3 -0 0x0400 65504] a2=h[3 0 0x0001 -15] => a4=h[0 -0 0x03ff 65504]
f16v4mul $a4:5, $a0:1, $a2:3  // a0=h[0x0001 0x8001 0x0003 -0] a2=h[0.5 0.5 0.5 0] => a4=h[0 -0 0x0002 -0]

// A half that overflows saturates, and an infinite one is invalid.
f16v2add $a4, $a0, $a2           // a0=h[65504 1] a2=h[16 1] => a4=h[65504 2] FP_STS=OFLO
f16v2add $a4, $a0, $a2           // a0=h[inf 1] a2=h[1 1] => a4=h[nan 2] FP_STS=INV
f16v2add $a4, $a0, $a2           // a0=h[qnan 1] a2=h[1 1] => a4=h[nan 2]
f16v4add $a4:5, $a0:1, $a0:1     // a0=h[1 2 snan -40000] => a4=h[2 4 nan -65504] FP_STS=INV|OFLO
f16v4add $a4:5, $a0:1, $a0:1     // a0=h[1 2 3 -40000] FP_CTL=NANOO => a4=h[2 4 6 nan] FP_STS=INV|OFLO
f16v2sub $a4, $a0, $a2           // a0=h[-65504 1] a2=h[16 -inf] => a4=h[-65504 nan] FP_STS=INV|OFLO
f16v4sub $a4:5, $a0:BL, $a2:3    // a0=h[65504 0] a2=h[0 32 -32 snan] => a4=h[65504 65472 65504 nan]
// .. FP_STS=INV|OFLO
f16v2mul $a4, $a0, $a2           // a0=h[256 0] a2=h[-256 inf] => a4=h[-65504 nan] FP_STS=INV|OFLO
f16v4mul $a4:5, $a0:1, $a0:1     // a0=h[2 3 256 snan] => a4=h[4 9 65504 nan] FP_STS=INV|OFLO
f16v2absadd $a4, $a0, $a0        // a0=h[-40000 -inf] => a4=h[65504 nan] FP_STS=INV|OFLO
f16v4absadd $a4:5, $a0:1, $a0:1  // a0=h[-0 -1 -40000 snan] => a4=h[0 2 65504 nan] FP_STS=INV|OFLO

// Singles have infinities and no denormals. NANOO does not concern them.
f32v2add $a4:5, $a0:1, $a2:3     // a0=f[16777216 16777218] a2=f[1 1] => a4=f[16777216 16777220]
f32v2add $a4:5, $a0:1, $a2:3     // a0=f[0x007fffff inf] a2=f[0x00800000 1] => a4=f[0x00800000 inf]
f32v2sub $a4:5, $a0:1, $a2:3     // a0=f[0x00800000 qnan] a2=f[0x00800001 1] => a4=f[-0 nan]
f32v2mul $a4:5, $a0:1, $a2:3     // a0=f[0x80800000 0x00ffffff] a2=f[0.5 0.5] => a4=f[-0 0x00800000]
f32add $a4, $a0, $a0             // a0=f[0x7f000000] FP_CTL=NANOO => a4=f[inf] FP_STS=OFLO
f32add $a4, $a0, $a1             // a0=f[inf -inf] => a4=f[nan] FP_STS=INV
f32v2add $a4:5, $a0:1, $a0:1     // a0=f[snan 0xff000000] => a4=f[nan -inf] FP_STS=INV|OFLO
f32sub $a4, $a0, $a1             // a0=f[0xff000000 0x7f000000] => a4=f[-inf] FP_STS=OFLO
f32sub $a4, $a0, $a0             // a0=f[inf] => a4=f[nan] FP_STS=INV
f32v2sub $a4:5, $a0:B, $a2:3     // a0=f[0x7f000000] a2=f[0xff000000 snan] => a4=f[inf nan] FP_STS=INV|OFLO
f32mul $a4, $a0, $a1             // a0=f[0x7f000000 -2] => a4=f[-inf] FP_STS=OFLO
f32mul $a4, $a0, $a1             // a0=f[0x00000001 inf] => a4=f[nan] FP_STS=INV
f32v2mul $a4:5, $a0:1, $a0:1     // a0=f[0x5f800000 snan] => a4=f[inf nan] FP_STS=INV|OFLO
f32absadd $a4, $a0, $a1          // a0=f[inf -inf] => a4=f[inf]
f32absadd $a4, $a0, $a1          // a0=f[0xff000000 0x7f000000] => a4=f[inf] FP_STS=OFLO
f32absadd $a4, $a0, $a0          // a0=f[snan] => a4=f[nan] FP_STS=INV
f32v2absadd $a4:5, $a0:1, $a0:1  // a0=f[0xff000000 snan] => a4=f[inf nan] FP_STS=INV|OFLO

// For minima and maxima an infinity is a number, -0 is below +0, and a quiet NaN loses.
// given a0=h[-0 -inf qnan qnan] a2=h[0 1 -2 qnan]
f16v4max $a4:5, $a0:1, $a2:3     // => a4=h[0 1 -2 nan]
f16v4min $a4:5, $a0:1, $a2:3     // => a4=h[-0 -inf -2 nan]
f16v4absmax $a4:5, $a0:1, $a2:3  // => a4=h[0 inf 2 nan]
f32v2max $a4:5, $a0:1, $a2:3     // a0=f[0x00000001 -inf] a2=f[-0 qnan] => a4=f[0 -inf]
f32v2min $a4:5, $a0:1, $a2:3     // a0=f[0 qnan] a2=f[0x80000001 qnan] => a4=f[-0 nan]

// A signalling NaN wins.
// always FP_STS=INV
f16v2max $a4, $a0, $a2           // a0=h[1 snan] a2=h[1 1] => a4=h[1 nan]
f16v4max $a4:5, $a0:1, $a2:3     // a0=h[1 1 1 1] a2=h[1 1 1 snan] => a4=h[1 1 1 nan]
f32max $a4, $a0, $a1             // a0=f[snan 1] => a4=f[nan]
f32v2max $a4:5, $a0:1, $a2:3     // a0=f[1 1] a2=f[1 snan] => a4=f[1 nan]
f16v2min $a4, $a0, $a2           // a0=h[1 snan] a2=h[1 1] => a4=h[1 nan]
f16v4min $a4:5, $a0:1, $a2:3     // a0=h[1 1 1 1] a2=h[1 1 1 snan] => a4=h[1 1 1 nan]
f32min $a4, $a0, $a1             // a0=f[snan 1] => a4=f[nan]
f32v2min $a4:5, $a0:1, $a2:3     // a0=f[1 1] a2=f[1 snan] => a4=f[1 nan]
f16v2absmax $a4, $a0, $a2        // a0=h[1 snan] a2=h[1 1] => a4=h[1 nan]
f16v4absmax $a4:5, $a0:1, $a2:3  // a0=h[1 1 1 1] a2=h[1 1 1 snan] => a4=h[1 1 1 nan]
f32absmax $a4, $a0, $a1          // a0=f[snan 1] => a4=f[nan]
f32v2absmax $a4:5, $a0:1, $a2:3  // a0=f[1 1] a2=f[1 snan] => a4=f[1 nan]

// A clamp lets any NaN win, and tests the upper limit first.
f16v2clamp $a4, $a0, $a2        // a0=h[-3 0.5] a2=h[-1 2] => a4=h[-1 0.5]
f16v2clamp $a4, $a0, $a2        // a0=h[3 0] a2=h[2 1] => a4=h[1 2]
f16v2clamp $a4, $a0, $a2        // a0=h[snan 1] a2=h[0 2] => a4=h[nan 1] FP_STS=INV
f16v4clamp $a4:5, $a0:1, $a2    // a0=h[inf -inf qnan -0] a2=h[0 2] => a4=h[2 0 nan 0]
f16v4clamp $a4:5, $a0:1, $a2    // a0=h[1 2 3 4] a2=h[0 qnan] => a4=h[nan nan nan nan]
f16v4clamp $a4:5, $a0:1, $a2    // a0=h[1 2 3 4] a2=h[snan 1] => a4=h[nan nan nan nan] FP_STS=INV
f32clamp $a4, $a0, $a2:3        // a0=f[3] a2=f[-1 2] => a4=f[2]
f32clamp $a4, $a0, $a2:3        // a0=f[0x80000001] a2=f[-inf inf] => a4=f[-0]
f32clamp $a4, $a0, $a2:3        // a0=f[1] a2=f[0 snan] => a4=f[nan] FP_STS=INV
f32v2clamp $a4:5, $a0:1, $a2:3  // a0=f[-3 0.5] a2=f[-1 2] => a4=f[-1 0.5]
f32v2clamp $a4:5, $a0:1, $a2:3  // a0=f[inf snan] a2=f[-1 2] => a4=f[2 nan] FP_STS=INV

// Across lanes.
// given a0=h[-3 -5 2048 65504]
f16v2maxc $a4, $a0     // => a4=h[-3 0]
f16v2maxc $a4, $a0     // a0=h[inf snan] => a4=h[nan 0] FP_STS=INV
f16v4maxc $a4, $a0:1   // => a4=h[-3 65504]
f16v4maxc $a4, $a0:1   // a0=h[qnan -inf snan 1] => a4=h[-inf nan] FP_STS=INV
f16v2sum $a4, $a1      // => a4=f[67552]
f16v2sum $a4, $a0      // a0=h[inf 1] => a4=f[nan] FP_STS=INV
f16v4sum $a4:5, $a0:1  // => a4=f[-8 67552]
f16v4sum $a4:5, $a0:1  // a0=h[32768 0x0001 1 snan] => a4=f[32768 nan] FP_STS=INV
