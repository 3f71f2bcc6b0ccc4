// The supervisor sets a default after it has started the worker that replaces it.
#include "../common.h"

MAIN
	setzi $m1, result
	setzi $m0, work
#ifdef FIXED
	st32 $m0, $m1, $mzero, 0
	run $m0, $mzero, 0
#else
	run $m0, $mzero, 0
	st32 $m0, $m1, $mzero, 0 // other side
#endif
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER work
	setzi $m1, result
	st32 $m1, $m1, $mzero, 0 // write-race
	exitz $mzero

OBJECT result, 4
