// Clears a matrix in blocks of 1,000 words. The bug: if the last block is full, one more is cleared.
main:   mul      $m2, $m2, $m3
1:      min      $m4, $m2, 1000
        sub      $m2, $m2, $m4
        cmpeq    $m5, $m4, 1000
        add      $m4, $m4, -1
2:      st32step $mzero, $mzero, $m1+=, 1
        brnzdec  $m4, 2b
#if BUG
        brnz     $m5, 1b
#else
        brnz     $m2, 1b
#endif
        exitz    $mzero
