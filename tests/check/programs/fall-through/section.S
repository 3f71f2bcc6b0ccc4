// A loop is the last thing in its section.
#include "../common.h"

ONE_WORKER
	setzi $m0, 3
1:
	brnzdec $m0, 1b // fall-through
#ifdef FIXED
	bri other
#endif

	.section .text.other
other:
	exitz $mzero
