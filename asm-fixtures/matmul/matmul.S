// A matrix product, C += A B, on the AMP unit, with f16 or f8 inputs.
//
// `matmul_f16` and `matmul_f8` (ipu21 only) are supervisor vertices: functions that are called with
// the address of their state in $m0. C is f16. Each matrix is cut into panels 32 bytes wide, which
// is 16 halves or 32 quarters:
//
//   A  [depth panel][row][32 bytes]
//   B  [column panel][depth panel][16 columns][32 bytes of depth]
//   C  [column panel][row][16 halves], in interleaved memory and in other elements than A
//
// The supervisor loads one block of B into the weight registers, which all workers share. The
// workers then stream their rows of A and C past it, at 64 (f8: 128) multiply-adds an instruction.
// Sums are f32 within a block, and are rounded to f16 between blocks.

#include "poplar/TileConstants.hpp"

// The vertex state, in words.
#define STATE_A 0
#define STATE_B 1
#define STATE_C 2
#define STATE_ROWS 3
#define STATE_DEPTH_PANELS 4
#define STATE_COLUMN_PANELS 5
#define STATE_FORMATS 6 // f8: bit 0 is the format of B and bit 1 that of A; 0 is 1-5-2, 1 is 1-4-3.
#define STATE_SCALE 7   // f8: every product is multiplied by 2 to this power, -32 to 31.

// What the workers are told about each block, in words.
#define BLOCK_A 0
#define BLOCK_C 1

// ---------------------------------------------------------------------------------------------
// The supervisor.

#define state m0
#define a_panel m1
#define c_panel m2
#define panel_bytes m3
#define depth_left m4
#define columns_left m5
#define block_code m6

// Unit u multiplies by weight registers 4u to 4u + 3. Each AMP instruction gives four results, two
// from units 0 to 7 and two from units 8 to 15, so that is how the columns are dealt out.
.macro LOAD_WEIGHTS
    .set .Lword, 0
    .rept 64
        .set .Lcolumn, .Lword / 4
        .set .Lunit, 8 * (.Lcolumn / 2 % 2) + 2 * (.Lcolumn / 4) + .Lcolumn % 2
        ld64putcs 4 * .Lunit + .Lword % 4   // Loads from $CCCSLOAD, and advances it.
        .set .Lword, .Lword + 1
    .endr
.endm

// Runs the worker code at $block_code once for each block of B.
    .section .text.matmul, "ax", @progbits
    .supervisor
    .p2align 2
    .type each_block, @function
each_block:
    add $sp, $sp, -8
    setzi $m1, share_rows
    runall $m1, $state, 0
    ld32 $m1, $state, STATE_B
    put $CCCSLOAD, $m1
    ld32 $c_panel, $state, STATE_C
    ld32 $panel_bytes, $state, STATE_ROWS
    shl $panel_bytes, $panel_bytes, 5
    ld32 $columns_left, $state, STATE_COLUMN_PANELS
    bri .Lmore_columns
.Lcolumn_panel:
    ld32 $a_panel, $state, STATE_A
    ld32 $depth_left, $state, STATE_DEPTH_PANELS
    bri .Lmore_depth
.Lblock:
    sync TEXCH_SYNCZONE_LOCAL       // The workers must have finished with the old weights.
    st32 $a_panel, $sp, BLOCK_A
    st32 $c_panel, $sp, BLOCK_C
    LOAD_WEIGHTS
    runall $block_code, $sp, 0
    add $a_panel, $a_panel, $panel_bytes
.Lmore_depth:
    brnzdec $depth_left, .Lblock
    add $c_panel, $c_panel, $panel_bytes
.Lmore_columns:
    brnzdec $columns_left, .Lcolumn_panel
    sync TEXCH_SYNCZONE_LOCAL
    add $sp, $sp, 8
    br $lr
    .size each_block, . - each_block

    .globl matmul_f16
    .type matmul_f16, @function
