// `f32v2axpy` on zeros only reads the accumulators out, so it needs no `$TAS`.
#include "../common.h"

ONE_WORKER
	SET_CSR $FP_CLR, ZERO_ACCUMULATORS
	f32v2axpy $a0:1, $azeros, $azeros
	setzi $m0, sums
	st64 $a0:1, $m0, $mzero, 0
	exitz $mzero

OBJECT sums, 8
