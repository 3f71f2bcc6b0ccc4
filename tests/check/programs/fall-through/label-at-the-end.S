// A branch leads to a label that has no exit after it.
#include "../common.h"

ONE_WORKER
	brz $mzero, .Ldone // fall-through
	exitz $mzero
.Ldone:
#ifdef FIXED
	exitz $mzero
#endif
	.size main, . - main
	.globl other
other:
	exitz $mzero
