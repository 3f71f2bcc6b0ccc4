// scale.cpp, with its mistake, in the form of a `popc -S -g` listing. No compiler wrote this.
        .text
        .allow_optimizations
        .file   1 "." "scale.cpp"

        .section .text.__runCodelet_Scale, "ax", @progbits
        .globl  __runCodelet_Scale
        .type   __runCodelet_Scale, @function
__runCodelet_Scale:
        .worker
        .loc    1 5 7
        setzi   $m6, 8
        cmpult  $m6, $m6, __worker_stack_max_growth_plus_one
        brz     $m6, _stackoverflow
        add     $m11, $m12, -8
        mov     $m0, $m13
        call    $m10, _ZN5Scale7computeEv
        exitnz  $m0
        .size   __runCodelet_Scale, . - __runCodelet_Scale
        .section .stack_sizes, "o", @progbits, .text.__runCodelet_Scale
        .long   __runCodelet_Scale
        .byte   8

        .section .text._ZN5Scale7computeEv, "axG", @progbits, _ZN5Scale7computeEv, comdat
        .weak   _ZN5Scale7computeEv
        .type   _ZN5Scale7computeEv, @function
_ZN5Scale7computeEv:
        .worker
        .loc    1 11 8
        ld32    $m1, $m0, $m15, 0
        ld32    $m2, $m0, $m15, 2
        ld32    $a1, $m0, $m15, 4
        .loc    1 12 26 prologue_end
        ld32    $m3, $m0, $m15, 1
.LBB1_1:
        .loc    1 13 16
        ld32step $a0, $m15, $m1+=, 1
        f32mul  $a0, $a0, $a1
        .loc    1 13 7 is_stmt 0
        st32step $a0, $m15, $m2+=, 1
        .loc    1 12 26 is_stmt 1
        brnzdec $m3, .LBB1_1
        .loc    1 14 5
        setzi   $m0, 1
        br      $m10
        .size   _ZN5Scale7computeEv, . - _ZN5Scale7computeEv
        .section .stack_sizes, "Go", @progbits, _ZN5Scale7computeEv, comdat, .text._ZN5Scale7computeEv
        .long   _ZN5Scale7computeEv
        .byte   0
