// The rest of the last aligned word is in memory wherever the buffer lies.
#include "../../common.h"

ONE_WORKER
	ld64 $azeros, $m0, $mzero, 0
#ifndef FIXED
	ld32 $azero, $m0, $mzero, 2 // overread
#endif
	exitz $mzero
