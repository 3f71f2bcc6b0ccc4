// Undefined bits that cannot affect the result.
#include "../common.h"

MAIN
	and $m0, $m1, 0xf0
	or $m0, $m0, 1
	brz $m0, 1f
	cmpult $m2, $m0, 256
	brz $m2, 1f
	brneg $m0, 1f
	shl $m3, $m1, 24
	add $m3, $m3, 5
	and $m3, $m3, 0xff
	brz $m3, 1f
	xor $m4, $m4, $m4
	sub $m5, $m5, $m5
	mul $m6, $m6, $m4
	brnz $m5, 1f
	brnz $m6, 1f
1:	br $lr
