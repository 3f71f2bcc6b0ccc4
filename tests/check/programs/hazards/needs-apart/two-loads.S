// Loads from two fields of the vertex state at once.
#include "../../common.h"

ONE_WORKER
	ld32 $m0, $mvertex_base, $mzero, 0
	ld32 $m1, $mvertex_base, $mzero, 1
#ifdef FIXED
	ld64 $a0:1, $m0, $mzero, 0
	ld64 $a2:3, $m1, $mzero, 0
#else
	ld2x64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0 // needs-apart
#endif
	exitz $mzero
