// Tasks go to whichever worker is free, and touch only what is that worker's own.
#include "../common.h"

.macro POOL task
	setzi $m0, \task
	setzi $m1, 19
1:	run $m0, $mzero, 0
	brnzdec $m1, 1b
	sync TEXCH_SYNCZONE_LOCAL
.endm

MAIN
	POOL use_scratch
	POOL count
	br $lr

WORKER use_scratch
	setzi $m0, 7
	st32 $m0, $mworker_base, $mzero, 0
	ld32 $m0, $mworker_base, $mzero, 0
	exitz $m0

WORKER count
	WORKER_ID $m0
	setzi $m1, counts
	ld32 $m2, $m1, $mzero, $m0
	add $m2, $m2, 1
	stm32 $m2, $m1, $m0
	exitz $mzero

OBJECT counts, 24
