// Loads x and stores y at once. The twin first tests how far apart they are.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	sub $m2, $m0, $m1
	abs $m2, $m2
	cmpult $m2, $m2, 0x8000
	brnz $m2, 1f
#endif
	tapack $m2:3, $m0, $mzero, $m1
	ldst64pace $a0:1, $azeros, $m2:3+=, $mzero, 0 // needs-apart
1:
	exitz $mzero
