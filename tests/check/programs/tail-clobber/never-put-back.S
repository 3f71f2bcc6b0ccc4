// Keeps a copy of the neighbouring half, and then forgets it.
#include "../common.h"

ONE_WORKER
	setzi $m0, half
	ld32 $m1, $m0, $mzero, 0
	st32 $mzero, $m0, $mzero, 0 // tail-clobber
#ifdef FIXED
	st32 $m1, $m0, $mzero, 0
#else
	ld32 $m1, $m0, $mzero, 0
	st32 $m1, $mworker_base, $mzero, 0
#endif
	exitz $mzero

OBJECT half, 2
