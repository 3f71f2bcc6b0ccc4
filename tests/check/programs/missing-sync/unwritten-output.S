// The early read finds nothing at all. The cause is reported, and not the undefined copy.
#include "../common.h"

MAIN
	setzi $m0, work
	run $m0, $mzero, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	ld32 $m1, $m2, $mzero, 0 // missing-sync
	st32 $m1, $m2, $mzero, 1
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER work
	setzi $m0, 0x90000
	st32 $m0, $m0, $mzero, 0 // other side
	exitz $mzero
