// Sums n pairs of floats. The bug: the path for a single pair skips the clearing of the accumulators.
main:   setzi    $a0, CSR_W_FP_CLR__ZAACC__MASK << CSR_W_FP_CLR__ZAACC__SHIFT
#if BUG
        cmpeq    $m3, $m2, 1
        brnz     $m3, 2f
#endif
        uput     $FP_CLR, $a0
2:      zero     $a2:3
        bri      3f
1:      ld64step $a0:1, $mzero, $m0+=, 1
        f32v4acc $a0:3
3:      brnzdec  $m2, 1b
        f32v2gina $a0:1, $azeros, 0
        st64     $a0:1, $m1, $mzero, 0
        exitz    $mzero
