// Reaches a buffer by its distance from `$mworker_base`.
#include "../common.h"

ONE_WORKER
	setzi $m0, word
	sub $m0, $m0, $mworker_base
	st32 $azero, $mworker_base, $m0, 0
	exitz $mzero

OBJECT word, 4
