// Turns the traps off, and back on too soon.
#include "../../common.h"

ONE_WORKER
	ld32 $a0, $mworker_base, $mzero, 0
	uget $a7, $FP_CTL
	uput $FP_CTL, $azero
#ifndef FIXED
	uput $FP_CTL, $a7
#endif
	f32add $a0, $a0, $a0 // uninit-memory
	exitz $mzero
