// An entry for each kind of finding, named after it.
.macro ON_ALL entry
    setzi $m0, \entry
    runall $m0, $mzero, 0
.endm
.macro WAIT_AND_RETURN
    sync TEXCH_SYNCZONE_LOCAL
    br $lr
.endm
.macro LOAD_FROM address
    setzi $m0, \address
    ld32 $m1, $m0, $mzero, 0
.endm

    .supervisor
write_race:
    ON_ALL count
    WAIT_AND_RETURN
subword_race:
    ON_ALL set_own_byte
    WAIT_AND_RETURN
missing_sync:
    add $sp, $sp, -8
    st32 $mzero, $sp, $mzero, 0
    setzi $m0, read_state
    runall $m0, $sp, 0
    st32 $m0, $sp, $mzero, 0
    add $sp, $sp, 8
    WAIT_AND_RETURN
runall_while_active:
    setzi $m0, runaway_loop
    run $m0, $mzero, 0
    runall $m0, $mzero, 0
clobbered_register:
    add $sp, $sp, -8
    br $lr
needs_other_tiles:
    send 1, 2, 3
invalid_instruction:
    .long 0xd8001000 & 0x7fffffff   // An aux instruction.

    .worker
count:
    LOAD_FROM words
    add $m1, $m1, 1
    st32 $m1, $m0, $mzero, 0
    exitz $mzero
set_own_byte:
    get $m2, $WSR
    and $m2, $m2, 7
    shr $m5, $m2, 2
    shl $m2, $m2, 3
    setzi $m0, words
    ld32 $m1, $m0, $mzero, $m5
    setzi $m3, 0xff
    shl $m3, $m3, $m2
    or $m1, $m1, $m3
    stm32 $m1, $m0, $m5
    exitz $mzero
read_state:
    ld32 $m0, $mvertex_base, $mzero, 0
    exitz $m0

runaway_loop:
cycle_budget:
    bri runaway_loop
invalid_address:
    LOAD_FROM 0
misaligned_access:
    LOAD_FROM words + 1
ld128_region:
    setzi $m0, words
    ld128 $a0:3, $m0, $mzero, 0
bank_conflict:
    setzi $m0, words
    setzi $m1, words + 8
    ld2x64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0
fp_exception:
    f32oox $a0, $azero
invalid_pc:
    br $mzero
invalid_operand:
    .long 0x1c100101                // A load that writes one register twice.
trap:
    trap 0
    // The assembler refuses these loops, so their words are given.
    .p2align 3
rpt_misaligned:
    .long 0x40000000, 0x99e00000, 0x9ad00000
    .p2align 3
rpt_solo:
    .long 0x19e00000, 0x40000200, 0x19e00000, 0x19e00000
rpt_branch:
    .long 0x19e00000, 0x40000200, 0xc0813000, 0x9ad00000

rpt_count_underflow:
    add $m0, $mzero, -1
    shr $m0, $m0, 16
    { rpt $m0, 0; fnop }
    { nop; fnop }
    exitz $mzero
store_past_buffer:
    setzi $m0, words
    st64 $azeros, $m0, $mzero, 2
    exitz $mzero
tail_clobber:
    setzi $m0, three_halves
    st64 $azeros, $m0, $mzero, 0
    exitz $mzero
stride_overflow:
    add $m4, $mzero, -600
    ld2x64pace $a0:1, $a2:3, $m2:3+=, $m4, 0b0001
    ld2x64pace $a0:1, $a2:3, $m2:3+=, $m4, 0b0001
    setzi $m0, words
    st64 $a0:1, $m0, $mzero, 0
    exitz $mzero
stack_overflow:
    add $sp, $mworker_base, -1032
    st64 $azeros, $sp, $mzero, 0
    exitz $mzero
scratch_overflow:
    st64 $azeros, $mworker_base, $mzero, 128
    exitz $mzero
uninit_register:
    exitz $m7
uninit_memory:
    ld32 $m0, $mworker_base, $mzero, 0
    exitz $m0
uninit_output:
    setzi $m0, words
    st32 $m7, $m0, $mzero, 0
    exitz $mzero
fp_overread:
    setzi $m0, three_halves
    ld64 $a0:1, $m0, $mzero, 0
    f16v4add $a0:1, $a0:1, $a0:1
    exitz $mzero
stale_accumulator:
    f32v2gina $a0:1, $azeros, 0
    setzi $m0, words
    st64 $a0:1, $m0, $mzero, 0
    exitz $mzero
stale_tas:
    setzi $a0, 8
    uput $FP_CLR, $a0
    f16v4mix $azeros, $azeros, $azeros
    exitz $mzero
bounded:
    f32exp $a0, $azero
    exitz $mzero

    .data
    .p2align 4
words:
    .space 16
    .size words, 16
    .space 256
three_halves:
    .space 6, 0x3c
    .size three_halves, 6
    .space 256
