// The size of the frame is computed, and two lines go too deep.
#include "../common.h"

#include "poplar/StackSizeDefs.hpp"
#ifdef FIXED
DEF_STACK_USAGE 32 main
#else
DEF_STACK_USAGE 8 main
#endif
MAIN
	setzi $m0, 32
	sub $sp, $sp, $m0 // stack-usage
	st32 $m0, $sp, $mzero, 0
	add $sp, $sp, $m0
	br $lr
