// The supervisor waits by reading the contexts' states.
#include "../common.h"

MAIN
	setzi $m0, work
	run $m0, $mzero, 0
1:	get $m1, $CTXT_STS
	shr $m1, $m1, 2
	brnz $m1, 1b
	setzi $m0, word
	ld32 $m0, $m0, $mzero, 0
	br $lr

WORKER work
	setzi $m0, word
	st32 $m0, $m0, $mzero, 0
	exitz $mzero

OBJECT word, 4
