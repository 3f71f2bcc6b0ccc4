// The loop crosses a partly owned word on its way out. That is one mistake, not two.
#include "../common.h"

#ifdef FIXED
#define WORDS 1
#else
#define WORDS 4
#endif

MAIN
	setzi $m0, bytes
	setzi $m1, WORDS - 1
1:	st32step $m1, $mzero, $m0+=, 1 // store-past-buffer
	brnzdec $m1, 1b
	br $lr

OBJECT bytes, 7
