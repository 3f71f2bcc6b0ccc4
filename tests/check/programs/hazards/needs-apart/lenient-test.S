// The test forgets that an interleaved element spans 32 KiB.
#include "../../common.h"

#ifdef FIXED
#define NEAR 0x8000
#else
#define NEAR 0x4000
#endif

ONE_WORKER
	sub $m2, $m0, $m1
	abs $m2, $m2
	cmpult $m2, $m2, NEAR
	brnz $m2, 1f
	tapack $m2:3, $m0, $mzero, $m1
	ldst64pace $a0:1, $azeros, $m2:3+=, $mzero, 0 // needs-apart
1:
	exitz $mzero
