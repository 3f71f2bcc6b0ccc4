// The lane past the input holds zero in this run, so nothing traps, but it might.
#include "../common.h"

ONE_WORKER
	ld64 $a0:1, $m0, $mzero, 0
#ifdef FIXED
	zero $a1
#endif
	f32v2mul $a0:1, $a0:1, $a0:1 // fp-overread
	f32v2add $a0:1, $a0:1, $a0:1
	st32 $a0, $m0, $mzero, 0
	exitz $mzero
