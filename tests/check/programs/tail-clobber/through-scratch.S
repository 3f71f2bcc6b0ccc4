// Merges a half in the main registers and stores it from an aux register.
#include "../common.h"

ONE_WORKER
	setzi $m0, half
#ifdef FIXED
	ldz16 $m1, $m0, $mzero, 1
#else
	ldz16 $m1, $m0, $mzero, 0
#endif
	shl $m1, $m1, 16
	add $m1, $m1, 0x3c00
	st32 $m1, $mworker_base, $mzero, 0
	ld32 $a0, $mworker_base, $mzero, 0
	st32 $a0, $m0, $mzero, 0 // tail-clobber
	exitz $mzero

OBJECT half, 2
