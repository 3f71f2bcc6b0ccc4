// What the programs in these folders share.

#define ZERO_ACCUMULATORS (1 << CSR_W_FP_CLR__ZAACC__SHIFT)
#define ALL_TRAPS 7

.macro MAIN
	.text
	.supervisor
	.globl main
main:
.endm

.macro WORKER name
	.text
	.worker
	.p2align 3
\name:
.endm

// Runs `entry` on every worker, and waits.
.macro ON_ALL entry
	setzi $m0, \entry
	runall $m0, $mzero, 0
	sync TEXCH_SYNCZONE_LOCAL
.endm

// A whole program whose workers all run the code that follows.
.macro ALL_WORKERS
	MAIN
	ON_ALL work
	br $lr
	WORKER work
.endm

// A whole program in which one worker runs the code that follows.
.macro ONE_WORKER
	.text
	.worker
	.p2align 3
	.globl main
main:
.endm

.macro WORKER_ID dst
	get \dst, $WSR
	and \dst, \dst, CSR_W_WSR__CTXTID_M1__MASK
.endm

.macro SET_CSR csr, value
	setzi $a7, \value
	uput \csr, $a7
.endm

// An object whose bytes all hold `fill`, between bytes that belong to nothing.
.macro OBJECT name, bytes, fill=0
	.data
	.space 256
	.p2align 4
	.type \name, @object
\name:
	.space \bytes, \fill
	.size \name, \bytes
	.space 256
.endm
