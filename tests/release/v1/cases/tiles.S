// Stores the number of the tile, or of each worker, at $m0.
    .supervisor
on_supervisor:
    get $m1, $TILE_ID
    st32 $m1, $m0, $mzero, 0
    br $lr

    .worker
on_workers:
    get $m1, $WSR
    and $m1, $m1, 7
    stm32 $m1, $m0, $m1
    exitz $mzero
