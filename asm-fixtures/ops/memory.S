// Loads and stores with plain addresses.

// given @0=b[00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f]
// given @16=b[90 91 92 93 94 95 96 97 98 99 9a 9b 9c 9d 9e 9f]
// given @32=b[20 21 22 23 24 25 26 27 28 29 2a 2b 2c 2d 2e 2f]
// given m1=@0 m2=16 m3=1 m4=-1
ldz8 $m0, $m1, $m2, 1             // => m0=b[91 00 00 00]
ldz8 $m0, $m1, $m2, $m4           // => m0=b[0f 00 00 00]
ldz8step $m0, $m1, $m2+=, -2      // => m0=b[90 00 00 00] m2=14
ldz8step $m0, $m1, $m2+=, $m3     // => m0=b[90 00 00 00] m2=17
lds8 $m0, $m1, $m2, 1             // => m0=b[91 ff ff ff]
lds8 $m0, $m1, $m2, $m4           // => m0=b[0f 00 00 00]
lds8step $m0, $m1, $m2+=, -2      // => m0=b[90 ff ff ff] m2=14
lds8step $m0, $m1, $m2+=, $m3     // => m0=b[90 ff ff ff] m2=17
ldb8 $a0, $m1, $m2, 1             // => a0=b[91 91 91 91]
ldb8 $a0, $m1, $m2, $m4           // => a0=b[0f 0f 0f 0f]
ldb8step $a0, $m1, $m2+=, -2      // => a0=b[90 90 90 90] m2=14
ldb8step $a0, $m1, $m2+=, $m3     // => a0=b[90 90 90 90] m2=17
ldz16 $m0, $m1, $m2, 1            // => m0=b[92 93 00 00]
ldz16 $m0, $m1, $m2, $m4          // => m0=b[0e 0f 00 00]
ldz16step $m0, $m1, $m2+=, -2     // => m0=b[90 91 00 00] m2=12
ldz16step $m0, $m1, $m2+=, $m3    // => m0=b[90 91 00 00] m2=18
lds16 $m0, $m1, $m2, 1            // => m0=b[92 93 ff ff]
lds16 $m0, $m1, $m2, $m4          // => m0=b[0e 0f 00 00]
lds16step $m0, $m1, $m2+=, -2     // => m0=b[90 91 ff ff] m2=12
lds16step $m0, $m1, $m2+=, $m3    // => m0=b[90 91 ff ff] m2=18
ldb16 $a0, $m1, $m2, 1            // => a0=b[92 93 92 93]
ldb16 $a0, $m1, $m2, $m4          // => a0=b[0e 0f 0e 0f]
ldb16step $a0, $m1, $m2+=, -2     // => a0=b[90 91 90 91] m2=12
ldb16step $a0, $m1, $m2+=, $m3    // => a0=b[90 91 90 91] m2=18
ld32 $m0, $m1, $m2, 1             // => m0=b[94 95 96 97]
ld32 $m0, $m1, $m2, $m4           // => m0=b[0c 0d 0e 0f]
ld32step $m0, $m1, $m2+=, -2      // => m0=b[90 91 92 93] m2=8
ld32step $m0, $m1, $m2+=, $m3     // => m0=b[90 91 92 93] m2=20
ld32 $a0, $m1, $m2, 1             // => a0=b[94 95 96 97]
ld32 $a0, $m1, $m2, $m4           // => a0=b[0c 0d 0e 0f]
ld32step $a0, $m1, $m2+=, -2      // => a0=b[90 91 92 93] m2=8
ld32step $a0, $m1, $m2+=, $m3     // => a0=b[90 91 92 93] m2=20
ld64 $a0:1, $m1, $m2, 1           // => a0=b[98 99 9a 9b 9c 9d 9e 9f]
ld64 $a0:1, $m1, $m2, $m4         // => a0=b[08 09 0a 0b 0c 0d 0e 0f]
ld64step $a0:1, $m1, $m2+=, -2    // => a0=b[90 91 92 93 94 95 96 97] m2=0
ld64step $a0:1, $m1, $m2+=, $m3   // => a0=b[90 91 92 93 94 95 96 97] m2=24
ld128 $a0:3, $m1, $m2, 1          // => a0=b[20 21 22 23 24 25 26 27 28 29 2a 2b 2c 2d 2e 2f]
ld128 $a0:3, $m1, $m2, $m4        // => a0=b[00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f]
ld128step $a0:3, $m1, $m2+=, -2   // => a0=b[90 91 92 93 94 95 96 97 98 99 9a 9b 9c 9d 9e 9f] m2=-16
ld128step $a0:3, $m1, $m2+=, $m3  // => a0=b[90 91 92 93 94 95 96 97 98 99 9a 9b 9c 9d 9e 9f] m2=32
lds8 $m0, $m1, $mzero, 5          // => m0=5
lds16 $m0, $m1, $mzero, 1         // => m0=0x0302
ld32 $m1, $m1, $mzero, 0          // => m1=b[00 01 02 03]
ld32step $mzero, $m1, $m2+=, 3    // => m2=28
ld32 $m0, $m1, $m2, 1             // supervisor => m0=b[94 95 96 97]

