// Doubles the half after the last one too.
#include "../../common.h"

ONE_WORKER
#ifdef FIXED
	ldb16 $a0, $m0, $mzero, 0
#else
	ld32 $a0, $m0, $mzero, 0
#endif
	f16v2add $a0, $a0, $a0 // fp-overread
	exitz $mzero
