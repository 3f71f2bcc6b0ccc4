// Traps are off, and the sum starts from whatever the last vertex left.
#include "../common.h"

ONE_WORKER
#ifdef FIXED
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
#endif
	setzi $m0, values
	ld64 $a0:1, $m0, $mzero, 0
	f32v2mac $a0:1, $a0:1 // stale-accumulator
	f32v2mac $a0:1, $a0:1
	f32v2gina $a0:1, $azeros, 0
	st64 $a0:1, $m0, $mzero, 0
	exitz $mzero

OBJECT values, 8, 0x3c
