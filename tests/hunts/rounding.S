// Divides each word by 2 ** 20, with halves to even. The bug: a half always goes up.
main:   bri      2f
1:      ld32step $m3, $mzero, $m0+=, 1
        shr      $m4, $m3, 20
        and      $m4, $m4, 1
#if BUG
        setzi    $m4, 1
#endif
        add      $m3, $m3, $m4
        setzi    $m4, 0x7ffff
        add      $m3, $m3, $m4
        shr      $m3, $m3, 20
        st32step $m3, $mzero, $m1+=, 1
2:      brnzdec  $m2, 1b
        exitz    $mzero
