// A label with no `.size` owns the bytes up to the next.
#include "../common.h"

MAIN
	setzi $m0, second
	st32 $m0, $m0, $mzero, 3
	ld32 $m1, $m0, $mzero, 1
	brz $m1, 1f
1:	br $lr
	.bss
	.p2align 2
first:
	.space 4
second:
	.space 16
