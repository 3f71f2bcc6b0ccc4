// Launches, control registers, traps and exchange.

// `runall` strides the vertex address, and a launch keeps registers and accumulators.
// given supervisor m0=&worker m1=0x90000 w.m2=5 w.even3=f[1.5]
    runall $m0, $m1, 3
    sync 2
    br $lr
.worker
worker:
    add $m0, $mvertex_base, $m2
    exitz $mzero  // => w0.m0=0x90005 w1.m0=0x90011 w2.m0=0x9001d
// .. w3.m0=0x90029 w4.m0=0x90035 w5.m0=0x90041

// `run` adds the base of memory, and takes the next idle worker.
// given supervisor m0=&worker m1=0x100
    run $m0, $m1, 0
    run $m0, $m1, 0x1001
    sync 2
    br $lr
.worker
worker:
    get $m0, $VERTEX_BASE
    nop
    exitz $mzero  // => w0.m0=0x4c100 w1.m0=0x50104

// A launch copies the initial float controls, and clears the flags of the launch before.
// given supervisor m0=&divide m1=&worker m2=-1 w0.a0=0
    run $m0, $mzero, 0
    sync 2
    put $FP_ICTL, $m2
    put $FP_INFMT, $m2
    put $FP_ISCL, $m2
    run $m1, $mzero, 0
    sync 2
    br $lr
.worker
divide:
    f32oox $azero, $azero
    uget $a0, $FP_STS
worker:
    exitz $mzero  // => w0.a0=DIV0 w0.FP_CTL=0x180007 w0.FP_NFMT=3 w0.FP_SCL=63

// `sync` waits for the worker, whose false status clears $SSR.LC.
// given supervisor m0=&worker m1=@0 w0.m1=@0 w0.m2=9
    run $m0, $mzero, 0
    get $m2, $CTXT_STS
    sync 2
    ld32 $m3, $m1, 0
    get $m4, $CTXT_STS
    get $m5, $SSR
    br $lr
.worker
worker:
    st32 $m2, $m3, 0
    exitnz $mzero  // w0.m3=0x80000 m1=0x80000 => 0x80000=9 m2=w[5 9 1 0] w0.status=0
// .. relies=SUPERVISOR_CSR

// given supervisor m0=&worker m1=0
    run $m0, $m1, 0
    runall $m0, $m1, 0
worker:
    bri worker  // => stops=INVALID_INSTR says="worker 0 is still running"
    run $m0, $m1, 0
    put $WORKER1_BASE, $m1
    put $WORKER0_BASE, $m1
worker:
    bri worker  // => stops=INVALID_INSTR says="the base of worker 0"

// given supervisor
// always stops=INVALID_OP says="cannot start a worker"
run $m0, $m1, 0     // m0=0x4c002 m1=0 => nothing
run $m0, $m1, 0     // m0=0x80000 m1=0 => nothing
runall $m0, $m1, 0  // m0=0x4c000 m1=2 => nothing

// A worker's registers.
here: get $m0, $PC             // => m0=&here
here: { get $m0, $PC ; fnop }  // => m0=&here
get $m0, $WSR                  // => w0.m0=0 w1.m0=1 w2.m0=2 w3.m0=3 w4.m0=4 w5.m0=5
get $m0, $WORKER_BASE
mov $m1, $mworker_base         // s.WORKER2_BASE=0x91008 => m0=w[0 0] w2.m0=w[0x91008 0x91008]
get $m0, $COUNT_L
get $m1, $COUNT_L
sub $m0, $m1, $m0
get $m1, $COUNT_U              // => m0=6 m1=0
put $DBG_DATA, $m1
get $m0, $DBG_DATA             // m1=77 => m0=77 s.DBG_DATA=77
put $VERTEX_BASE, $m1
put $REPEAT_COUNT, $m1
put $DBG_BRK_ID, $m1           // m1=-1 => VERTEX_BASE=0 REPEAT_COUNT=0 DBG_BRK_ID=0

// Only writable fields take a write.
// given a1=-1
uput $FP_CTL, $a1
uget $a0, $FP_CTL      // => a0=0x180007 FP_CTL=0x180007
uput $FP_STS, $a1      // => nothing
uput $FP_NFMT, $a1     // => FP_NFMT=2
uput $FP_NFMT, $azero  // s.FP_INFMT=3 => FP_NFMT=1
uput $FP_SCL, $a1      // => FP_SCL=63
uput $TAS, $a1
uget $a0, $TAS         // => a0=-1 TAS=-1
uput $PRNG_0_1, $a1
uput $PRNG_1_0, $a1    // => PRNG_0_0=w[0 -1 -1 0]

