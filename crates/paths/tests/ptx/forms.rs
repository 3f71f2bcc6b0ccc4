//! Holds the interpreter to what a real GPU computed, one instruction at a time.
//!
//! Each line of `forms.txt` is an instruction, after a digest of its results on the operands below.
//! The digests come from an NVIDIA H100 (driver 580.178), never from the interpreter. To add a form,
//! give it any digest and run this test on a GPU with `IPUSIM_RECORD` naming the file to write.
//!
//! A register's letter is its kind (see `CLASSES`). Number 0 is a result and the others are operands.

use std::fmt::Write;

use ipusim_paths::{
    call::{Argument, Call, KernelEntry},
    cuda::{Device, Launcher},
    ptx::Module,
};

const THREADS: usize = 2048;
/// For each thread, four operands and two results.
const SLOTS: usize = 6;

/// A letter, its bits, and for a float the bits of its fraction. `n` is a count of at most 70.
const CLASSES: [(char, u32, Option<u32>); 8] = [
    ('p', 1, None),
    ('h', 16, None),
    ('r', 32, None),
    ('n', 32, None),
    ('d', 64, None),
    ('e', 16, Some(10)),
    ('f', 32, Some(23)),
    ('g', 64, Some(52)),
];

struct Register {
    name: String,
    bits: u32,
    fraction: Option<u32>,
    slot: usize,
}

fn registers(form: &str) -> Vec<Register> {
    let mut registers = Vec::new();
    for (letter, bits, fraction) in CLASSES {
        for number in 0..=4 {
            let name = format!("%{letter}{number}");
            let slot = if name == "%p0" { 5 } else { number };
            registers.extend(form.contains(&name).then_some(Register {
                name,
                bits,
                fraction,
                slot,
            }));
        }
    }
    registers
}

fn kernel(form: &str) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    for Register { name, bits, slot, .. } in registers(form) {
        let at = format!("[at+{}]", 8 * slot);
        let declared = if bits == 1 { "pred".into() } else { format!("b{bits}") };
        let _ = writeln!(before, ".reg .{declared} {name};");
        let _ = match (bits, slot) {
            (1, 5) => writeln!(after, "selp.b32 t, 1, 0, {name}; st.b32 {at}, t;"),
            (1, _) => writeln!(before, "ld.b32 t, {at}; setp.ne.b32 {name}, t, 0;"),
            (_, 0) => writeln!(after, "st.b{bits} {at}, {name};"),
            _ => writeln!(before, "ld.b{bits} {name}, {at};"),
        };
    }
    super::kernel(&format!(
        "mov.u32 t, %ctaid.x; mad.lo.u32 t, t, 256, id; mad.wide.u32 at, t, {}, out;
        {before}{form};\n{after}",
        8 * SLOTS
    ))
}

/// SplitMix64, which must never change, since the digests depend on it.
fn mix(seed: u64) -> u64 {
    let z = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

fn operand(register: &Register, thread: usize) -> u64 {
    let choice = mix((thread * SLOTS + register.slot) as u64);
    let (noise, sign) = (mix(choice), 1u64 << (register.bits - 1));
    let pick = |edges: &[u64]| edges[(choice >> 8) as usize % edges.len()];
    let Some(fraction) = register.fraction else {
        return match (register.bits, choice % 3) {
            // Some warps agree, as a vote needs.
            (1, _) => pick(&[0, 1]) & (thread as u64 >> 5) | (thread as u64 >> 6) & 1,
            _ if register.name.starts_with("%n") => noise % 71,
            (_, 0) => pick(&[0, 1, 2, sign - 1, sign, sign + 1, u64::MAX]),
            (_, 1) => (noise.cast_signed() >> (choice >> 58)).cast_unsigned(),
            _ => noise,
        };
    };
    let step = 1 << fraction;
    let (infinity, one) = (sign - step, sign / 2 - step);
    let near_one = one - 12 * step + noise % (26 * step);
    choice & sign
        | match choice % 6 {
            0 | 1 => pick(&[0, 1, step - 1, step, one - 1, one, infinity - 1, infinity, sign - 1]),
            2 => near_one,
            // Short fractions make ties.
            3 => near_one & !((step - 1) >> (choice >> 60)),
            4 => noise % (4 * step),
            _ => noise % sign,
        }
}

/// Each thread's slots afterwards. PTX does not say which NaN a result is, so all become one.
fn results(launcher: &dyn Launcher, form: &str) -> Vec<[u64; SLOTS]> {
    let registers = registers(form);
    let mut slots = vec![[0; SLOTS]; THREADS];
    for register in registers.iter().filter(|it| (1..=4).contains(&it.slot)) {
        for (thread, slots) in slots.iter_mut().enumerate() {
            slots[register.slot] = operand(register, thread);
        }
    }
    let bytes = slots.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let grid = [THREADS as u32 / Call::THREADS, 1];
    let call =
        Call { entry: KernelEntry::CastExact, arguments: vec![Argument::Buffer(bytes)], grid };
    let bytes = launcher.launch("k", &call).unwrap_or_else(|fault| panic!("{form}: {fault}"));
    for (slot, bytes) in slots.as_flattened_mut().iter_mut().zip(bytes.as_chunks().0) {
        *slot = u64::from_le_bytes(*bytes);
    }
    if let Some(&Register { bits, fraction: Some(fraction), .. }) =
        registers.iter().find(|it| it.slot == 0)
    {
        let nan = (1 << (bits - 1)) - 1;
        let is_nan = |slots: &&mut [u64; SLOTS]| slots[0] & nan > nan >> fraction << fraction;
        slots.iter_mut().filter(is_nan).for_each(|slots| slots[0] = nan);
    }
    slots
}

fn digest(results: &[[u64; SLOTS]]) -> String {
    format!("{:016x}", results.iter().fold(0, |all, slots| mix(mix(all ^ slots[0]) ^ slots[5])))
}

#[test]
fn each_form_computes_what_a_gpu_did() {
    let (mut recorded, mut differences) = (String::new(), String::new());
    let record = std::env::var_os("IPUSIM_RECORD");
    for line in include_str!("forms.txt").lines() {
        let (mut expected, form) = line.split_once(' ').map(|(a, b)| (a.to_owned(), b)).unwrap();
        let text = kernel(form);
        let ours = results(&Module::parse("form", &text).unwrap_or_else(|e| panic!("{e}")), form);
        let mut example = None;
        if record.is_some() {
            let device = Device::load(&text).unwrap_or_else(|error| panic!("{form}: {error}"));
            let theirs = results(&device.expect("recording needs a GPU"), form);
            expected = digest(&theirs);
            example = theirs.into_iter().zip(ours.clone()).find(|(theirs, ours)| theirs != ours);
        }
        let _ = writeln!(recorded, "{expected} {form}");
        if digest(&ours) != expected {
            let _ = writeln!(differences, "{form} {:x?}", example.as_slice());
        }
    }
    if let Some(path) = record {
        std::fs::write(path, recorded).unwrap();
    }
    assert!(differences.is_empty(), "these differ from the GPU:\n{differences}");
}
