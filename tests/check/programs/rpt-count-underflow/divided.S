// The difference is negative, and the shift hides its sign.
#include "../common.h"

ONE_WORKER
	setzi $m0, 3
	add $m0, $m0, -4
#ifdef FIXED
	max $m0, $m0, 0
#else
	nop
#endif
	shr $m0, $m0, 16
	{ rpt $m0, 0; fnop } // rpt-count-underflow
	{ nop; fnop }
	exitz $mzero
