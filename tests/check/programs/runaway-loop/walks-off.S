// A count of zero is decremented before it is tested. Ends in: invalid-address
#include "../common.h"

ONE_WORKER
	setzi $m0, 0xe7000
	setzi $m1, 0
#ifdef FIXED
	brz $m1, 2f
#endif
1:	ld32step $a0, $mzero, $m0+=, 1
	add $m1, $m1, -1
	brnz $m1, 1b // runaway-loop
2:	exitz $mzero
