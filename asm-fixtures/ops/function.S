// Division, roots and transcendental functions. Inexact results are the nearest to mpmath's.

// given a0=h[0.75 5] a1=f[0.75 5]
f16v2exp $a4, $a0     // => a4=h[2.1171875 148.375]
f32exp $a4, $a1
f32exp $a5, $a2       // => a4=f[0x40077cee 0x431469c5]
f16v2exp2 $a4, $a0    // => a4=h[0x3eba 32]
f32exp2 $a4, $a1
f32exp2 $a5, $a2      // => a4=f[0x3fd744fd 32]
f16v2ln $a4, $a0      // => a4=h[0xb49a 1.609375]
f32ln $a4, $a1
f32ln $a5, $a2        // => a4=f[0xbe934b11 0x3fce0210]
f16v2log2 $a4, $a0    // => a4=h[0xb6a4 0x40a5]
f32log2 $a4, $a1
f32log2 $a5, $a2      // => a4=f[0xbed47fcc 0x40149a78]
f16v2tanh $a4, $a0    // => a4=h[0x3915 1]
f32tanh $a4, $a1
f32tanh $a5, $a2      // => a4=f[0x3f22991f 0x3f7ffa0d]
f16v2sigm $a4, $a0    // => a4=h[0x396f 0x3bf2]
f32sigm $a4, $a1
f32sigm $a5, $a2      // => a4=f[0x3f2ddea8 0x3f7e4961]
f32sqrt $a4, $a1
f32sqrt $a5, $a2      // => a4=f[0x3f5db3d7 0x400f1bbd]
f32oorx $a4, $a1
f32oorx $a5, $a2      // => a4=f[0x3f93cd3a 0x3ee4f92e]
f32oox $a4, $a1
f32oox $a5, $a2       // => a4=f[0x3faaaaab 0x3e4ccccd]
f32div $a4, $a2, $a1  // => a4=f[0x40d55555]

// Rounding these through a single would give the next half.
f16v2exp $a4, $a0   // a0=h[0x1f79 0x25cf] => a4=h[0x3c07 0x3c17]
f16v2exp2 $a4, $a0  // a0=h[0x11c5 0] => a4=h[0x3c01 1]
f16v2ln $a4, $a0    // a0=h[0x1d78 1] => a4=h[0xc53b 0]

f16v2exp $a4, $a0   // a0=h[0xcc55 0xcc56] => a4=h[0x0001 0]
f16v2exp $a4, $a0   // a0=h[0x498c -inf] => a4=h[65504 nan] FP_STS=INV|OFLO
f16v2exp2 $a4, $a0  // a0=h[-25 qnan] => a4=h[0 nan]
f16v2exp2 $a4, $a0  // a0=h[16 15] FP_CTL=NANOO => a4=h[nan 32768] FP_STS=INV|OFLO
f16v2ln $a4, $a0    // a0=h[-0 -1] => a4=h[-65504 nan] FP_STS=INV|DIV0
f16v2ln $a4, $a0    // a0=h[0 1] FP_CTL=NANOO => a4=h[nan 0] FP_STS=DIV0
f16v2log2 $a4, $a0  // a0=h[0x0001 8] => a4=h[-24 3]
f16v2log2 $a4, $a0  // a0=h[0 inf] => a4=h[-65504 nan] FP_STS=INV|DIV0
f16v2tanh $a4, $a0  // a0=h[-0 inf] => a4=h[-0 nan] FP_STS=INV
f16v2sigm $a4, $a0  // a0=h[-65504 65504] => a4=h[0 1]
f16v2sigm $a4, $a0  // a0=h[0 -inf] => a4=h[0.5 nan] FP_STS=INV

f32div $a4, $a0, $a1  // a0=f[-1 0] => a4=f[-inf] FP_STS=DIV0
f32div $a4, $a0, $a1  // a0=f[0 -0] => a4=f[nan] FP_STS=INV
f32div $a4, $a0, $a1  // a0=f[inf inf] => a4=f[nan] FP_STS=INV
f32div $a4, $a0, $a1  // a0=f[inf -0] => a4=f[-inf]
f32div $a4, $a0, $a1  // a0=f[-1 inf] => a4=f[-0]
f32div $a4, $a0, $a1  // a0=f[0x7f000000 0.25] => a4=f[inf] FP_STS=OFLO
f32div $a4, $a0, $a1  // a0=f[0x00800000 -2] => a4=f[-0]
f32div $a4, $a0, $a1  // a0=f[qnan 0] => a4=f[nan]
f32oox $a4, $a0       // a0=f[0x80000001] => a4=f[-inf] FP_STS=DIV0
f32oox $a4, $a0       // a0=f[-inf] => a4=f[-0]
f32oox $a4, $a0       // a0=f[0x7f000000] => a4=f[0]
f32oox $a4, $a0       // a0=f[snan] => a4=f[nan] FP_STS=INV
f32sqrt $a4, $a0      // a0=f[-0] => a4=f[-0]
f32sqrt $a4, $a0      // a0=f[inf] => a4=f[inf]
f32sqrt $a4, $a0      // a0=f[-1] => a4=f[nan] FP_STS=INV
f32oorx $a4, $a0      // a0=f[-0] => a4=f[-inf] FP_STS=DIV0
f32oorx $a4, $a0      // a0=f[inf] => a4=f[0]
f32oorx $a4, $a0      // a0=f[-inf] => a4=f[nan] FP_STS=INV
f32exp $a4, $a0       // a0=f[-inf] => a4=f[0]
f32exp $a4, $a0       // a0=f[inf] => a4=f[inf]
f32exp $a4, $a0       // a0=f[89] => a4=f[inf] FP_STS=OFLO
f32exp $a4, $a0       // a0=f[-88] => a4=f[0]
f32exp $a4, $a0       // a0=f[snan] => a4=f[nan] FP_STS=INV
f32exp2 $a4, $a0      // a0=f[-126] => a4=f[0x00800000]
f32exp2 $a4, $a0      // a0=f[128] => a4=f[inf] FP_STS=OFLO
f32exp2 $a4, $a0      // a0=f[snan] => a4=f[nan] FP_STS=INV
f32ln $a4, $a0        // a0=f[0x00000001] => a4=f[-inf] FP_STS=DIV0
f32ln $a4, $a0        // a0=f[inf] => a4=f[inf]
f32ln $a4, $a0        // a0=f[-1] => a4=f[nan] FP_STS=INV
f32log2 $a4, $a0      // a0=f[-0] => a4=f[-inf] FP_STS=DIV0
f32log2 $a4, $a0      // a0=f[0.125] => a4=f[-3]
f32log2 $a4, $a0      // a0=f[-inf] => a4=f[nan] FP_STS=INV
f32tanh $a4, $a0      // a0=f[-0] => a4=f[-0]
f32tanh $a4, $a0      // a0=f[-inf] => a4=f[-1]
f32tanh $a4, $a0      // a0=f[snan] => a4=f[nan] FP_STS=INV
f32sigm $a4, $a0      // a0=f[0xb37fffff] => a4=f[0.5]
f32sigm $a4, $a0      // a0=f[18] => a4=f[1]
f32sigm $a4, $a0      // a0=f[-105] => a4=f[0]
f32sigm $a4, $a0      // a0=f[-inf] => a4=f[0]
f32sigm $a4, $a0      // a0=f[snan] => a4=f[nan] FP_STS=INV
