// Tests bit 1 of the pointer and forgets bit 2.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	and $m2, $m1, 6
#else
	and $m2, $m1, 2
#endif
	brnz $m2, 1f
	st64 $azeros, $m1, $mzero, 0 // needs-alignment
1:
	exitz $mzero
