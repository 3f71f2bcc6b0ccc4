// The accumulators, but for AMP and SLIC.

// given even0=f[10 -20 30 -40 50 -60 70 -80] a0=h[1 -2 3 4 -5 6 0.5 300] a4=f[1 -2 -3 0.5]
f16v4acc $a0:1                 // => even0=f[11 -22 33 -36]
f16v8acc $a0:3                 // => even0=f[11 -22 33 -36 45 -54 70.5 220]
f32v4acc $a4:7                 // => even0=f[11 -22 27 -39.5]
f16v4absacc $a0:1              // => even0=f[11 22 33 44]
f16v8absacc $a0:3              // => even0=f[11 22 33 44 55 66 70.5 380]
f32v4absacc $a4:7              // => even0=f[11 22 33 40.5]
f16v8sqacc $a0:3               // => even0=f[11 -16 39 -24 75 -24 70.25 89920]
f32v4sqacc $a4:7               // => even0=f[11 -16 39 -39.75]
f32mac $a5, $a6                // => even0=f[16]
f32v2mac $a4:5, $a6:7          // => even0=f[7 -21]
f32v2aop $a4:5, $a6:7, 0       // => even0=f[7 -14 30.5 -41]
f16v2cmac $a0, $a1             // => even0=f[5]
f16v4cmac $a0:1, $a2:3         // => even0=f[-7 1181.5]
f32v2axpy $a0:1, $a4:5, $a6:7  // TAS=f[8] => a0=f[10 -20] even0=f[5 -15.5]
f16v4mix $a4:5, $a0:1, $a2:3   // TAS=h[8 -1] => a4=h[10 -20 30 -40] even0=f[13 -22 23.5 -268]
f16v4gacc $a4:5                // => a4=h[10 -20 30 -40]

// A product is rounded before it is added: 4097 * 4097 is 16785409, which is a tie.
f32mac $a0, $a0                  // a0=f[4097] even0=f[-16785408] => even0=f[0]
f32v2axpy $azeros, $a0:1, $a2:3  // TAS=f[4097] a0=f[4097 0 -16785408 0] => even0=f[0 0]
// A dot product is rounded before it is accumulated.
f16v2cmac $a0, $a0               // a0=h[4096 1] even0=f[1] => even0=f[16777216]

// Overflow into an accumulator raises nothing, and nor do opposite infinities there.
f32mac $a0, $a0  // a0=f[0x7f000000] => even0=f[inf]
f32v4acc $a0:3   // a0=f[inf qnan 0x00000001 0] even0=f[-inf] => even0=f[nan nan 0 0]

// always FP_STS=INV
f16v4acc $a0:1                    // a0=h[1 2 3 inf] => even0=f[1 2 3 nan]
f16v8acc $a0:3                    // a0=h[0 0 0 0 0 0 0 snan] => even7=f[nan]
f32v4acc $a0:3                    // a0=f[0 0 0 snan] => even3=f[nan]
f16v4absacc $a0:1                 // a0=h[0 0 0 -inf] => even3=f[nan]
f16v8absacc $a0:3                 // a0=h[0 0 0 0 0 0 0 snan] => even7=f[nan]
f32v4absacc $a0:3                 // a0=f[0 0 -inf snan] => even2=f[inf nan]
f16v8sqacc $a0:3                  // a0=h[0 0 0 0 0 0 0 inf] => even7=f[nan]
f32v4sqacc $a0:3                  // a0=f[0 0 -inf snan] => even2=f[inf nan]
f32mac $a0, $azero                // a0=f[inf] => even0=f[nan]
f32v2mac $a0:1, $a0:1             // a0=f[2 snan] => even0=f[4 nan]
f32v2aop $a0:1, $a2:3, 0          // a0=f[1 inf 2 0] => even0=f[2 inf 0 nan]
f16v2cmac $a0, $azero             // a0=h[1 inf] => even0=f[nan]
f16v4cmac $a0:1, $a0:1            // a0=h[1 2 3 snan] => even0=f[5 nan]
f32v2axpy $a4:5, $a0:1, $azeros   // a0=f[0 1] TAS=f[inf] => a4=f[0 0] even0=f[nan inf]
f16v4mix $a4:5, $azeros, $azeros  // TAS=h[1 inf] => a4=h[0 0 0 0] even0=f[nan nan nan nan]
f32v2gina $a4:5, $a0:1, 0         // a0=f[snan 0x80000001] => a4=f[0 0] even6=f[nan -0]
f16v2gina $a4, $a0, 0             // a0=h[inf qnan] => a4=h[0 0] even6=f[nan nan]

