// Swaps with an unset register, and merges a half both ways round.
#include "../common.h"

ONE_WORKER
	xor $m3, $m3, $m1
	xor $m1, $m3, $m1
	xor $m3, $m3, $m1
	setzi $m5, 0xffff
	ld32 $m2, $m0, $mzero, 0
	ld32 $m4, $m3, $mzero, 0
	xor $m6, $m2, $m4
	and $m6, $m6, $m5
	xor $m6, $m6, $m4
	st32 $m6, $m3, $mzero, 0
	xor $m6, $m4, $m2
	andc $m6, $m6, $m5
	xor $m6, $m2, $m6
	st32 $m6, $m3, $mzero, 0
	exitz $mzero
