// The frame is so large that its first access is outside memory. Ends in: invalid-address
#include "../common.h"

#ifdef FIXED
#define FRAME 32
#else
#define FRAME 0x20000
#endif

MAIN
	setzi $m0, FRAME
	sub $m1, $sp, $m0
	st32 $m0, $m1, $mzero, 0 // stack-overflow
	br $lr
