// Loads a row ahead.
#include "../../common.h"

ONE_WORKER
	ld32step $a0, $mzero, $m0+=, 100
#ifndef FIXED
	ld32step $a0, $mzero, $m0+=, 100 // overread
#endif
	exitz $mzero
