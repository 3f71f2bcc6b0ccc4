// A helper pops less than it pushed.
#include "../common.h"

ONE_WORKER
	add $sp, $mworker_base, -16
	call $lr, helper
	exitz $mzero
helper:
	add $sp, $sp, -16
#ifdef FIXED
	add $sp, $sp, 16
#else
	add $sp, $sp, 8 // clobbered-register
#endif
	br $lr
