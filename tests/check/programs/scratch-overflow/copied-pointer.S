// The pointer has been moved to another register, and jumps over the gap after the scratch.
#include "../common.h"

#ifdef FIXED
#define STRIDE 2
#else
#define STRIDE 100
#endif

ALL_WORKERS
	mov $m3, $mworker_base
	rpt 3, 0
	{ st64step $azeros, $mzero, $m3+=, STRIDE; fnop } // scratch-overflow
	exitz $mzero
