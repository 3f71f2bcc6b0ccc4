// The vertex state gives the end of a buffer, where the next one starts.
#include "../common.h"

ONE_WORKER
	ld32 $m0, $mvertex_base, $mzero, 0
#ifdef FIXED
	add $m0, $m0, -4
#endif
	st32 $mzero, $m0, $mzero, 0 // store-past-buffer
	exitz $mzero
