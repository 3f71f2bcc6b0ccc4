// A worker's frame reaches into the scratch of the worker below.
#include "../common.h"

#ifdef FIXED
#define FRAME 32
#else
#define FRAME 1600
#endif

ALL_WORKERS
	add $sp, $mworker_base, -FRAME
	st64 $azeros, $sp, $mzero, 0 // stack-overflow
	exitz $mzero