// Reading an infinity out reveals the overflow. A NaN is read out quietly.
f16v4gacc $a4:5                    // even0=f[snan 2049 0x00000001 -0] => a4=h[nan 2048 0 -0]
f16v4gacc $a4:5                    // even0=f[70000] => a4=h[65504 0 0 0] FP_STS=OFLO
f16v4gacc $a4:5                    // even0=f[-inf] => a4=h[nan 0 0 0] FP_STS=INV|OFLO
f16v4mix $a4:5, $azeros, $azeros   // even3=f[70000] => a4=h[0 0 0 65504] even3=0 FP_STS=OFLO
f32v2axpy $a4:5, $azeros, $azeros  // even0=f[-inf qnan] => a4=f[-inf nan] even0=f[0 0] FP_STS=OFLO
f32v2gina $a4:5, $azeros, 0        // even0=f[inf snan] => a4=f[inf nan] even0=f[0 0] FP_STS=OFLO
f16v2gina $a4, $azero, 0           // even0=f[1 -70000] => a4=h[1 -65504] even0=f[0 0] FP_STS=OFLO

// given even0=f[0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30] a0=f[-1 -2]
// given odd0=f[1 3 5 7 9 11 13 15 17 19 21 23 25 27 29 31] a2=h[-1 -2]
f32v2gina $a4:5, $a0:1, 0  // => a4=f[0 2] even0=f[4 6 8 10 12 14 -1 -2]
f32v2gina $a4:5, $a0:1, 1  // => a4=f[1 3] odd0=f[5 7 9 11 13 15 -1 -2]
f32v2gina $a4:5, $a0:1, 2  // => a4=f[16 18] even8=f[20 22 24 26 28 30 -1 -2] relies=GINA_SET_BIT
f16v2gina $a4, $a2, 0      // => a4=h[0 2] even0=f[4 6 8 10 12 14 -1 -2]
f16v2gina $a4, $a2, 3      // => a4=h[17 19] odd8=f[21 23 25 27 29 31 -1 -2] relies=GINA_SET_BIT

// These move raw bits, which as singles would be denormals.
// given even0=w[0 2 4 6 8 10 12 14] odd0=w[1 3 5 7 9 11 13 15]
// given a0=w[0x00110010 0x00130012 0x00210020 0x00230022]
f16v4istacc $a4:5, $a0:1, $a2:3, 0  // => a4=w[1 3] odd0=w[5 7]
// .. even0=w[0x200010 2 0x210011 6 0x220012 10 0x230013 14]
f16v4istacc $a4:5, $a0:1, $a2:3, 1  // => a4=w[1 3] even0=w[0 0x200010 4 0x210011 8 0x220012 12 0x230013]
f16v4stacc $a4:5, 0                 // => a4=w[0 2] odd0=w[4 6 8 10 12 14]
f16v4stacc $a4:5, 1                 // => a4=w[1 3] odd0=w[5 7 9 11]

// Together they transpose a 4 x 4 matrix.
// given a0=h[1 2 3 4 5 6 7 8 9 10 11 snan 13 14 15 16]
f16v4istacc $azeros, $a0:1, $a2:3, 0
f16v4istacc $azeros, $a4:5, $a6:7, 1
f16v4stacc $a0:1, 0
f16v4stacc $a2:3, 1
f16v4istacc $a4:5, $azeros, $azeros, 0
f16v4istacc $a6:7, $azeros, $azeros, 1  // => a0=h[1 5 9 13 2 6 10 14 3 7 11 15 4 8 snan 16]
// .. odd0=h[4 8 snan 16 4 8 snan 16 4 8 snan 16]
