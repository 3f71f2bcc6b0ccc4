// Each function ends by jumping to the one that follows it.
#include "../common.h"

ONE_WORKER
	bri second
	.size main, . - main
	.type second, @function
second:
	brz $mzero, third
	exitz $mzero
	.size second, . - second
third:
	bri 1f
	.size third, . - third
	.globl fourth
fourth:
1:
	exitz $mzero
