// The exit is missing.
#include "../common.h"

ONE_WORKER
	setzi $m0, 1 // fall-through
#ifdef FIXED
	exitz $mzero
#endif
	.size main, . - main
other:
	exitz $mzero
