// The test holds only when y is above x.
#include "../../common.h"

ONE_WORKER
	sub $m2, $m1, $m0
#ifdef FIXED
	abs $m2, $m2
#endif
	cmpult $m2, $m2, 0x8000
	brnz $m2, 1f
	tapack $m2:3, $m0, $mzero, $m1
	ldst64pace $a0:1, $azeros, $m2:3+=, $mzero, 0 // needs-apart
1:
	exitz $mzero
