// Worker n doubles row n of x twice, in place, and stores n + 8 in totals[n].
// It has what a debugger has to step over: a macro, a call, a rpt loop, runall and sync.

#define ROW_BYTES 8

    .supervisor
    .globl main
main:
    setzi $m1, weights
    put $CCCSLOAD, $m1
    ld64putcs 5
    setzi $m1, double_row
    runall $m1, $m0, 0
    sync 2
    br $lr

#define id m4
#define row m5
#define total m6
#define quad a0:1

.macro DOUBLE
    ld64 $quad, $row, $mzero, 0
    f16v4add $quad, $quad, $quad
    st64 $quad, $row, $mzero, 0
.endm

    .worker
double_row:
    get $id, $WSR
    and $id, $id, 7
    mul $row, $id, ROW_BYTES
    add $row, $row, $mvertex_base
.Ldouble:
    DOUBLE
    DOUBLE
    call $lr, count
    setzi $m0, totals
    stm32 $total, $m0, $id
    exitz $mzero

    .p2align 3
count:
    { mov $total, $id ; setzi $a2, 8 }
    { rpt 4, 1        ; uput $FP_CLR, $a2 }
    { add $total, $total, 1
      f16v4acc $quad }
    { add $total, $total, 1 ; fnop }
    br $lr

    .data
    .p2align 3
weights:
    .short 0x3c00, 0x4000, 0x4200, 0x4400
totals:
    .space 24
