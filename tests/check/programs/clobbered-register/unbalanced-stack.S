// Releases less than it took.
#include "../common.h"

MAIN
	add $sp, $sp, -16
#ifdef FIXED
	add $sp, $sp, 8
#endif
	add $sp, $sp, 8 // clobbered-register
	br $lr
