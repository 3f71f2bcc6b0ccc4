// The first launch is over before the second, so they share a worker, but only by their timing.
#include "../common.h"

MAIN
	setzi $m0, first
	run $m0, $mzero, 0
	delay 500
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	setzi $m0, second
	run $m0, $mzero, 0 // same worker
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER first
	setzi $m1, result
	st32 $m1, $m1, $mzero, 0 // other side
	exitz $mzero

WORKER second
	setzi $m1, result
	st32 $mzero, $m1, $mzero, 0 // write-race
	exitz $mzero

OBJECT result, 4
