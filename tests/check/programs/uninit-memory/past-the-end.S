// Looks for a terminator that the text does not have.
#include "../common.h"

MAIN
	setzi $m0, text
	setzi $m2, text + 5
1:	ldz8step $m1, $mzero, $m0+=, 1
#ifdef FIXED
	cmpult $m3, $m2, $m0
	movz $m1, $m3, $mzero
#endif
	brnz $m1, 1b // uninit-memory
	br $lr

OBJECT text, 5, 0x41
