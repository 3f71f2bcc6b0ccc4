// The store's stride is the second field, where 700 does not fit.
#include "../common.h"

#ifdef FIXED
#define STRIDE 500
#else
#define STRIDE 700
#endif

ONE_WORKER
	tapack $m2:3, $m0, $mzero, $m1
	setzi $m4, STRIDE << 10 | 1
	ld64 $a0:1, $m0, $mzero, 0
	rpt 3, 0
	{ ldst64pace $a0:1, $a0:1, $m2:3+=, $m4, 0b1001; fnop } // stride-overflow
	exitz $mzero
