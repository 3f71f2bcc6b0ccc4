// An output holds something undefined for a while.
#include "../common.h"

ONE_WORKER
	setzi $m0, word
	st32 $m5, $m0, $mzero, 0
	st32 $m0, $m0, $mzero, 0
	exitz $mzero

OBJECT word, 4
