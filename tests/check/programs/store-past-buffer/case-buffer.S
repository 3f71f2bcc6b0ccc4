// Rounds the count up to whole pairs. Zeros over the zeros of padding still count.
#include "../common.h"

.macro CLEAR_PAIR
	st64step $azeros, $mzero, $m0+=, 1 // store-past-buffer
.endm

ONE_WORKER
	CLEAR_PAIR
#ifdef FIXED
	st32 $azero, $m0, $mzero, 0
#else
	CLEAR_PAIR
	CLEAR_PAIR
#endif
	exitz $mzero
