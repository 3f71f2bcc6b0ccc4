// A worker with no stack computes in `$m11`, from whatever that held.
#include "../common.h"

#include "poplar/StackSizeDefs.hpp"
DEF_STACK_USAGE 0 main
ONE_WORKER
	setzi $m0, 8
	sub $m11, $m11, $m0
	exitz $mzero
