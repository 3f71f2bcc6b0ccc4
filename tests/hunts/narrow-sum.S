// Sums bytes, a pair at a time in the halves of a word. The bug: it empties the halves one pass too late.
main:   zero     $m6
1:      min      $m3, $m2, 257 + BUG
        sub      $m2, $m2, $m3
        zero     $m5
        add      $m3, $m3, -1
2:      ldz8step $m4, $mzero, $m0+=, 1
        add      $m5, $m5, $m4
        ldz8step $m4, $mzero, $m0+=, 1
        shl      $m4, $m4, 16
        add      $m5, $m5, $m4
        brnzdec  $m3, 2b
        sort4x16lo $m4, $m5, $mzero
        shr      $m5, $m5, 16
        add      $m6, $m6, $m4
        add      $m6, $m6, $m5
        brnz     $m2, 1b
        st32     $m6, $m1, 0
        exitz    $mzero
