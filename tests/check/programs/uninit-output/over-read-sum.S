// Sums three floats as four.
#include "../common.h"

ONE_WORKER
	setzi $m0, values
	ld64 $a0:1, $m0, $mzero, 0
	ld64 $a2:3, $m0, $mzero, 1
#ifdef FIXED
	zero $a3
#endif
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
	f32v4acc $a0:3
	f32v2gina $a0:1, $azeros, 0
	setzi $m0, sums
	st64 $a0:1, $m0, $mzero, 0
	f32v2gina $a0:1, $azeros, 0
	st64 $a0:1, $m0, $mzero, 1 // uninit-output
	exitz $mzero

OBJECT values, 12, 0x3c
OBJECT sums, 16