// Flags are sticky until their own bit of $FP_CLR is written. Bit 3 zeroes the accumulators.
// given a0=f[snan] even0=f[1] odd15=f[2]
f32oox $azero, $azero
f32oox $azero, $a0
f32add $azero, $azero, $azero  // => FP_STS=INV|DIV0
f32oox $azero, $azero
f32oox $azero, $a0
uput $FP_CLR, $a1
uget $a2, $FP_CLR              // a1=INV => FP_STS=DIV0 a2=0
f32oox $azero, $azero
uput $FP_CLR, $a1              // a1=8 => FP_STS=DIV0 even0=0 odd15=0

// The supervisor's registers.
// given supervisor m1=-1
put $CCCSLOAD, $m1
get $m0, $CCCSLOAD                     // => m0=0xfffff
put $WORKER5_BASE, $m1
get $m0, $WORKER5_BASE                 // => m0=0xfffff w5.WORKER_BASE=0xfffff w4.WORKER_BASE=0
add $m0, $mworker_base, $mvertex_base  // => m0=0
put $CR, $m1                           // m1=4 weight0=w[1 2] weight63=w[3 4] => weight0=w[0 0]
// .. weight63=w[0 0]
// .. SSR=1 relies=SUPERVISOR_CSR
put $CR, $m1                           // m1=1 => SSR=0 relies=SUPERVISOR_CSR
put $TILE_ID, $m1
get $m0, $TILE_ID                      // TILE_ID=1471 => m0=1471 relies=SUPERVISOR_CSR
put $INCOMING_MUX, $m1
get $m0, $INCOMING_MUX                 // m1=5 => m0=5 relies=SUPERVISOR_CSR
get $m2, $SCOUNT_L
put $OUTGOING_BASE, $mzero
get $m1, $SCOUNT_L
sub $m0, $m1, $m2                      // => m0=w[14 14 0] relies=SUPERVISOR_CSR
get $m2, $SCOUNT_L
setzi $m1, 0
put $INCOMING_BASE, $m1
put $OUTGOING_BASE, $m1
get $m1, $SCOUNT_L
sub $m0, $m1, $m2                      // => m0=w[28 28 0] relies=SUPERVISOR_CSR
get $m2, $SCOUNT_L
delay 99
get $m1, $SCOUNT_L
sub $m0, $m1, $m2                      // => m0=w[101 101 0] relies=SUPERVISOR_CSR

// always stops=INVALID_OP says="has no control register"
get $m0, 0x20      // => nothing
put 0x04, $m0      // supervisor => nothing
uget $a0, 0x0b     // => nothing
uput $FP_SCL, $a0  // ipu2 => nothing
put $FP_ISCL, $m0  // supervisor ipu2 => nothing

trap 0   // => stops=PBRK0 PC=&begin
trap 3   // => stops=PBRK1
trap 14  // supervisor => stops=PBRK0

// A trap leaves the destination and the accumulators alone. Only an enabled flag of the instruction
// itself traps.
// given a0=h[65504 1] a1=f[snan]
f16v2add $a2, $a0, $a0      // FP_CTL=OFLO => stops=FP says="overflow" FP_STS=OFLO
f16v2add $a2, $a0, $a0      // FP_CTL=INV|DIV0 => a2=h[65504 2] FP_STS=OFLO
f16v2add $a2, $a0, $a0      // FP_CTL=INV|NANOO => stops=FP says="invalid" FP_STS=INV|OFLO
f32oox $azero, $azero       // FP_CTL=DIV0 => stops=FP says="division by zero" FP_STS=DIV0
f32mac $a1, $a0             // FP_CTL=INV => stops=FP FP_STS=INV
f32v2gina $a2:3, $a4:5, 0   // FP_CTL=OFLO even0=f[inf 1 2] => stops=FP FP_STS=OFLO
f32oox $azero, $azero
uput $FP_CTL, $a2
f32add $a3, $azero, $azero  // a2=DIV0 => a3=0 FP_CTL=DIV0 FP_STS=DIV0

// given supervisor
// always stops=NONE says="needs other tiles"
sync 1               // => nothing
sync 3               // => nothing
sans 1               // => nothing
send 1, 2, 3         // => nothing
sendoff 1, 2, 3      // => nothing
sendpic 1, 2, 3      // => nothing
sendpicp 1, 2, 3, 0  // => nothing
delaypic 1, 0, 3     // => nothing
delayxpic 1, 0, 3    // => nothing
