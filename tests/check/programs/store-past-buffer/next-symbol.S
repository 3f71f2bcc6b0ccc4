// A loop runs on into the next symbol.
#include "../common.h"

ONE_WORKER
	setzi $m0, first
#ifdef FIXED
	setzi $m1, 3
#else
	setzi $m1, 4
#endif
1:
	st32step $m1, $mzero, $m0+=, 1 // store-past-buffer
	brnzdec $m1, 1b
	exitz $mzero

	.data
	.p2align 3
first:
	.space 16
	.size first, 16
second:
	.space 16
	.size second, 16
