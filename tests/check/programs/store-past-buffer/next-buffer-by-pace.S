// The supervisor hands a pointer on, and a packed address walks off with it.
#include "../common.h"

MAIN
	add $sp, $sp, -8
	st32 $m0, $sp, $mzero, 0
	setzi $m2, work
	runall $m2, $sp, 0
	sync TEXCH_SYNCZONE_LOCAL
	add $sp, $sp, 8
	br $lr

WORKER work
	WORKER_ID $m1
	brnz $m1, 1f
	ld32 $m0, $mvertex_base, $mzero, 0
	tapack $m2:3, $mzero, $mzero, $m0
	st64pace $azeros, $m2:3+=, $mzero, 0
	st64pace $azeros, $m2:3+=, $mzero, 0
#ifndef FIXED
	st64pace $azeros, $m2:3+=, $mzero, 0 // store-past-buffer
#endif
1:
	exitz $mzero
