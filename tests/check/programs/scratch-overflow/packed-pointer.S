// The pointer is packed, so only the address tells whose it is.
#include "../common.h"

#ifdef FIXED
#define ATOMS 6
#else
#define ATOMS 200
#endif

ONE_WORKER
	tapack $m0:1, $mzero, $mzero, $mworker_base
	rpt ATOMS, 0
	{ st64pace $azeros, $m0:1+=, $mzero, 0; fnop } // scratch-overflow
	exitz $mzero
