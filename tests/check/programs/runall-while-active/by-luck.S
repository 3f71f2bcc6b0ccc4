// The workers are so quick that all have exited, and hardware raises nothing.
#include "../common.h"

MAIN
	setzi $m0, work
	runall $m0, $mzero, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#else
	delay 100
#endif
	runall $m0, $mzero, 0 // runall-while-active
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER work
	exitz $mzero
