// The second unit's weights are never loaded, but its column is stored.
#include "../common.h"

MAIN
	setzi $m1, weights
	put $CCCSLOAD, $m1
	ld64putcs 0
#ifdef FIXED
	ld64putcs 4
#endif
	setzi $m0, work
	run $m0, $mzero, 0
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER work
	f16v4sisoslic $azeros, $azeros, $azeros, TSLIC_F16V4_1x1_W0
	f16v4sisoslic $a0:1, $azeros, $azeros, TSLIC_F16V4_1x1_W0
	setzi $m0, sums
	st32 $a0, $m0, $mzero, 0
	st32 $a1, $m0, $mzero, 1 // uninit-output
	exitz $mzero

OBJECT weights, 16
OBJECT sums, 8
