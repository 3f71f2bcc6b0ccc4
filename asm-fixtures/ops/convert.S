// Conversions.

f16tof32 $a4, $a0        // a0=h[-1.5 snan] => a4=f[-1.5]
f16tof32 $a4, $a0        // a0=h[snan 1] => a4=f[nan] FP_STS=INV
f16v2tof32 $a4:5, $a0    // a0=h[0x0001 65504] => a4=f[0x33800000 65504]
f16v2tof32 $a4:5, $a0    // a0=h[-inf qnan] => a4=f[-inf nan]
f16v2tof32 $a4:5, $a0    // a0=h[-0 snan] => a4=f[-0 nan] FP_STS=INV
f32tof16 $a4, $a0        // a0=f[2051] => a4=h[2052 2052]
f32tof16 $a4, $a0        // a0=f[0x477fefff] => a4=h[65504 65504]
f32tof16 $a4, $a0        // a0=f[65520] => a4=h[65504 65504] FP_STS=OFLO
f32tof16 $a4, $a0        // a0=f[65520] FP_CTL=NANOO => a4=h[nan nan] FP_STS=INV|OFLO
f32tof16 $a4, $a0        // a0=f[inf] => a4=h[nan nan] FP_STS=INV
f32v2tof16 $a4, $a0:1    // a0=f[0xb3000000 0x33000001] => a4=h[-0 0x0001]
f32v2tof16 $a4, $a0:1    // a0=f[snan -70000] => a4=h[nan -65504] FP_STS=INV|OFLO
f32v4tof16 $a4:5, $a0:3  // a0=f[1 -2.5 2049 0.125] => a4=h[1 -2.5 2048 0.125]
f32v4tof16 $a4:5, $a0:3  // a0=f[qnan 1 2 3] => a4=h[nan 1 2 3]
f32v4tof16 $a4:5, $a0:3  // a0=f[1 2 -inf 70000] => a4=h[1 2 nan 65504] FP_STS=INV|OFLO

// 1-5-2, in which 1 is 0x40. A negative zero becomes +0, since 0x80 is the NaN.
f16v2tof8 $a4, $a0      // a0=h[1 -1.75] => a4=b[40 c3 40 c3]
f16v2tof8 $a4, $a0      // a0=h[-0 qnan] => a4=b[00 80 00 80]
f16v2tof8 $a4, $a0      // a0=h[inf -61440] => a4=b[80 ff 80 ff] FP_STS=INV|OFLO
f16v2tof8 $a4, $a0      // a0=h[1 3] FP_SCL=-2 => a4=b[38 3e 38 3e]
f16v8tof8 $a4:5, $a0:3  // a0=h[1.125 1.375 57344 61408 0x0080 0x8040 0x0041 0x00c0] => a4=b[40 42 7f 7f 01 00 01 02]
f8v2tof16 $a4, $a0      // a0=b[40 c3 80 80] => a4=h[1 -1.75]
f8v2tof16 $a4, $a0      // a0=b[80 7f 00 00] FP_SCL=1 => a4=h[nan 65504] FP_STS=INV|OFLO
f8v4tof16 $a4:5, $a0    // a0=b[01 7c 7f 00] => a4=h[0x0080 32768 57344 0]
f8v4tof16 $a4:5, $a0    // a0=b[81 03 40 05] FP_SCL=-8 => a4=h[-0 0x0002 0x1c00 0x0002]

