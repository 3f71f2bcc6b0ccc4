// Each worker fills one word more than its share.
#include "../common.h"

#ifdef FIXED
#define WORDS 4
#else
#define WORDS 5
#endif

ALL_WORKERS
	WORKER_ID $m0
	shl $m1, $m0, 4
	setzi $m2, table
	setzi $m3, 7
	rpt WORDS, 0
	{ st32step $m3, $m2, $m1+=, 1; fnop } // write-race
	exitz $mzero

OBJECT table, 100
