// Only the low half of the register has been set.
#include "../common.h"

ONE_WORKER
	setzi $a1, 2
	sort4x16lo $a1, $a1, $a5
	atom $m0, $a1
#ifdef FIXED
	shl $m0, $m0, 16
#else
	nop
#endif
	shr $m0, $m0, 16
	rpt $m0, 0 // uninit-register
	{ nop; fnop }
	exitz $mzero
