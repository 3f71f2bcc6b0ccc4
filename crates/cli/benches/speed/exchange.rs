//! An all-to-all: how time and memory grow with the words that a chip sends.

use std::{fmt::Write, fs, time::Instant};

use ipusim::{Array, DType};

use crate::{
    bench::{Bench, Target},
    measure::{Job, peak_mebibytes},
};

/// In each turn every tile sends a block to the tile one further on than before. The turns are
/// timed as in `asm-fixtures/spread/all_gather.h`.
const SOURCE: &str = "
.macro STEP register, by
        add     \\register, \\register, \\by
        cmpult  $m5, \\register, TILES
        add     $m5, $m5, -1
        and     $m5, $m5, TILES
        sub     \\register, \\register, $m5
.endm
        .supervisor
main:   get     $m0, $TILE_ID
        mov     $m1, $m0
        setzi   $m2, TILES - 2
        setzi   $m3, outbox
        put     $OUTGOING_BASE, $m3
        setzi   $m3, inbox
        put     $INCOMING_BASE, $m3
        setzi   $m6, 0x640
        sync    3
1:      STEP    $m0, 1
        STEP    $m1, TILES - 1
        mul     $m3, $m0, 4 * WORDS
        mul     $m4, $m1, 4 * WORDS
        put     $OUTGOING_DELTA, $m3
        put     $INCOMING_DELTA, $m4
        put     $INCOMING_MUX, $m1
        delay   77
        sendoff WORDS - 1, 0, 3
        delay   113 + 96
        brnzdec $m2, 1b
        put     $INCOMING_MUX, $m6
        br      $lr
";

/// Every word differs, and each tile checks all that it is sent.
fn all_to_all(bench: &mut Bench, tiles: usize, words: usize) -> Job {
    let folder = bench.new_folder();
    let write = |name: &str, word: &dyn Fn(usize, usize, usize) -> usize| {
        let all = (0..tiles * tiles * words)
            .map(|it| (it / words / tiles, it / words % tiles, it % words));
        let bytes =
            all.flat_map(|(tile, other, index)| (word(tile, other, index) as u32).to_le_bytes());
        let array = Array::from_bytes(DType::U32, &[tiles, tiles, words], bytes.collect());
        array.unwrap().write(folder.join(name)).unwrap();
    };
    let sent = |from, to, index| if from == to { 0 } else { (from * tiles + to) * words + index };
    write("outbox.npy", &sent);
    write("inbox.npy", &|to, from, index| sent(from, to, index));
    let mut case = format!(
        "sources = ['k.S']\napart = [['outbox', 'inbox']]\n\
         defines = {{ TILES = {tiles}, WORDS = {words} }}\n\
         buffers.outbox = {{ file = 'outbox.npy', per_tile = true }}\n\
         buffers.inbox = {{ dtype = 'u32', shape = [{tiles}, {words}], fill = 0 }}\n\
         expect.inbox = {{ file = 'inbox.npy', per_tile = true }}\n"
    );
    (0..tiles).for_each(|id| writeln!(case, "[[tiles]]\nid = {id}").unwrap());
    fs::write(folder.join("k.S"), SOURCE).unwrap();
    fs::write(folder.join("case.toml"), case).unwrap();
    Job(folder.join("case.toml"))
}

pub fn exchange(bench: &mut Bench) {
    let [quarter, whole, tenfold] = [(736, 1), (1472, 1), (1472, 10)].map(|(tiles, words)| {
        let (job, started) = (all_to_all(bench, tiles, words), Instant::now());
        let memory = peak_mebibytes(&job.arguments(&["--jobs", "2"]));
        (started.elapsed().as_secs_f64(), memory)
    });
    bench.figure("all-to-all of 10 words on 1,472 tiles, whole command", tenfold.0, "s");
    bench.figure("  peak memory", tenfold.1, "MiB");
    bench.ratio("  as a share of 2 GiB", tenfold.1 / 2048.0, Target::AtMost(1.0));
    bench.ratio("  against 1 word: time", tenfold.0 / whole.0, Target::AtMost(12.0));
    bench.ratio(
        "  1,472 tiles against 736, 4 x the words: time",
        whole.0 / quarter.0,
        Target::AtMost(6.0),
    );
}
