// One of the two rows of a transpose is undefined, and only the other's half is stored.
#include "../common.h"

ONE_WORKER
	f16v4istacc $azeros, $azeros, $a4:5, 0
	f16v4stacc $a0:1, 0
	sort4x16lo $a0, $a0, $a0
	setzi $m0, pair
	st32 $a0, $m0, $mzero, 0
	exitz $mzero

OBJECT pair, 4
