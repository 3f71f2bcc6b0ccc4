// An index that was never set. It is zero in this run, so nothing faults.
#include "../common.h"

MAIN
#ifdef FIXED
	setzi $m5, 0
#endif
	shl $m1, $m5, 2
	setzi $m0, table
	ld32 $m2, $m0, $m1, 0 // uninit-register
	brz $m2, 1f
1:	br $lr

OBJECT table, 16