matmul_f16:
    setzi $block_code, block_f16
    bri each_block
    .size matmul_f16, . - matmul_f16

#if __IPU_ARCH_VERSION__ >= 21
// A worker cannot choose the format of the weights. It inherits that, and the scale, at launch.
    .globl matmul_f8
    .type matmul_f8, @function
matmul_f8:
    add $sp, $sp, -16
    st32 $lr, $sp, 0
    get $m1, $FP_INFMT
    get $m2, $FP_ISCL
    st32 $m1, $sp, 1
    st32 $m2, $sp, 2
    ld32 $m1, $state, STATE_FORMATS
    ld32 $m2, $state, STATE_SCALE
    put $FP_INFMT, $m1
    put $FP_ISCL, $m2
    setzi $block_code, block_f8
    call $lr, each_block
    ld32 $m1, $sp, 1
    ld32 $m2, $sp, 2
    put $FP_INFMT, $m1
    put $FP_ISCL, $m2
    ld32 $lr, $sp, 0
    add $sp, $sp, 16
    br $lr
    .size matmul_f8, . - matmul_f8
#endif

// ---------------------------------------------------------------------------------------------
// The workers. Registers survive from one launch to the next, so the rows are shared out once.

#define my_offset m10 // Of this worker's first row in a panel, in bytes.
#define my_rows m11

    .worker
    .type share_rows, @function
share_rows:
    // Worker n takes rows from rows * n / 6 up to rows * (n + 1) / 6. x / 6 is (x * 43691) >> 18.
    get $m0, $WSR
    and $m0, $m0, CSR_W_WSR__CTXTID_M1__MASK
    ld32 $m1, $mvertex_base, STATE_ROWS
    setzi $m2, 43691
    mul $m1, $m1, $m2
    mul $m0, $m0, $m1
    add $m1, $m0, $m1
    shr $m0, $m0, 18
    shr $m1, $m1, 18
    shl $my_offset, $m0, 5
    sub $my_rows, $m1, $m0
    exitz $mzero
    .size share_rows, . - share_rows

// AMP is a pipeline three rows long, and moves one row on in four instructions, or phases. Each
// phase takes a quarter of the next row of C, multiplies a quarter of this row of A, and returns a
// quarter of the previous row's result.
#define a_in a0:1
#define c_in a2:3
#define even_out a4:5
#define odd_out a6:7

// tapack packs three addresses into two registers: A and C to load, and C to store. A `pace`
// instruction uses and advances up to all three; a last operand of 0 means by one item each.
#define addresses m0:1
#define count m2
#define LOAD_C            ld64step $c_in, $mzero, $m3+=, 1
#define LOAD_A_C          ld2x64pace $a_in, $c_in, $addresses+=, $mzero, 0
#define LOAD_A_C_STORE(r) ld2xst64pace $a0:3, $r, $addresses+=, $mzero, 0
#define LOAD_A_STORE(r)   ldst64pace $a_in, $r, $addresses+=, $mzero, 0
#define STORE(r)          st64pace $r, $addresses+=, $mzero, 0

.macro BLOCK name, amp, phase
    .type \name, @function
    .p2align 3
