// The racing load is the first of hundreds that one sum depends on.
#include "../common.h"

MAIN
	setzi $m0, late
	run $m0, $mzero, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	setzi $m0, sum
	run $m0, $mzero, 0
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER late
	setzi $m1, 2000
1:	brnzdec $m1, 1b
	setzi $m0, values
	st32 $m0, $m0, $mzero, 0 // other side
	exitz $mzero

WORKER sum
	setzi $m0, values
	setzi $m1, 499
	zero $a0
1:	ld32step $a1, $mzero, $m0+=, 1 // missing-sync
	f32add $a0, $a0, $a1
	brnzdec $m1, 1b
	setzi $m0, total
	st32 $a0, $m0, $mzero, 0
	exitz $mzero

OBJECT values, 2000
OBJECT total, 4
