// The frame is larger than the stack, though this run uses only its top.
#include "../common.h"

#ifdef FIXED
#define FRAME 64
#else
#define FRAME 72
#endif

MAIN
	add $sp, $sp, -FRAME // stack-overflow
	st32 $mzero, $sp, $mzero, FRAME / 4 - 1
	add $sp, $sp, FRAME
	br $lr
