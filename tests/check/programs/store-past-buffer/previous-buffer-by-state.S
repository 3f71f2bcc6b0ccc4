// A pointer from the vertex state steps back into the buffer below its own.
#include "../common.h"

ONE_WORKER
	ld32 $m0, $mvertex_base, $mzero, 0
#ifndef FIXED
	add $m0, $m0, -4
#endif
	st32 $mzero, $m0, $mzero, 0 // store-past-buffer
	exitz $mzero
