// Each worker doubles its own 100 words, and computes on the first of its neighbour's too.
#include "../common.h"

ALL_WORKERS
	WORKER_ID $m0
	mul $m0, $m0, 400
	mov $m1, $m0
	setzi $m2, values
	ld32step $a0, $m2, $m0+=, 1
	{ ld32step $a0, $m2, $m0+=, 1; f32add $a1, $a0, $a0 }
	{ rpt 100, 1; fnop }
	{ st32step $a1, $m2, $m1+=, 1; fnop }
	{ ld32step $a0, $m2, $m0+=, 1; f32add $a1, $a0, $a0 }
	exitz $mzero

OBJECT values, 2400, 0x3c
