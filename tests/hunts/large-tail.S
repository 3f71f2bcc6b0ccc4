// Clears n halves. The bug: from 65,536 on, another path stores the whole of the last word.
main:   get      $m4, $WSR
        and      $m4, $m4, CSR_W_WSR__CTXTID_M1__MASK
        shr      $m3, $m2, 1
        bri      2f
1:      stm32    $mzero, $m1, $m4
        add      $m4, $m4, 6
2:      cmpult   $m5, $m4, $m3
        brnz     $m5, 1b
        cmpeq    $m5, $m4, $m3
        and      $m5, $m5, $m2
        brz      $m5, 4f
        zero     $m6
#if BUG
        shr      $m5, $m2, 16
        brnz     $m5, 3f
#endif
        ld32     $m6, $m1, $mzero, $m4
        sort4x16hi $m6, $mzero, $m6
3:      stm32    $m6, $m1, $m4
4:      exitz    $mzero
