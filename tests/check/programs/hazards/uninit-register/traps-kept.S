// Changes the rounding of overflows but keeps the traps. The twin turns them off.
#include "../../common.h"

MAIN
	get $m0, $FP_ICTL
#ifdef FIXED
	andc $m0, $m0, ALL_TRAPS
#else
	or $m0, $m0, 1 << 20
#endif
	put $FP_ICTL, $m0
	ON_ALL work
	br $lr

WORKER work
	f32mul $a0, $a1, $a1 // uninit-register
	exitz $mzero
