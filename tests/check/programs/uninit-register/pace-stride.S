// The stride register is not set, which shows at the second access.
#include "../common.h"

ONE_WORKER
#ifdef FIXED
	setzi $m4, 1
#endif
	setzi $m0, table
	tapack $m2:3, $m5, $m6, $m0
	st64pace $azeros, $m2:3+=, $m4, 0b01
	st64pace $azeros, $m2:3+=, $m4, 0b01 // uninit-register
	exitz $mzero

OBJECT table, 16
