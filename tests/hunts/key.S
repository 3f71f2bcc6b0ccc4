// Adds one to the slot that each id names, of those in this shard. The bug: the id past the last is let in.
main:   bri      3f
1:      ld32step $m5, $mzero, $m0+=, 1
        sub      $m5, $m5, $m3
        add      $m6, $m4, BUG
        cmpult   $m6, $m5, $m6
        brz      $m6, 3f
        ld32     $m6, $m1, $mzero, $m5
        add      $m6, $m6, 1
        stm32    $m6, $m1, $m5
3:      brnzdec  $m2, 1b
        exitz    $mzero
