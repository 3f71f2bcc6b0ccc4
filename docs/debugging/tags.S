// Stores six 16-bit tags, 100 to 105. The narrowest store is a word, so each
// worker merges its tag into the word that holds it.

#include "arch/gc_tile_defines.h"

	.text
	.supervisor
	.globl main
	.p2align 2
	.type main,@function
main:
	setzi $m0, write_tag
	runall $m0, $mzero, 0
	sync TEXCH_SYNCZONE_LOCAL
	br $m10
	.size main, . - main

	.worker
	.p2align 3
	.type write_tag,@function
write_tag:
	get $m0, $WSR
	and $m0, $m0, CSR_W_WSR__CTXTID_M1__MASK
	setzi $m1, tags
	add $m2, $m0, 100
	shr $m3, $m0, 1
	ld32 $m4, $m1, $mzero, $m3
	and $m5, $m0, 1
	brnz $m5, .Lupper
	shl $m2, $m2, 16
	sort4x16hi $m4, $m2, $m4
	bri .Lstore
.Lupper:
	sort4x16lo $m4, $m4, $m2
.Lstore:
	stm32 $m4, $m1, $m3
	exitz $mzero
	.size write_tag, . - write_tag

	.data
	.p2align 2
	.type tags,@object
tags:
	.short 0, 0, 0, 0, 0, 0
	.size tags, . - tags
