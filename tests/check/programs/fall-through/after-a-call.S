// A call is the last thing in its function, and returns.
#include "../common.h"

ONE_WORKER
	call $lr, helper // fall-through
#ifdef FIXED
	exitz $mzero
#endif
	.size main, . - main
other:
	exitz $mzero
helper:
	br $lr
