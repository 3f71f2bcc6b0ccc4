// The routines that compiled code expects of the SDK's runtime. The sanitizers follow them like any
// other code, so they touch no byte that the caller did not name, but for the rest of a word that
// they put back. None uses the stack, refers to another, or changes a register above $m6 or $a1.
// All but those for floats also run in the supervisor.

.macro ROUTINE name
    .section .text.\name
.endm

// Stores the low byte of `byte`, which must hold no more, at `address`. It changes all but `address`.
.macro PUT_BYTE address, byte, t, u
    shl     \t, \address, 3                 // A shift counts modulo 32.
    shl     \byte, \byte, \t
    setzi   \u, 0xff
    shl     \u, \u, \t
    andc    \t, \address, 3
    ld32    \t, \t, $mzero, 0
    andc    \t, \t, \u
    or      \byte, \byte, \t
    andc    \t, \address, 3
    st32    \byte, \t, $mzero, 0
.endm

// ---- Stores of less than a word: the address in $m0, the value in $m1 or $a0.

ROUTINE __st8
    and     $m1, $m1, 0xff
    PUT_BYTE $m0, $m1, $m2, $m3
    br      $lr

// Hand-written callers of `__st16f` keep values in all but $m0, $m1, $a0 and $a1.
.macro STORE_HALF name, value, old, is_high
ROUTINE \name
    and     \is_high, $m0, 2
    andc    $m0, $m0, 3
    ld32    \old, $m0, $mzero, 0
    brnz    \is_high, 1f
    sort4x16hi \old, \old, \old
    sort4x16lo \old, \value, \old
    st32    \old, $m0, $mzero, 0
    br      $lr
1:  sort4x16lo \old, \old, \value
    st32    \old, $m0, $mzero, 0
    br      $lr
.endm
STORE_HALF __st16, $m1, $m3, $m2
STORE_HALF __st16f, $a0, $a1, $m1

.macro STORE_BYTES name, count, float=0
ROUTINE \name
.if \float
    atom    $m1, $a0
.endif
    setzi   $m5, \count - 1
1:  and     $m4, $m1, 0xff
    PUT_BYTE $m0, $m4, $m2, $m3
    shr     $m1, $m1, 8
    add     $m0, $m0, 1
    brnzdec $m5, 1b
    br      $lr
.endm
STORE_BYTES __st16_misaligned, 2
STORE_BYTES __st16f_misaligned, 2, 1
STORE_BYTES __st32_align1, 4
STORE_BYTES __st32_align2, 4
STORE_BYTES __st32f_align1, 4, 1
STORE_BYTES __st32f_align2, 4, 1

// ---- Division of $m0 by $m1. Dividing by zero gives 0, and leaves all of $m0 as the remainder.

// Leaves the quotient in $m2 and the remainder in $m0.
.macro DIVIDE
    setzi   $m2, 0
    brz     $m1, 3f
    clz     $m3, $m1
    clz     $m4, $m0
    sub     $m3, $m3, $m4                   // The quotient has this many bits, and one.
    brneg   $m3, 3f
    shl     $m1, $m1, $m3
1:  shl     $m2, $m2, 1
    cmpult  $m4, $m0, $m1
    brnz    $m4, 2f
    sub     $m0, $m0, $m1
    or      $m2, $m2, 1
2:  shr     $m1, $m1, 1
    brnzdec $m3, 1b
3:
.endm

// `sign` is 0 or -1. The `abs` instruction would not do, since it makes 0 of the least integer.
.macro NEGATE_IF sign, result, x
    xor     \result, \x, \sign
    sub     \result, \result, \sign
.endm

.macro DIVIDE_MAGNITUDES
    shrs    $m5, $m0, 31
    shrs    $m6, $m1, 31
    NEGATE_IF $m5, $m0, $m0
    NEGATE_IF $m6, $m1, $m1
    DIVIDE
.endm

ROUTINE __udivsi3
    DIVIDE
    mov     $m0, $m2
    br      $lr

ROUTINE __umodsi3
    DIVIDE
    br      $lr

ROUTINE __divsi3
    DIVIDE_MAGNITUDES
    xor     $m5, $m5, $m6
    NEGATE_IF $m5, $m0, $m2
    br      $lr

ROUTINE __modsi3
    DIVIDE_MAGNITUDES
    NEGATE_IF $m5, $m0, $m0
    br      $lr

// ---- Memory: the destination in $m0, which is also the result, and the count of bytes in $m2.

// Goes to `label` unless a whole word is left and both addresses are aligned.
.macro UNLESS_WORD label, source
    or      $m4, $m3, \source
    and     $m4, $m4, 3
    cmpult  $m5, $m2, 4
    or      $m4, $m4, $m5
    brnz    $m4, \label
.endm

// Fills from $m3 upwards, and returns.
.macro FILL_UP copies
1:  brz     $m2, 4f
.if \copies
    UNLESS_WORD 3f, $m1
.else
    UNLESS_WORD 3f, $mzero
.endif
    shr     $m5, $m2, 2
    add     $m5, $m5, -1
    and     $m2, $m2, 3
2:
.if \copies
    ld32step $m4, $mzero, $m1+=, 1
    st32step $m4, $mzero, $m3+=, 1
.else
    st32step $m1, $mzero, $m3+=, 1
.endif
    brnzdec $m5, 2b
    bri     1b
3:
.if \copies
    ldz8step $m4, $mzero, $m1+=, 1
.else
    and     $m4, $m1, 0xff
.endif
    PUT_BYTE $m3, $m4, $m5, $m6
    add     $m3, $m3, 1
    add     $m2, $m2, -1
    bri     1b
4:  br      $lr
.endm

ROUTINE memcpy
    mov     $m3, $m0
    FILL_UP 1

ROUTINE memset
    mov     $m3, $m0
    shuf8x8lo $m1, $m1, $m1
    sort4x16lo $m1, $m1, $m1
    FILL_UP 0

ROUTINE memmove
    mov     $m3, $m0
    sub     $m4, $m0, $m1
    cmpult  $m4, $m4, $m2                   // Whether the destination starts within the source.
    brnz    $m4, 5f
    FILL_UP 1
5:  add     $m3, $m3, $m2
    add     $m1, $m1, $m2
6:  brz     $m2, 4b
    UNLESS_WORD 7f, $m1
    add     $m1, $m1, -4
    add     $m3, $m3, -4
    add     $m2, $m2, -4
    ld32    $m4, $m1, $mzero, 0
    st32    $m4, $m3, $mzero, 0
    bri     6b
7:  add     $m1, $m1, -1
    add     $m3, $m3, -1
    add     $m2, $m2, -1
    ldz8    $m4, $m1, $mzero, 0
    PUT_BYTE $m3, $m4, $m5, $m6
    bri     6b

ROUTINE memcmp
    mov     $m3, $m0
    setzi   $m0, 0
1:  brz     $m2, 2f
    ldz8step $m4, $mzero, $m3+=, 1
    ldz8step $m5, $mzero, $m1+=, 1
    sub     $m0, $m4, $m5
    add     $m2, $m2, -1
    brz     $m0, 1b
2:  br      $lr

ROUTINE strlen
    add     $m1, $m0, 1
1:  ldz8step $m2, $mzero, $m0+=, 1
    brnz    $m2, 1b
    sub     $m0, $m0, $m1
    br      $lr
