// The case gives less scratch than usual.
#include "../common.h"

ONE_WORKER
#ifdef FIXED
	setzi $m0, 3
#else
	setzi $m0, 4
#endif
	stm32 $mzero, $mworker_base, $m0 // scratch-overflow
	exitz $mzero
