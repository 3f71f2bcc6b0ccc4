// A worker stores below its base, in a section that declares no stack.
#include "../common.h"

#include "poplar/StackSizeDefs.hpp"
#ifdef FIXED
DEF_STACK_USAGE 8 .text
#else
DEF_STACK_USAGE 0 .text
#endif
ALL_WORKERS
	add $m0, $mworker_base, -8
	st32 $mzero, $m0, $mzero, 0 // stack-usage
	exitz $mzero
