// A masked index cannot fault, but what it loads is still unknown.
#include "../common.h"

ONE_WORKER
#ifdef FIXED
	ld32 $m2, $m0, $mzero, 3
#else
	ld32 $m2, $m0, $mzero, 4
#endif
	and $m2, $m2, 3
	ld32 $m3, $m0, $mzero, $m2
	st32 $m3, $m1, $mzero, 0 // uninit-output
	exitz $mzero
