// The function is called through a register, and leaves its frame behind.
#include "../common.h"

ONE_WORKER
	setzi $m0, helper
	setzi $lr, 1f
	br $m0
1:
	exitz $mzero
helper:
	add $sp, $sp, -8 // clobbered-register
#ifdef FIXED
	add $sp, $sp, 8
#endif
	br $lr
