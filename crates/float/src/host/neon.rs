//! What the portable operations take from NEON. Every aarch64 processor has these instructions,
//! which is what makes the `unsafe` sound.

#![allow(unsafe_code)]

use std::arch::{aarch64::uint32x4_t, asm};

use crate::Wide;

#[inline(always)]
pub fn pin(word: Wide) -> Wide {
    let [mut low, mut high]: [uint32x4_t; 2] = bytemuck::cast(word.0);
    unsafe {
        asm!(
            "/* {0:v} {1:v} */",
            inout(vreg) low,
            inout(vreg) high,
            options(pure, nomem, nostack, preserves_flags),
        )
    };
    Wide(bytemuck::cast([low, high]))
}

#[inline(always)]
pub fn singles(halves: [u16; 8]) -> Wide {
    let halves: uint32x4_t = bytemuck::cast(halves);
    let (low, high): (uint32x4_t, uint32x4_t);
    unsafe {
        asm!(
            "fcvtl {0:v}.4s, {2:v}.4h",
            "fcvtl2 {1:v}.4s, {2:v}.8h",
            out(vreg) low,
            lateout(vreg) high,
            in(vreg) halves,
            options(pure, nomem, nostack),
        )
    };
    Wide(bytemuck::cast([low, high]))
}

#[inline(always)]
pub fn halves(singles: Wide) -> [u16; 8] {
    let [low, high]: [uint32x4_t; 2] = bytemuck::cast(singles.0);
    let halves: uint32x4_t;
    unsafe {
        asm!(
            "fcvtn {0:v}.4h, {1:v}.4s",
            "fcvtn2 {0:v}.8h, {2:v}.4s",
            out(vreg) halves,
            in(vreg) low,
            in(vreg) high,
            options(pure, nomem, nostack),
        )
    };
    bytemuck::cast(halves)
}
