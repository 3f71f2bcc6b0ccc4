// Copies five bytes as two words. The padding of the source is as zero as that of the copy.
#include "../common.h"

ONE_WORKER
	ld32 $m2, $m0, $mzero, 0
	st32 $m2, $m1, $mzero, 0
	ld32 $m2, $m0, $mzero, 1
#ifdef FIXED
	ld32 $m3, $m1, $mzero, 1
	andc $m3, $m3, 0xff
	and $m2, $m2, 0xff
	or $m2, $m3, $m2
#endif
	st32 $m2, $m1, $mzero, 1 // tail-clobber
	exitz $mzero
