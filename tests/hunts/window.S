// Copies a window of a row that is `pitch` wide. The bug: a window that ends at the row's end, with
// an odd width, takes a shortcut that copies a word too many.
main:   add      $m5, $m2, $m3
        cmpeq    $m5, $m5, $m4
#if BUG
        and      $m5, $m5, $m3
        add      $m3, $m3, $m5
#endif
        shl      $m2, $m2, 2
        bri      2f
1:      ld32step $m6, $m0, $m2+=, 1
        st32step $m6, $mzero, $m1+=, 1
2:      brnzdec  $m3, 1b
        exitz    $mzero