\name:
    // The first results are thrown away, but they could still raise an exception.
    { ld32 $m4, $mvertex_base, BLOCK_A  ; setzi $a0, 1 << CSR_W_FP_CLR__ZAACC__SHIFT }
    ld32 $m3, $mvertex_base, BLOCK_C
    uput $FP_CLR, $a0
    add $m4, $m4, $my_offset
    add $m3, $m3, $my_offset
    add $count, $my_rows, -3
    brneg $count, .Lrow_by_row\@

    // Fill the pipeline. The load of C runs a row ahead, so it gets a pointer of its own until A
    // joins in.
    add $m5, $m3, 32
    tapack $addresses, $m4, $m5, $m3
    LOAD_C
    { LOAD_C                   ; \amp $azeros, $azeros, $c_in, \phase\()0 }
    { LOAD_C                   ; \amp $azeros, $azeros, $c_in, \phase\()1 }
    { LOAD_C                   ; \amp $azeros, $azeros, $c_in, \phase\()2 }
    { LOAD_A_C                 ; \amp $azeros, $azeros, $c_in, \phase\()3 }
    { LOAD_A_C                 ; \amp $azeros, $a_in, $c_in, \phase\()0 }
    { LOAD_A_C                 ; \amp $azeros, $a_in, $c_in, \phase\()1 }
    { LOAD_A_C                 ; \amp $azeros, $a_in, $c_in, \phase\()2 }
    { LOAD_A_C                 ; \amp $azeros, $a_in, $c_in, \phase\()3 }
    { LOAD_A_C                 ; \amp $even_out, $a_in, $c_in, \phase\()0 }
    { LOAD_A_C                 ; \amp $odd_out, $a_in, $c_in, \phase\()1 }

    // Two loads, a store and an AMP in every bundle. The three accesses must fall in different
    // memory elements. Interleaved memory puts even and odd 8-byte items in different ones, and
    // holding each result for two bundles keeps the store of C an odd 11 items behind its load.
    .p2align 3
    { rpt $count, 3            ; fnop }
    { LOAD_A_C_STORE(even_out) ; \amp $even_out, $a_in, $c_in, \phase\()2 }
    { LOAD_A_C_STORE(odd_out)  ; \amp $odd_out, $a_in, $c_in, \phase\()3 }
    { LOAD_A_C_STORE(even_out) ; \amp $even_out, $a_in, $c_in, \phase\()0 }
    { LOAD_A_C_STORE(odd_out)  ; \amp $odd_out, $a_in, $c_in, \phase\()1 }

    // Drain it, without reading past this worker's rows.
    { LOAD_A_C_STORE(even_out) ; \amp $even_out, $a_in, $c_in, \phase\()2 }
    { LOAD_A_STORE(odd_out)    ; \amp $odd_out, $a_in, $c_in, \phase\()3 }
    { LOAD_A_STORE(even_out)   ; \amp $even_out, $a_in, $azeros, \phase\()0 }
    { LOAD_A_STORE(odd_out)    ; \amp $odd_out, $a_in, $azeros, \phase\()1 }
    { LOAD_A_STORE(even_out)   ; \amp $even_out, $a_in, $azeros, \phase\()2 }
    { STORE(odd_out)           ; \amp $odd_out, $a_in, $azeros, \phase\()3 }
    { STORE(even_out)          ; \amp $even_out, $azeros, $azeros, \phase\()0 }
    { STORE(odd_out)           ; \amp $odd_out, $azeros, $azeros, \phase\()1 }
    { STORE(even_out)          ; \amp $even_out, $azeros, $azeros, \phase\()2 }
    { STORE(odd_out)           ; \amp $odd_out, $azeros, $azeros, \phase\()3 }
    STORE(even_out)
    STORE(odd_out)
    exitz $mzero

    // Fewer than three rows cannot fill the pipeline, so each goes through it alone.
.Lrow_by_row\@:
    mov $count, $my_rows
    bri 2f
1:  .irp p, 0, 1, 2, 3
        ld64 $c_in, $m3, \p
        \amp $azeros, $azeros, $c_in, \phase\p
    .endr
    .irp p, 0, 1, 2, 3
        ld64step $a_in, $mzero, $m4+=, 1
        \amp $azeros, $a_in, $azeros, \phase\p
    .endr
    .irp p, 0, 1, 2, 3
        \amp $even_out, $azeros, $azeros, \phase\p
        st64step $even_out, $mzero, $m3+=, 1
    .endr
2:  brnzdec $count, 1b
    exitz $mzero
    .size \name, . - \name
.endm

    BLOCK block_f16, f16v4hihov4amp, TAMP_F16V4_E4_P
#if __IPU_ARCH_VERSION__ >= 21
    BLOCK block_f8, f8v8hihov4amp, TAMP_F8V8_E4_P
#endif
