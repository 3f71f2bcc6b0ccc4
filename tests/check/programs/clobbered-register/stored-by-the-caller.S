// The caller stores its `$m9` where nothing is expected.
#include "../common.h"

ONE_WORKER
	setzi $m9, 1
	call $lr, helper
	st32 $m9, $m1, $mzero, 0
	exitz $mzero
helper:
#ifndef FIXED
	setzi $m9, 2 // clobbered-register
#endif
	br $lr
