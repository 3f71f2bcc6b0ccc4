// Every worker clears the last word, to save working out whose it is.
#include "../common.h"

ALL_WORKERS
	setzi $m0, table
	st32 $azero, $m0, $mzero, 5
	WORKER_ID $m1
	st32 $azero, $m0, $mzero, $m1
	exitz $mzero

OBJECT table, 24, 1
