// Only worker 0 saves its count, but all reload it.
#include "../common.h"

ALL_WORKERS
	WORKER_ID $m0
#ifndef FIXED
	brnz $m0, 1f
#endif
	st32 $m0, $mworker_base, $mzero, 2
1:	ldz16 $m1, $mworker_base, $mzero, 4
	cmpult $m1, $m1, 3
2:	brnzdec $m1, 2b // uninit-memory
	exitz $mzero
