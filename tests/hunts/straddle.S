// Sums quads of words, with wide loads in interleaved memory. The bug: it asks where x ends, not where it starts.
main:   shl      $m3, $m2, 4
#if BUG
        add      $m3, $m3, $m0
        add      $m3, $m3, -1
#else
        mov      $m3, $m0
#endif
        shr      $m3, $m3, 19
        zero     $a4:5
        bri      3f
1:      brz      $m3, 2f
        ld128step $a0:3, $mzero, $m0+=, 1
        bri      4f
2:      ld64step $a0:1, $mzero, $m0+=, 1
        ld64step $a2:3, $mzero, $m0+=, 1
4:      f32v2add $a4:5, $a4:5, $a0:1
        f32v2add $a4:5, $a4:5, $a2:3
3:      brnzdec  $m2, 1b
        st64     $a4:5, $m1, $mzero, 0
        exitz    $mzero
