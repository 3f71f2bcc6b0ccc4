// y = weights x, for eight singles, on the AMP unit.
    .supervisor
    .globl main
main:
    ld32 $m1, $m0, $mzero, 0
    put $CCCSLOAD, $m1
    .set .Lword, 0
    .rept 32
    ld64putcs .Lword
    .set .Lword, .Lword + 1
    .endr
    setzi $m1, multiply
    setzi $m2, TMEM_REGION0_BASE_ADDR
    sub $m0, $m0, $m2
    run $m1, $m0, 0
    sync TEXCH_SYNCZONE_LOCAL
    br $lr

    .worker
multiply:
    setzi $a0, 1 << CSR_W_FP_CLR__ZAACC__SHIFT
    uput $FP_CLR, $a0
    ld32 $m0, $mvertex_base, $mzero, 1
    ld32 $m1, $mvertex_base, $mzero, 2
    .irp phase, 0, 1, 2, 3, 4, 5, 6, 7
    ld32step $a0, $mzero, $m0+=, 1
    f32sisoamp $azeros, $a0, $azeros, TAMP_F32_E4_P\phase
    .endr
    // Each even phase gives two sums.
.macro DRAIN even, odd
    f32sisoamp $a2:3, $azero, $azeros, \even
    { st64step $a2:3, $mzero, $m1+=, 1; f32sisoamp $azeros, $azero, $azeros, \odd }
.endm
    DRAIN TAMP_F32_E4_P0, TAMP_F32_E4_P1
    DRAIN TAMP_F32_E4_P2, TAMP_F32_E4_P3
    DRAIN TAMP_F32_E4_P4, TAMP_F32_E4_P5
    DRAIN TAMP_F32_E4_P6, TAMP_F32_E4_P7
    exitz $mzero

    // Data with the bits that `f32sisoamp $azeros, $a0, $azeros, TAMP_F32_E4_P0` had.
    .data
    .p2align 2
    .globl lookalike
lookalike:
    .long 0x5bee0f18
