// Reaches one buffer from the other, by a distance that passes through memory and a shift.
#include "../common.h"

ONE_WORKER
	sub $m2, $m1, $m0
	setzi $m3, gap
	st32 $m2, $m3, $mzero, 0
	ld32 $m2, $m3, $mzero, 0
	st32 $mzero, $m0, $m2, 0
	shrs $m2, $m2, 2
	stm32step $mzero, $m0+=, $m2
	st32 $mzero, $m0, $mzero, 1
	exitz $mzero

OBJECT gap, 4
