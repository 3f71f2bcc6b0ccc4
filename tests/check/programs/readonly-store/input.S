// Doubles the input where it lies.
#include "../common.h"

ONE_WORKER
	ld64 $a0:1, $m0, $mzero, 0
	f32v2add $a0:1, $a0:1, $a0:1
#ifdef FIXED
	mov $m0, $m1
#endif
	st64step $a0:1, $mzero, $m0+=, 1 // readonly-store
	exitz $mzero
