// The first results are thrown away, but with traps on they are converted all the same.
#include "../common.h"

MAIN
	setzi $m0, ALL_TRAPS
	put $FP_ICTL, $m0
	setzi $m0, 1 << CSR_S_CR__ZCWEI__SHIFT
	put $CR, $m0
	ON_ALL work
	br $lr

WORKER work
#ifdef FIXED
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
#endif
	f16v4hihoamp $azero, $azeros, $azero, TAMP_F16V4_E4_P0 // stale-accumulator
	exitz $mzero
