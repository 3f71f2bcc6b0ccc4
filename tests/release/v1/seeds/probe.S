// Stores what the seeds decide: where the buffers are, and what was left in the tile.
.macro PUT registers:vararg
    .irp register, \registers
    st32step \register, $mzero, $m4+=, 1
    .endr
.endm

main:
    mov $m4, $m0
    PUT $m0, $m1, $m2, $m3, $m7, $a7
    uget $a0, $TAS
    f16v4stacc $a2:3, 0
    PUT $a0, $a2, $a3
    ld32 $a0, $m1, $mzero, 2    // Just past `x`.
    ld32 $a1, $m2, $mzero, 0    // In `y`, which is uninitialised.
    setzi $m5, 0xa0000
    ld32 $a2, $m5, $mzero, 0    // Far from any buffer.
    PUT $a0, $a1, $a2
    exitz $mzero
