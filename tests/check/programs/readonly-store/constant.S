// Uses a table of constants as scratch.
#include "../common.h"

ONE_WORKER
	setzi $m0, table
	st32 $mzero, $m0, $mzero, 1 // readonly-store
	exitz $mzero

#ifdef FIXED
	.data
#else
	.section .rodata.table
#endif
	.p2align 2
table:
	.long 1, 2
