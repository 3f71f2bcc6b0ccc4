// Swaps a pointer with an unset register by sums, in both ways.
#include "../common.h"

ONE_WORKER
	add $m3, $m3, $m1
	sub $m1, $m3, $m1
	sub $m3, $m3, $m1
	st32 $mzero, $m3, $mzero, 0
	sub $m4, $m4, $m0
	add $m0, $m4, $m0
	sub $m4, $m0, $m4
	st32 $mzero, $m4, $mzero, 0
	exitz $mzero
