// An index from past the end is clamped, and what it loads is dropped.
#include "../common.h"

ONE_WORKER
	ld32 $m2, $m0, $mzero, 4
	max $m2, $m2, 0
	min $m2, $m2, 3
	ld32 $a0, $m0, $mzero, $m2
	exitz $mzero
