// Loads one pair of a buffer while it stores the one before.
#include "../../common.h"

ONE_WORKER
	add $m1, $m0, 8
	tapack $m2:3, $m1, $mzero, $m0
#ifdef FIXED
	st64pace $azeros, $m2:3+=, $mzero, 0
#else
	ldst64pace $a0:1, $azeros, $m2:3+=, $mzero, 0 // needs-interleaved
#endif
	exitz $mzero
