// The result is not even stored.
#include "../common.h"

ONE_WORKER
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
	setzi $a0, 0x3c00
#ifdef FIXED
	uput $TAS, $a0
#endif
	mov $a1, $a0
	f16v4mix $azeros, $a0:1, $a0:1 // stale-tas
	f16v4mix $a2:3, $a0:1, $a0:1
	exitz $mzero
