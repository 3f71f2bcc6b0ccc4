// The wrong stride leaves memory altogether. Ends in: invalid-address
#include "../common.h"

#ifdef FIXED
#define STRIDE -500
#else
#define STRIDE -600
#endif

ONE_WORKER
	tapack $m2:3, $mzero, $mzero, $m0
	add $m4, $mzero, STRIDE
	st64pace $azeros, $m2:3+=, $m4, 0b01
	st64pace $azeros, $m2:3+=, $m4, 0b01 // stride-overflow
	exitz $mzero
