// A worker is given a buffer as its state, and stores beyond it.
#include "../common.h"

#ifdef FIXED
#define WORD 3
#else
#define WORD 4
#endif

MAIN
	setzi $m2, work
	runall $m2, $m0, 0
	sync TEXCH_SYNCZONE_LOCAL
	br $lr
WORKER work
	st32 $mzero, $mvertex_base, $mzero, WORD // store-past-buffer
	exitz $mzero
