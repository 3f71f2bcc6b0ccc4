// A loop that counts down stores once too often.
#include "../common.h"

ONE_WORKER
	setzi $m0, table + 24
#ifdef FIXED
	setzi $m1, 3
#else
	setzi $m1, 4
#endif
1:	st64step $azeros, $mzero, $m0+=, -1 // store-past-buffer
	brnzdec $m1, 1b
	exitz $mzero

OBJECT table, 32
