// Writes n / d and n % d, for the d that the caller gives the reciprocal of. The bug: the correction
// is left out, which shows only for a large n that is just short of a multiple of d.
main:   mul      $m5, $m2, $m4
        shr      $m5, $m5, 18
        mul      $m6, $m5, $m3
#if !BUG
        cmpult   $m7, $m2, $m6
        sub      $m5, $m5, $m7
        mul      $m6, $m5, $m3
#endif
        sub      $m6, $m2, $m6
        st32     $m5, $m1, 0
        st32     $m6, $m1, 1
        exitz    $mzero
