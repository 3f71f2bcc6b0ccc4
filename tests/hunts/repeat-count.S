// Clears n words. The bug: the count of a `rpt` has only 16 bits.
main:   setzi    $m3, 65535 + BUG
        min      $m3, $m2, $m3
        sub      $m2, $m2, $m3
        .p2align 3
        { rpt $m3, 0 ; fnop }
        { st32step $azero, $mzero, $m1+=, 1 ; fnop }
        brnz     $m2, main
        exitz    $mzero
