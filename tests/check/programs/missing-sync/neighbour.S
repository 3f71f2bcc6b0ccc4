// Each worker uses its neighbour's result, which in this run is always ready.
#include "../common.h"

MAIN
	ON_ALL produce
#ifdef FIXED
	ON_ALL consume
#endif
	br $lr

WORKER produce
	WORKER_ID $m0
	setzi $m1, parts
	stm32 $m1, $m1, $m0 // other side
#ifdef FIXED
	exitz $mzero
#endif
consume:
	ld32 $m2, $m1, $mzero, 0 // missing-sync
	shl $m2, $m2, 1
	setzi $m1, results
	stm32 $m2, $m1, $m0
	exitz $mzero

OBJECT parts, 24
OBJECT results, 24
