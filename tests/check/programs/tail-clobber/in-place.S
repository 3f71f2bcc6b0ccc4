// Doubles three halves where they lie, and with them the two bytes that follow.
#include "../common.h"

ONE_WORKER
	setzi $m0, halves
	ld64 $a0:1, $m0, $mzero, 0
	f16v4add $a2:3, $a0:1, $a0:1
#ifdef FIXED
	sort4x16hi $a3, $a3:BL, $a1
#endif
	st64 $a2:3, $m0, $mzero, 0 // tail-clobber
	exitz $mzero

OBJECT halves, 6, 0x3c
