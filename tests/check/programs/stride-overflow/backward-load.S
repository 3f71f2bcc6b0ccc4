// Walks up a column from the last row, and -600 reads as 424.
#include "../common.h"

#ifdef FIXED
#define STRIDE -512
#else
#define STRIDE -600
#endif

ONE_WORKER
	add $m4, $mzero, STRIDE
	ld2x64pace $a0:1, $a2:3, $m0:1+=, $m4, 0b0001
	ld2x64pace $a0:1, $a2:3, $m0:1+=, $m4, 0b0001 // stride-overflow
	st64 $a0:1, $m2, $mzero, 0
	exitz $mzero
