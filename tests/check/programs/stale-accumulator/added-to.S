// The second launch adds to the large sums of the first. Ends in: fp-exception
#include "../common.h"

MAIN
	ON_ALL square
	ON_ALL add_halves
	br $lr

WORKER square
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
	or $a0, $azero, 0x44800000
	f32mac $a0, $a0
	exitz $mzero

WORKER add_halves
#ifdef FIXED
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
#endif
	SET_CSR $FP_CTL, ALL_TRAPS
	f16v4acc $azeros // stale-accumulator
	f16v4gacc $a0:1
	exitz $mzero
