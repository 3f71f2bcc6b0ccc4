// Each worker sets one byte with a mask. The corrected program gives each a word.
#include "../common.h"

ALL_WORKERS
	WORKER_ID $m0
#ifdef FIXED
	shl $m0, $m0, 2
#endif
	andc $m1, $m0, 3
	shl $m2, $m0, 3
	setzi $m3, 0xff
	shl $m3, $m3, $m2
	setzi $m5, flags
	ld32 $m4, $m5, $m1, 0
	andc $m4, $m4, $m3
	setzi $m3, 1
	shl $m3, $m3, $m2
	or $m4, $m4, $m3
	st32 $m4, $m5, $m1, 0 // subword-race
	exitz $mzero

OBJECT flags, 24
