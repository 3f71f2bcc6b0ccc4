// Loads a pair from a buffer that is only word-aligned. The twin tests the pointer.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	and $m2, $m0, 4
	brnz $m2, 1f
#endif
	ld64 $a0:1, $m0, $mzero, 0 // needs-alignment
1:
	exitz $mzero
