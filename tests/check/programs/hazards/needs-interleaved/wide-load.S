// The buffer is interleaved only because another is large.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	setzi $m1, 0x80000
	cmpult $m1, $m0, $m1
	brnz $m1, 1f
#endif
	ld128 $a0:3, $m0, $mzero, 0 // needs-interleaved
1:
	exitz $mzero