// given m0=7 m1=@0 m2=16 m3=2 m4=-1 a0=w[10 11]
st32 $m0, $m1, $m2, 3            // => @28=7
st32 $a1, $m1, $m2, 3            // => @28=11
st32 $a1, $m1, $m2, $m3          // => @24=11
st32 $a1, $m1, $m2, 0xabc        // => @0x2b00=11
st32step $m0, $m1, $m2+=, -3     // => @16=7 m2=4
st32step $a1, $m1, $m2+=, -100   // => @16=11 m2=-384
st32step $a1, $m1, $m2+=, $m3    // => @16=11 m2=24
st32step $m2, $m1, $m2+=, 1      // => @16=16 m2=20
st64 $a0:1, $m1, $m2, 3          // => @40=w[10 11]
st64 $a0:1, $m1, $m2, $m4        // => @8=w[10 11]
st64step $a0:1, $m1, $m2+=, 127  // => @16=w[10 11] m2=1032
st64step $a0:1, $m1, $m2+=, $m4  // => @16=w[10 11] m2=8
stm32 $m0, $m1, $m3              // => @8=7
stm32step $m0, $m1+=, $m4        // => @0=7 m1=@-4
stm32step $m0, $m1+=, $m3        // supervisor => @0=7 m1=@8

// The sparse loads read the old delta. Words 8 bytes apart are in different elements.
// given @0=w[0x10001 0x10002 0x30010 0x10004 0x20005 0x20006] m1=@0 m2=@8 m3=0x00140010
ldd16b16 $a0, $m2++, $m1, $m3@     // => a0=0x00050005 m2=@10 m3=0x10
ldd16a32 $a0, $m2++, $m1, $m3@     // => a0=0x20005 m2=@10 m3=0x10
ldd16a32 $a0, $m2++, $m1, $m3@     // m2=@10 m3=4 => a0=0x10002 m2=@12 m3=3
ldd16a64 $a0:1, $m2++, $m1, $m3@   // => a0=w[0x20005 0x20006] m2=@10 m3=0x10
ldd16v2a32 $a0, $m2++, $m1, $m3@   // => a0=0x20006 m2=@12 m3=0x30010
ld64a32 $a0:3, $m2++, $m1, $m3     // => a1=w[0x20005 0x30010 0x10004] m2=@16
ldb16b16 $a0:1, $m1, $m3++, $m4>>  // m3=0x0014000a m4=0x8052 => a0=w[0x60006 0x30003]
// .. m3=0x00160010 m4=0x805
ldb16b16 $a0:1, $m1, $m3++, $m4>>  // m3=0x0014fffe m4=1 @0xfffc=0x90000 => a0=w[0x60006 0x90009]
// .. m3=0x00160002 m4=0

// The first and last words of memory that data can use.
ld32 $m0, $m1, 0     // m1=0xe7ffc 0xe7ffc=9 => m0=9
ld32 $m0, $m1, 0     // m1=0x50000 0x50000=9 => m0=9
ld128 $a0:3, $m1, 0  // m1=0x80000 0x80000=w[1 2 3 4] => a0=w[1 2 3 4]

// always stops=INVALID_ADDR
ld32 $m0, $m1, 0                   // m1=0xe8000 => says="outside tile memory"
ldz8 $m0, $m1, 0                   // m1=0x4bfff => says="outside tile memory"
ld32 $m0, $m1, 0                   // m1=0x290000 => says="outside tile memory"
ld32step $mzero, $mzero, $m1+=, 1  // m1=0 => says="outside tile memory"
ldz16 $m0, $m1, 0                  // m1=@1 => says="not aligned"
ld32 $m0, $m1, 0                   // m1=@2 => says="not aligned"
ld64 $a0:1, $m1, 0                 // m1=@4 => says="not aligned"
ld128 $a0:3, $m1, 0                // m1=@8 => says="not aligned"
st64step $a0:1, $mzero, $m1+=, 1   // m1=@4 => says="not aligned"
ld128 $a0:3, $m1, 0                // m1=0x7fff0 => says="needs interleaved memory"
ldd16a32 $a0, $m2++, $m1, $m3@     // m1=@0 m2=@1 m3=0 => says="not aligned"

// always stops=CONFLICT
ldd16a32 $a0, $m2++, $m1, $m3@  // m1=@0 m2=@16 m3=0 => says="both in memory element"
ld64a32 $a0:3, $m2++, $m1, $m3  // m1=0x50000 m2=0x53ff8 m3=0 => says="both in memory element 1"
ld32 $m0, $m1, 0                // m1=0x4fffc => says="code is being fetched"
ld32 $m0, $m1, 0                // supervisor m1=0x4fffc => says="code is being fetched"
st32 $m0, $m1, 0                // m0=7 m1=0x4fffc => says="code is being fetched" 0x4fffc=7
{ rpt 2, 0 ; fnop }
{ ld32 $m0, $m1, 0 ; fnop }     // m1=0x4fffc => says="code is being fetched"

// A store makes code in another element: `setzi $m0, 7` before a `br $m3`.
    st32 $m2, $m1, 0
    br $m1
back:  // m1=0x54000 m2=0x19000007 m3=&back 0x54004=0x43300000 => m0=7 0x54000=0x19000007

// Weight loads.
// given supervisor @0=w[1 2 3 4 5 6] CCCSLOAD=@0
ld64putcs 63
ld64putcs 1    // => weight63=w[1 2] weight1=w[3 4] CCCSLOAD=@16
ld128putcs 62  // => weight62=w[1 2 3 4] CCCSLOAD=@16
ld64putcs 64   // => stops=INVALID_OP says="64 weight registers" CCCSLOAD=@0
ld128putcs 1   // CCCSLOAD=0 => stops=INVALID_OP says="64 weight registers"
ld64putcs 0    // CCCSLOAD=@4 => stops=INVALID_ADDR says="not aligned"
ld128putcs 0   // CCCSLOAD=0x50000 => stops=INVALID_ADDR says="needs interleaved memory"
