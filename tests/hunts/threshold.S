// Counts the elements above a threshold. The bug: it counts those at the threshold too.
main:   ld32     $a1, $m3, 0
        zero     $m5
        bri      2f
1:      ld32step $a0, $mzero, $m0+=, 1
#if BUG
        f32cmpge $a2, $a0, $a1
#else
        f32cmpgt $a2, $a0, $a1
#endif
        mov      $m4, $a2
        sub      $m5, $m5, $m4
2:      brnzdec  $m2, 1b
        st32     $m5, $m1, 0
        exitz    $mzero
