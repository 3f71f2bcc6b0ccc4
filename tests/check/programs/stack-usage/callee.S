// The total leaves out what a helper takes.
#include "../common.h"

#include "poplar/StackSizeDefs.hpp"
#ifdef FIXED
DEF_STACK_SIZE_OWN 8 main
#else
DEF_STACK_USAGE 8 main
#endif
MAIN
	add $sp, $sp, -8
	st32 $lr, $sp, $mzero, 0
	call $lr, helper
	ld32 $lr, $sp, $mzero, 0
	add $sp, $sp, 8
	br $lr
helper:
	add $sp, $sp, -8 // stack-usage
	add $sp, $sp, 8
	br $lr
