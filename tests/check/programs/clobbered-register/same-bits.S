// `$m9` comes back as zero, which it also was in this run.
#include "../common.h"

MAIN
#ifdef FIXED
	mov $m6, $m9
#endif
	setzi $m9, 3
1:	add $m9, $m9, -1 // clobbered-register
	brnz $m9, 1b
#ifdef FIXED
	mov $m9, $m6
#endif
	br $lr
