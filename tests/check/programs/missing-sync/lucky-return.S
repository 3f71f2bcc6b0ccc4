// The second launch is not waited for, though it ends in time.
#include "../common.h"

MAIN
	ON_ALL work
	run $m0, $mzero, 0
	setzi $m1, 50
1:
	brnzdec $m1, 1b
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	br $lr // missing-sync

WORKER work
	exitz $mzero
