// Every AMP and SLIC instruction with every named mode. It is read, never run.
.macro EACH prefix, suffixes, instruction:vararg
    .irp engines, 1, 2, 3, 4
    .irp suffix, \suffixes
    \instruction, \prefix\engines\suffix
    .endr
    .endr
.endm
.macro F16 name, operands:vararg
    EACH TAMP_F16V4_E, "_P0, _P1, _P2, _P3", \name\()amp \operands
    EACH TSLIC_F16V4_1x, "_W0, _W1, _W2, _W3", \name\()slic \operands
.endm
.macro F32 name
    EACH TAMP_F32_E, "_P0, _P1, _P2, _P3, _P4, _P5, _P6, _P7", \name\()amp $a6:7, $a0, $a2:3
    EACH TSLIC_F32_1x, "_W0_P0, _W0_P1, _W1_P0, _W1_P1, _W2_P0, _W2_P1, _W3_P0, _W3_P1", \name\()slic $a6:7, $a0, $a2:3
.endm

    .worker
    .globl main
main:
    F16 f16v4siso, $a6:7, $a0:1, $a2:3
    F16 f16v4siho, $a6, $a0:1, $a2:3
    F16 f16v4hiho, $a6, $a0:1, $a2
    F16 f16v4hihov4, $a6:7, $a0:1, $a2:3
    F32 f32siso
    F32 f32sisov2
    EACH TAMP_F8V8_E, "_P0, _P1, _P2, _P3", f8v8hihov4amp $a6:7, $a0:1, $a2:3
    EACH TSLIC_F8V8_1x, "_W0, _W1, _W2, _W3", f8v8hihov4slic $a6:7, $a0:1, $a2:3
    exitz $mzero
