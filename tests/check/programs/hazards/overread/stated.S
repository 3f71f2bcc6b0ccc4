// The case allows eight bytes, and even a load that is dropped can fault.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	ld64 $azeros, $m0, $mzero, 2
#else
	ld64 $azeros, $m0, $mzero, 3 // overread
#endif
	exitz $mzero
