// A count of -1 makes `brnzdec` a loop with another way out.
#include "../common.h"

ONE_WORKER
	add $m0, $mzero, -1
	setzi $m1, 5
1:	add $m1, $m1, -1
	brz $m1, 2f
	brnzdec $m0, 1b
2:	exitz $mzero
