// Saves and restores a register that nothing has set.
#include "../common.h"

ONE_WORKER
	setzi $m0, save
	st32 $m7, $m0, $mzero, 0
	ld32 $m7, $m0, $mzero, 0
	exitz $mzero

	.bss
	.p2align 2
save:
	.space 4
