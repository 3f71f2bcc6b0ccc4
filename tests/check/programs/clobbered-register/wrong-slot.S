// Restores `$m9` from the slot of `$m8`.
#include "../common.h"

#ifdef FIXED
#define SLOT 1
#else
#define SLOT 0
#endif

MAIN
	setzi $m0, saved
	st32 $m9, $m0, $mzero, 1
	st32 $mzero, $m0, $mzero, 0
	ld32 $m9, $m0, $mzero, SLOT // clobbered-register
	br $lr

OBJECT saved, 8
