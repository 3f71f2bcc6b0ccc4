// The supervisor fills in the next vertex state while a worker may still be reading the last.
#include "../common.h"

MAIN
	add $sp, $sp, -8
	st32 $mzero, $sp, $mzero, 0
	setzi $m0, work
	runall $m0, $sp, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	st32 $m0, $sp, $mzero, 0 // missing-sync
	sync TEXCH_SYNCZONE_LOCAL
	add $sp, $sp, 8
	br $lr

WORKER work
	ld32 $m0, $mvertex_base, $mzero, 0 // other side
	exitz $m0