// 1-4-3, in which 1 is 0x40 too. The format of the weights does not matter.
// given FP_NFMT=2
f16v2tof8 $a4, $a0      // a0=h[1.125 -240] => a4=b[41 ff 41 ff]
f16v2tof8 $a4, $a0      // a0=h[1.125 -240] s.FP_INFMT=1 => a4=b[41 ff 41 ff]
f16v8tof8 $a4:5, $a0:3  // a0=h[1.0625 1.1875 247 0x1400 248 snan 0 2] => a4=b[40 42 7f 01 7f 80 00 48]
// .. FP_STS=INV|OFLO
f16v2tof8 $a4, $a0      // a0=h[1 128] FP_SCL=1 FP_CTL=NANOO => a4=b[48 80 48 80] FP_STS=INV|OFLO
f8v4tof16 $a4:5, $a0    // a0=b[41 ff 01 08] => a4=h[1.125 -240 0x1400 0x2000]
f8v4tof16 $a4:5, $a0    // a0=b[40 00 7f 01] FP_SCL=10 FP_CTL=NANOO => a4=h[1024 0 nan 1] FP_STS=INV|OFLO

// To and from integers, always to nearest even.
f32fromi32 $a4, $a0   // a0=-16777219 => a4=f[-16777220]
f32fromi32 $a4, $a0   // a0=0x80000000 => a4=f[-2147483648]
f32fromui32 $a4, $a0  // a0=0xffffffff => a4=f[4294967296]
f32fromui32 $a4, $a0  // a0=16777217 => a4=f[16777216]
f32toi32 $a4, $a0     // a0=f[2.5] => a4=2
f32toi32 $a4, $a0     // a0=f[-3.5] => a4=-4
f32toi32 $a4, $a0     // a0=f[-2147483648] => a4=0x80000000
f32toi32 $a4, $a0     // a0=f[2147483648] => a4=0x80000000 FP_STS=INV
f32toi32 $a4, $a0     // a0=f[qnan] => a4=0x80000000 FP_STS=INV
f32toui32 $a4, $a0    // a0=f[4294967040] => a4=0xffffff00
f32toui32 $a4, $a0    // a0=f[1.5] => a4=2
f32toui32 $a4, $a0    // a0=f[-0.5] => a4=0
f32toui32 $a4, $a0    // a0=f[-0.75] => a4=0 FP_STS=INV
f32toui32 $a4, $a0    // a0=f[4294967296] => a4=0 FP_STS=INV
f32toui32 $a4, $a0    // a0=f[inf] => a4=0 FP_STS=INV

// given a0=f[2.5 -0.25 -3.5]
f32int $a4, $a0, 0
f32int $a5, $a1, 0
f32int $a6, $a2, 0  // => a4=f[2 -0 -4]
f32int $a4, $a0, 1
f32int $a5, $a1, 1
f32int $a6, $a2, 1  // => a4=f[3 -0 -3]
f32int $a4, $a0, 2
f32int $a5, $a1, 2
f32int $a6, $a2, 2  // => a4=f[2 -1 -4]
f32int $a4, $a0, 3
f32int $a5, $a1, 3
f32int $a6, $a2, 3  // => a4=f[2 -0 -3]
f32int $a4, $a0, 4
f32int $a5, $a1, 4
f32int $a6, $a2, 4  // => a4=f[3 -0 -4]
f32int $a4, $a0, 7
f32int $a5, $a1, 7
f32int $a6, $a2, 7  // => a4=f[2 -0 -4]
f32int $a4, $a0, 9
f32int $a5, $a1, 9
f32int $a6, $a2, 9  // => a4=f[3 -0 -3]
f32int $a4, $a0, 1  // a0=f[0x00000001] => a4=f[0]
f32int $a4, $a0, 0  // a0=f[-inf] => a4=f[-inf]
f32int $a4, $a0, 0  // a0=f[snan] => a4=f[nan] FP_STS=INV

// (2u + 1) / 2^(bits + 1) - 0.5
f16v2sufromui $a4, $a0      // a0=h[0x0000 0x8000] => a4=h[-0.5 0x0080]
f16v4sufromui $a4:5, $a0:1  // a0=h[0x7fff 0xffff 0x4000 0x8001] => a4=h[0x8080 0.5 -0.25 0x0180]
f32sufromui $a4, $a0        // a0=0x80000000 => a4=f[0x2f000000]
f32v2sufromui $a4:5, $a0:1  // a0=w[0xffffffff 0x7ffffffe] => a4=f[0.5 0xafc00000]
