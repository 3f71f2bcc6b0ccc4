// Copies n pairs of words, with a load and a store at once if that is safe. The bug: it only asks
// whether the buffers start in one element.
main:   sub      $m4, $m0, $m1
        abs      $m4, $m4
        shl      $m5, $m2, 3
#if BUG
        xor      $m4, $m0, $m1
        shr      $m4, $m4, 15
        cmpeq    $m4, $m4, 0
#else
        setzi    $m6, 32768 + 8
        add      $m5, $m5, $m6
        cmpult   $m4, $m4, $m5
#endif
        add      $m2, $m2, -1
        ld64step $a0:1, $mzero, $m0+=, 1
        brnz     $m4, 4f
        tapack   $m4:5, $m0, $mzero, $m1
        bri      2f
1:      ldst64pace $a0:1, $a0:1, $m4:5+=, $mzero, 0
2:      brnzdec  $m2, 1b
        st64pace $a0:1, $m4:5+=, $mzero, 0
        exitz    $mzero
3:      st64step $a0:1, $mzero, $m1+=, 1
        ld64step $a0:1, $mzero, $m0+=, 1
4:      brnzdec  $m2, 3b
        st64     $a0:1, $m1, $mzero, 0
        exitz    $mzero
