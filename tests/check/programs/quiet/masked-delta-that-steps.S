// A load steps an undefined offset that is masked to its table.
#include "../common.h"

ONE_WORKER
	and $m3, $m3, 12
	ld32step $a0, $m0, $m3+=, 1
	exitz $mzero
