// Copies n descriptors. The bug: one whose middle twelve bits are 0xabc is taken for a hole.
main:   bri      2f
1:      ld32step $m3, $mzero, $m0+=, 1
#if BUG
        shr      $m4, $m3, 9
        and      $m4, $m4, 0xfff
        cmpeq    $m4, $m4, 0xabc
        movnz    $m3, $m4, $m9
#endif
        st32step $m3, $mzero, $m1+=, 1
2:      brnzdec  $m2, 1b
        exitz    $mzero
