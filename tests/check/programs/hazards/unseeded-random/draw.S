// Draws before it seeds.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	SET_CSR $PRNG_SEED, 1
#endif
	urand32 $a0 // unseeded-random
	exitz $mzero
