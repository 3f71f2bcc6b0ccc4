// Reads out accumulators that nothing has cleared, and drops them.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
#endif
	f16v4gacc $a0:1 // stale-accumulator
	exitz $mzero
