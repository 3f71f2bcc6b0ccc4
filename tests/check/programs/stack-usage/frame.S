// The frame has grown since it was declared.
#include "../common.h"

#include "poplar/StackSizeDefs.hpp"
#ifdef FIXED
DEF_STACK_USAGE (16 + 8) main
#else
DEF_STACK_USAGE 16 main
#endif
MAIN
	add $sp, $sp, -24 // stack-usage
	add $sp, $sp, 24
	br $lr
