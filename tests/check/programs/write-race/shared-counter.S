// All workers load 0 and store 1: equal values, but five updates are lost.
#include "../common.h"

ALL_WORKERS
#ifdef FIXED
	WORKER_ID $m2
#else
	setzi $m2, 0
#endif
	setzi $m0, counters
	ld32 $m1, $m0, $mzero, $m2
	add $m1, $m1, 1
	stm32 $m1, $m0, $m2 // write-race
	exitz $mzero

OBJECT counters, 24
