// An index from past the end is clamped on one side only.
#include "../common.h"

ONE_WORKER
	ld32 $m2, $m0, $mzero, 4
	min $m2, $m2, 3
#ifdef FIXED
	max $m2, $m2, 0
#endif
	ld32 $m3, $m0, $mzero, $m2 // uninit-memory
	exitz $mzero
