// Rounds stochastically with no seed.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	SET_CSR $PRNG_SEED, 1
#endif
	SET_CSR $FP_CTL, 1 << 19
	f32tof16 $a0, $azero // unseeded-random
	exitz $mzero
