// The second worker starts long after the first is done, so no update is lost in this run.
#include "../common.h"

MAIN
	setzi $m0, low
	run $m0, $mzero, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	setzi $m0, high
	run $m0, $mzero, 0
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER low
	setzi $m0, pair
	ld32 $a0, $m0, $mzero, 0
	sort4x16hi $a0, $azero, $a0
	st32 $a0, $m0, $mzero, 0 // other side
	exitz $mzero

WORKER high
	setzi $m1, 100
1:	brnzdec $m1, 1b
	setzi $m0, pair
	ld32 $a0, $m0, $mzero, 0
	sort4x16lo $a0, $a0, $azero
	st32 $a0, $m0, $mzero, 0 // subword-race
	exitz $mzero

OBJECT pair, 4
