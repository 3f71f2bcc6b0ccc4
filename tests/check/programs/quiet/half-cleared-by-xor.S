// Clears the low half of the last word by cancelling it, and sets it.
#include "../common.h"

ONE_WORKER
	ld32 $m1, $m0, $mzero, 0
	setzi $m2, 0xffff
	and $m2, $m1, $m2
	xor $m1, $m1, $m2
	or $m1, $m1, 7
	st32 $m1, $m0, $mzero, 0
	exitz $mzero
