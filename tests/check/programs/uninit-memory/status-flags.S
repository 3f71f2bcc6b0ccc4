// Branches on flags that a lane from past the end may have raised.
#include "../common.h"

ONE_WORKER
	setzi $m0, half
#ifdef FIXED
	ldb16 $a0, $m0, $mzero, 0
#else
	ld32 $a0, $m0, $mzero, 0
#endif
	f16v2add $a0, $a0, $a0
	uget $a1, $FP_STS
	mov $m1, $a1
	brz $m1, 1f // uninit-memory
1:
	exitz $mzero

OBJECT half, 2
