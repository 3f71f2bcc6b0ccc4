// The next weights are loaded while the workers multiply by the last.
#include "../common.h"

MAIN
	setzi $m1, weights
	put $CCCSLOAD, $m1
	ld64putcs 0
	setzi $m0, work
	runall $m0, $mzero, 0
#ifdef FIXED
	sync TEXCH_SYNCZONE_LOCAL
#endif
	ld64putcs 0 // missing-sync
	sync TEXCH_SYNCZONE_LOCAL
	br $lr

WORKER work
	f16v4sisoamp $azeros, $azeros, $azeros, TAMP_F16V4_E4_P0 // other side
	exitz $mzero

OBJECT weights, 16
