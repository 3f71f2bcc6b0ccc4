// One lane of the addend is missing, and its sum is stored.
#include "../common.h"

ONE_WORKER
	ld64 $a0:1, $m0, $mzero, 0
	mov $a2, $a0
#ifdef FIXED
	mov $a3, $a1
#else
	sort4x16lo $a3, $a1, $a6
#endif
	f16v4add $a0:1, $a0:1, $a2:3
	st32 $a0, $m1, $mzero, 0
	st32 $a1, $m1, $mzero, 1 // uninit-output
	exitz $mzero
