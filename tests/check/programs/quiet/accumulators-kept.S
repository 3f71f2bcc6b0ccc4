// One launch accumulates and the next reads out, with traps on.
#include "../common.h"

MAIN
	setzi $m0, ALL_TRAPS
	put $FP_ICTL, $m0
	ON_ALL add_up
	ON_ALL read_out
	br $lr

WORKER add_up
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
	or $a0, $azero, 0x40000000
	f32mac $a0, $a0
	exitz $mzero

WORKER read_out
	f16v4gacc $a0:1
	WORKER_ID $m0
	setzi $m1, sums
	st64 $a0:1, $m1, $mzero, $m0
	exitz $mzero

OBJECT sums, 48
