// An index of -1, through a pointer that a table holds.
#include "../common.h"

ONE_WORKER
	setzi $m0, table
	ld32 $m0, $m0, $mzero, 0
#ifdef FIXED
	add $m0, $m0, 4
#else
	add $m0, $m0, -4
#endif
	st32 $mzero, $m0, $mzero, 0 // store-past-buffer
	exitz $mzero

	.data
	.p2align 3
first:
	.space 16
	.size first, 16
second:
	.space 16
	.size second, 16
table:
	.long second
	.size table, 4
