// The same through packed addresses, in shares of many lengths, so that loads are forgotten at
// every point of the loop.
#include "../common.h"

MAIN
	setzi $m2, 70
	setzi $m1, work
1:	st32 $m2, $m0, $mzero, 0
	runall $m1, $m0, 0
	sync TEXCH_SYNCZONE_LOCAL
	brnzdec $m2, 1b
	br $lr

WORKER work
	nop
	ld32 $m4, $mvertex_base, $mzero, 0
	ld32 $m1, $mvertex_base, $mzero, 1
	WORKER_ID $m0
	mul $m0, $m0, $m4
	shl $m0, $m0, 3
	add $m0, $m0, $m1
	ld64 $a2:3, $m0, $mzero, 0
	add $m1, $m0, 8
	tapack $m2:3, $m1, $mzero, $m0
	rpt $m4, 1
	{ nop; not64 $a0:1, $a2:3 }
	{ ldst64pace $a2:3, $a0:1, $m2:3+=, $mzero, 0; fnop }
	exitz $mzero
