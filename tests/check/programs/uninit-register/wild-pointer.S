// The finding comes with the exception that it explains. Ends in: invalid-address
#include "../common.h"

ONE_WORKER
#ifdef FIXED
	setzi $m3, word
#endif
	st32 $azero, $m3, $mzero, 0 // uninit-register
	exitz $mzero

OBJECT word, 4
