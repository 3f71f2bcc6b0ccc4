// Reverses n words through scratch, if they fit. The bug: it counts on a word more than there is.
main:   cmpult   $m3, $m2, 257 + BUG
        brz      $m3, 5f
        mov      $m4, $m2
        zero     $m5
        bri      2f
1:      ld32     $m6, $m0, $mzero, $m4
        st32step $m6, $mworker_base, $m5+=, 1
2:      brnzdec  $m4, 1b
        bri      4f
3:      ld32     $m6, $mworker_base, $mzero, $m2
        stm32    $m6, $m0, $m2
4:      brnzdec  $m2, 3b
5:      exitz    $mzero
