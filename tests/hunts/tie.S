// The index of the first greatest element. The bug: of equals, it takes the last.
main:   ld32     $m4, $m0, 0
        zero     $m5
        zero     $m6
1:      ld32     $m3, $m0, $mzero, $m6
#if BUG
        cmpslt   $m7, $m3, $m4
        brnz     $m7, 2f
#else
        cmpslt   $m7, $m4, $m3
        brz      $m7, 2f
#endif
        mov      $m4, $m3
        mov      $m5, $m6
2:      add      $m6, $m6, 1
        cmpult   $m7, $m6, $m2
        brnz     $m7, 1b
        st32     $m5, $m1, 0
        exitz    $mzero
