// Pointers that start outside their object, and labels that name fields.
#include "../common.h"

ONE_WORKER
	setzi $m0, first + 16
	add $m0, $m0, -4
	st32 $mzero, $m0, $mzero, 0
	setzi $m0, second - 4
	st32 $mzero, $m0, $mzero, 1
	setzi $m0, end
	add $m0, $m0, -4
	st32 $mzero, $m0, $mzero, 0
	setzi $m0, count
	st32 $mzero, $m0, $mzero, 1
	exitz $mzero

	.data
	.p2align 3
first:
	.space 16
	.size first, 16
second:
	.space 16
	.size second, 16
end:
count:
	.long 0
limit:
	.long 0
