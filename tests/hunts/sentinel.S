// Copies n words. The bug: a word that happens to be the old end marker stops the copy.
main:   bri      2f
1:      ld32step $m3, $mzero, $m0+=, 1
#if BUG
        ldconst  $m4, 0xdeadbeef
        cmpeq    $m4, $m3, $m4
        brnz     $m4, 3f
#endif
        st32step $m3, $mzero, $m1+=, 1
2:      brnzdec  $m2, 1b
3:      exitz    $mzero
