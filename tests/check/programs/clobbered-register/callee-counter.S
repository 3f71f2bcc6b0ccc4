// A helper uses the register in which its caller counts.
#include "../common.h"

ONE_WORKER
	setzi $m9, 3
1:
	call $lr, helper
	brnzdec $m9, 1b
	setzi $m9, 0
	exitz $mzero
helper:
#ifdef FIXED
	setzi $m2, 0
#else
	setzi $m9, 0 // clobbered-register
#endif
	br $lr
