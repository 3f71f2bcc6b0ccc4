// The load runs ahead of x, so it lands in y when that follows at once.
#include "../../common.h"

ONE_WORKER
#ifndef FIXED
	add $m0, $m0, 16
	ld2x64pace $azeros, $a2:3, $m0:1+=, $mzero, 0 // needs-apart
#endif
	exitz $mzero
