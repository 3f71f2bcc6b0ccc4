// Habits of real codelets that a plain reading of the GNU tools' manuals would get wrong.
// `main` stores 1, 2, 6 and 17 at $m0.

// A built-in constant may be used in a macro above the #include that would define it.
.macro PUT_WORKERS
        PUT     CTXT_WORKERS
.endm
#include "poplar/TileConstants.hpp"
#include "poplar/StackSizeDefs.hpp"

// A pair broken over two lines has a space in it.
#define both a0:\
             1
#define first a0
#define out m0
#define NAME(type) fill_##type

// The preprocessor renames the parameter to `m1`, and `\value` to `\m1` with no space between.
#define value m1
.macro PUT value
        setzi   $m2, \value
        st32step $m2, $mzero, $out+=, 1
.endm

// Quoted arguments can wrap a line in a bundle.
.macro SET_SECOND before, after
        \before
        setzi   $a1, 2
        \after
.endm

DEF_STACK_USAGE 0 .text.NAME(word).kernel
// A section's name may hold parentheses, even unbalanced.
.section .text.NAME(word).kernel((x), FUNCTION_IS_WORKER
        .globl  main
        .type   main @function
        .align  8
main:   setzi   $first, 1
        SET_SECOND "{nop;" "};"
        // The location counter chooses between a solo and a bundled `rpt`.
.if (. - main) & 7
        rpt     1, (2f - 1f) / 8 - 1
.else
        { rpt   1, (2f - 1f) / 8 - 1; fnop }
.endif
1:      { st64step $both, $mzero, $out +=, 1; fnop }
2:      PUT_WORKERS
        # Spaces beside an operator do not split an argument, and << binds tighter than +.
        PUT     1 + 2 << 3
        // An aux register's number serves as an address register's.
        ld32    $m2, $out, $azero, 0
        exitz   $mzero
        .size   main, . - main
        // The size of a symbol that is never defined is not worked out.
        .size   renamed_long_ago, . - renamed_long_ago_start
