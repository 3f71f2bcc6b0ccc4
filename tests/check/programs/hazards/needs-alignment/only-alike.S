// It tests that the pointers agree, and not that they are aligned.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	or $m2, $m0, $m1
#else
	xor $m2, $m0, $m1
#endif
	and $m2, $m2, 7
	brnz $m2, 1f
	ld64 $a0:1, $m0, $mzero, 0 // needs-alignment
	st64 $a0:1, $m1, $mzero, 0
1:
	exitz $mzero
