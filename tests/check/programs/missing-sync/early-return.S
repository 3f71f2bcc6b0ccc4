// Returns while the workers still count.
#include "../common.h"

MAIN
	setzi $m0, work
	runall $m0, $mzero, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	br $lr // missing-sync

WORKER work
	setzi $m0, 50
1:
	brnzdec $m0, 1b
	exitz $mzero
