// The pointer comes from the vertex state, and the index jumps into the neighbour.
#include "../common.h"

ONE_WORKER
	ld32 $m0, $mvertex_base, $mzero, 0
#ifdef FIXED
	setzi $m1, 3
#else
	setzi $m1, 6
#endif
	stm32 $m1, $m0, $m1 // store-past-buffer
	exitz $mzero
