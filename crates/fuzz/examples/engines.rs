//! Any words as a program, on which the fast engine must equal the exact one.
//!
//! The input is a byte of settings, eight words for the aux registers, and six bytes for each word
//! of code. The input is the data in memory too.

#![no_main]

use std::sync::{LazyLock, Mutex};

use ipusim_isa::{
    Arch, BUNDLE_BIT, FORMS, OperandKind, Operation, Pipeline, Register, csr, memory,
};
use ipusim_tile::{Context, Engine, Tile};

const DATA: u32 = memory::REGION1 + 0x8000;
const MAX_CYCLES: u64 = 3000;

fn word(operation: Operation, operands: &[i64]) -> u32 {
    operation.forms()[0].encode(operands).word
}

/// Few raw words are instructions, so the first two bytes may choose a form for the rest to fill.
/// Branches then stay in the program, and a main instruction may start a bundle.
fn decode(records: &[[u8; 6]]) -> Vec<u32> {
    let mut words: Vec<u32> = Vec::new();
    for &[low, high, a, b, c, d] in records {
        let bits = u32::from_le_bytes([a, b, c, d]);
        let Some(form) = FORMS.get(usize::from(u16::from_le_bytes([low, high]) % 384)) else {
            words.push(bits);
            continue;
        };
        let mut word = form.value | bits & !form.mask() & !BUNDLE_BIT;
        for target in form.operands.iter().filter(|operand| operand.kind == OperandKind::Target) {
            word = target
                .insert(word, i64::from(memory::BASE / 4 + bits % (records.len() as u32 + 1)));
        }
        if let Some(main) =
            words.last_mut().filter(|_| form.pipeline() == Pipeline::Aux && high >= 0x80)
        {
            *main |= BUNDLE_BIT;
            word |= BUNDLE_BIT;
        }
        words.push(word);
    }
    words
}

fn prepare(tile: &mut Tile, settings: u8, floats: &[u8; 32], rest: &[u8]) {
    let has = |bit: u8| settings >> bit & 1 == 1;
    let code = [decode(rest.as_chunks().0), vec![word(Operation::Exitz, &[15])]].concat();
    let launcher = memory::BASE + 4 * code.len() as u32;
    let launch = [
        word(Operation::Runall, &[0, 2, 0]),
        word(Operation::Sync, &[2]),
        word(Operation::Br, &[10]),
    ];
    let bytes: Vec<u8> = code.iter().chain(&launch).flat_map(|word| word.to_le_bytes()).collect();
    tile.write(memory::BASE, &bytes);
    tile.write(DATA, rest);
    for (context, index) in Context::ALL.into_iter().zip(0..) {
        // Even registers point at data, which workers may share; odd ones are small counts.
        let own = if has(1) { index } else { 0 };
        for number in 0..12 {
            let value =
                if number % 2 == 0 { DATA + 0x100 * own + 8 * number } else { number / 2 + own };
            tile.set_register(context, Register::M(number as u8), value);
        }
    }
    for (worker, index) in Context::WORKERS.into_iter().zip(0..) {
        for (number, &word) in (0..).zip(floats.as_chunks().0) {
            tile.set_register(
                worker,
                Register::A(number),
                u32::from_le_bytes(word).rotate_left(index),
            );
        }
    }
    // The three traps, stochastic rounding and NaN on overflow.
    let control = (u32::from(has(2)) * 7) | u32::from(has(3)) << 19 | u32::from(has(4)) << 20;
    tile.set_csr(Context::SUPERVISOR, csr::FP_ICTL, control);
    tile.set_register(Context::SUPERVISOR, Register::M(0), memory::BASE);
    if has(5) {
        tile.launch(Context::worker(0), memory::BASE, DATA);
    }
    tile.call(if has(6) { memory::BASE } else { launcher }, 0);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static BLANK: LazyLock<[Tile; 2]> = LazyLock::new(|| Arch::ALL.map(Tile::new));
    static TILES: LazyLock<Mutex<[Tile; 2]>> = LazyLock::new(|| BLANK.clone().into());
    let Some((&settings, rest)) = bytes.split_first() else { return };
    let Some((floats, rest)) = rest.split_first_chunk() else { return };
    let [exact, fast] = &mut *TILES.lock().unwrap();
    exact.clone_from(&BLANK[usize::from(settings & 1)]);
    prepare(exact, settings, floats, rest);
    fast.clone_from(exact);
    assert_eq!(Engine::new().run(fast, MAX_CYCLES), exact.run_exact(MAX_CYCLES));
    assert!(fast == exact, "fast {fast:?}\nexact {exact:?}");
});
