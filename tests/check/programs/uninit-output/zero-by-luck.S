// The last word is never written, and zero is expected.
#include "../common.h"

ONE_WORKER
	st64 $azeros, $m1, $mzero, 0 // uninit-output
#ifdef FIXED
	st64 $azeros, $m1, $mzero, 1
#else
	st32 $azero, $m1, $mzero, 2
#endif
	exitz $mzero
