//! Every instruction, stated once. Encoding, decoding, printing, the reference manual, the tile's
//! dispatch and what the sanitizers know of an instruction are all derived from this table.
//!
//! Operations are grouped by [`Family`](crate::Family). Each has its mnemonic, its name in Rust and,
//! in square brackets, the [`Attributes`](crate::Attributes) that set it apart from a plain
//! operation on registers. Then comes a line for each form: its fixed bits, the contexts that may
//! issue it, the first architecture that has it, and its operands in assembly order. An operand is
//! `name: Role Kind [bits]`, with the most significant bit range first.

/// Hands the whole table to the macro `$consumer`.
#[macro_export]
macro_rules! instruction_table { ($consumer:ident) => { $consumer! {
Integer {
    /// Magnitude of a signed integer. The most negative value gives 0.
    abs Abs {
        0x4200_7000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
    }
    /// `x + y`, wrapping at 32 bits.
    add Add {
        0x2000_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [15:0])
        0x2200_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Signed [15:0])
        0x4400_0001 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// `x - y`, wrapping at 32 bits. An immediate can only be `x`.
    sub Sub {
        0x3700_0000 Both Ipu2 (dst: Out M [19:16], x: In Unsigned [15:0], y: In M [23:20])
        0x3900_0000 Both Ipu2 (dst: Out M [19:16], x: In Signed [15:0], y: In M [23:20])
        0x4400_0602 Both Ipu2 (dst: Out M [7:4], x: In M [15:12], y: In M [23:20])
    }
    /// The low 32 bits of `x * y`.
    mul Mul {
        0x3600_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Signed [15:0])
        0x4400_0300 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// The greater of two signed integers.
    max Max {
        0x2e00_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [15:0])
        0x3000_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Signed [15:0])
        0x4400_0202 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// The lesser of two signed integers.
    min Min {
        0x3100_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [15:0])
        0x3300_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Signed [15:0])
        0x4400_0203 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// 1 if `x == y`, else 0.
    cmpeq Cmpeq {
        0x2600_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [15:0])
        0x2800_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Signed [15:0])
        0x4400_0102 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// 1 if `x != y`, else 0.
    cmpne Cmpne {
        0x4400_0103 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// 1 if `x < y` as signed integers, else 0.
    cmpslt Cmpslt {
        0x2900_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Signed [15:0])
        0x4400_0200 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// 1 if `x < y` as unsigned integers, else 0.
    cmpult Cmpult {
        0x2a00_0000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [15:0])
        0x4400_0201 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// Copies `x` when `condition` is not zero, whatever the name suggests.
    movz Movz {
        0x4700_0a00 Both Ipu2 (dst: InOut M [15:12], condition: In M [23:20], x: In M [19:16])
    }
    /// Shifts `x` left by `y` mod 32.
    shl Shl {
        0x4200_a000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [11:0])
        0x4400_0401 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// Shifts `x` right by `y` mod 32, bringing in zeros.
    shr Shr {
        0x4200_d000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [11:0])
        0x4400_0402 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// Shifts `x` right by `y` mod 32, repeating the sign bit.
    shrs Shrs {
        0x4200_e000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [11:0])
        0x4400_0403 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
}
Bit {
    /// `x & y`.
    and And {
        0x4200_8000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [11:0])
        0x4400_0003 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5200_8000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], y: In Unsigned [11:0])
        0x5200_c000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], y: In High [11:0])
        0x5800_0600 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `x & y` on register pairs.
    and64 And64 {
        0x5800_0602 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// `x & !y`.
    andc Andc {
        0x4200_b000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [11:0])
        0x4400_0100 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5200_b000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], y: In Unsigned [11:0])
        0x5200_f000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], y: In High [11:0])
        0x5800_0601 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `x & !y` on register pairs.
    andc64 Andc64 {
        0x5800_0603 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// Sets each bit that is set in `x` or `y`.
    or Or {
        0x4200_9000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In Unsigned [11:0])
        0x4200_c000 Both Ipu2 (dst: Out M [19:16], x: In M [23:20], y: In High [11:0])
        0x4400_0301 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5200_9000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], y: In Unsigned [11:0])
        0x5200_d000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], y: In High [11:0])
        0x5800_0e00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Sets each bit that is set in `x` or `y`, on register pairs.
    or64 Or64 {
        0x5800_0e01 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// `x ^ y`.
    xor Xor {
        0x4400_0701 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// `!(x ^ y)`.
    xnor Xnor {
        0x4400_0700 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
    }
    /// Inverts every bit.
    not Not {
        0x5200_7800 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Inverts every bit of a register pair.
    not64 Not64 {
        0x5200_7900 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20])
    }
    /// Sets a register to a 20-bit constant, which is enough for any address.
    setzi Setzi {
        0x1900_0000 Both Ipu2 (dst: Out M [23:20], x: In Unsigned [19:0])
        0x1a00_0000 Worker Ipu2 (dst: Out A [23:20], x: In Unsigned [19:0])
    }
    /// Copies an aux register to a main register.
    atom Atom {
        0x5d00_0000 Worker Ipu2 (dst: Out M [19:16], x: In A [7:4])
    }
    /// Counts leading zeros; 32 for 0.
    clz Clz {
        0x4200_2000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
    }
    /// Counts how many bits directly under the sign bit equal it.
    cms Cms {
        0x4200_1000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
    }
    /// Counts the bits that are set.
    popc Popc {
        0x4200_3000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
    }
    /// Mirrors the bits inside each byte.
    bitrev8 Bitrev8 {
        0x4200_0000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
    }
}
Shuffle {
    /// Takes bytes 1, 2, 3, 4, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    roll8r Roll8r [picks_bytes(1, 2, 3, 4)] {
        0x4400_0400 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0606 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Takes bytes 2, 3, 4, 5, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    roll16 Roll16 [picks_bytes(2, 3, 4, 5)] {
        0x4400_0302 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0604 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Takes bytes 3, 4, 5, 6, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    roll8l Roll8l [picks_bytes(3, 4, 5, 6)] {
        0x4400_0303 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0605 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Takes bytes 0, 1, 4, 5, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    sort4x16lo Sort4x16lo [picks_bytes(0, 1, 4, 5)] {
        0x4400_0503 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_060c Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x580c_060c Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// Takes bytes 2, 3, 6, 7, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    sort4x16hi Sort4x16hi [picks_bytes(2, 3, 6, 7)] {
        0x4400_0502 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0608 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0608 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
    }
    /// Takes bytes 0, 2, 4, 6, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    sort8x8lo Sort8x8lo [picks_bytes(0, 2, 4, 6)] {
        0x4400_0601 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0803 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Takes bytes 1, 3, 5, 7, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    sort8x8hi Sort8x8hi [picks_bytes(1, 3, 5, 7)] {
        0x4400_0600 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0802 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Takes bytes 0, 4, 1, 5, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    shuf8x8lo Shuf8x8lo [picks_bytes(0, 4, 1, 5)] {
        0x4400_0501 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0801 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Takes bytes 2, 6, 3, 7, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
    shuf8x8hi Shuf8x8hi [picks_bytes(2, 6, 3, 7)] {
        0x4400_0500 Both Ipu2 (dst: Out M [7:4], x: In M [23:20], y: In M [15:12])
        0x5800_0800 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// Exchanges the two middle bytes.
    sort8 Sort8 [picks_bytes(0, 2, 1, 3)] {
        0x4200_4000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
        0x5200_7b00 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Exchanges the two bytes of each half.
    swap8 Swap8 [picks_bytes(1, 0, 3, 2)] {
        0x4200_5000 Both Ipu2 (dst: Out M [7:4], x: In M [23:20])
        0x5200_7c00 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20])
    }
    /// The odd register of `x`, then the even register of `y`.
    roll32 Roll32 [picks_registers(1, 0)] {
        0x5800_0607 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The even registers of `x` and `y`.
    sort4x32lo Sort4x32lo [picks_registers(0, 0)] {
        0x5800_060f Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The odd registers of `x` and `y`.
    sort4x32hi Sort4x32hi [picks_registers(1, 1)] {
        0x5800_060b Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
}
Control {
    /// Jumps to the address in a register.
    br Br [transfer(Jump)] {
        0x4300_0000 Both Ipu2 (target: In M [23:20])
    }
    /// Jumps to a fixed address.
    bri Bri [transfer(Jump)] {
        0x4080_0000 Both Ipu2 (target: In Target [18:0])
    }
    /// Jumps if `x` is zero.
    brz Brz [transfer(Branch)] {
        0x1300_0000 Both Ipu2 (x: In M [23:20], target: In Target [18:0])
    }
    /// Jumps if `x` is not zero.
    brnz Brnz [transfer(Branch)] {
        0x1100_0000 Both Ipu2 (x: In M [23:20], target: In Target [18:0])
    }
    /// Jumps if `x` is negative.
    brneg Brneg [transfer(Branch)] {
        0x1000_0000 Both Ipu2 (x: In M [23:20], target: In Target [18:0])
    }
    /// Jumps if `x` is zero or positive.
    brpos Brpos [transfer(Branch)] {
        0x1200_0000 Both Ipu2 (x: In M [23:20], target: In Target [18:0])
    }
    /// Jumps if `count` is not zero, and decrements it either way. A loop closed by it runs
    /// `count + 1` times.
    brnzdec Brnzdec [transfer(Branch)] {
        0x1308_0000 Both Ipu2 (count: InOut M [23:20], target: In Target [18:0])
    }
    /// Saves the address of the next issue group in `link` and jumps.
    call Call [transfer(Call)] {
        0x1800_0000 Both Ipu2 (link: Out M [23:20], target: In Target [19:0])
    }
    /// Runs the next `size + 1` bundles `count` times at no cost per pass. The count is cut to 16
    /// bits, and the body must start on an 8-byte boundary.
    rpt Rpt [transfer(Repeat), updates(OTHER_CSRS)] {
        0x4000_0000 Worker Ipu2 (count: In Unsigned [19:8], size: In Unsigned [7:0])
        0x4300_a000 Worker Ipu2 (count: In M [23:20], size: In Unsigned [7:0])
    }
    /// Ends the worker. Its status is whether `x` is zero.
    exitz Exitz [transfer(Exit), never_bundled, updates(CONTEXTS)] {
        0x4300_4000 Worker Ipu2 (x: In M [23:20])
    }
    /// Ends the worker. Its status is whether `x` is not zero.
    exitnz Exitnz [transfer(Exit), never_bundled, updates(CONTEXTS)] {
        0x4300_2000 Worker Ipu2 (x: In M [23:20])
    }
    /// Ends the worker. Its status is whether `x` is negative.
    exitneg Exitneg [transfer(Exit), never_bundled, updates(CONTEXTS)] {
        0x4300_1000 Worker Ipu2 (x: In M [23:20])
    }
    /// Ends the worker. Its status is whether `x` is zero or positive.
    exitpos Exitpos [transfer(Exit), never_bundled, updates(CONTEXTS)] {
        0x4300_3000 Worker Ipu2 (x: In M [23:20])
    }
}
System {
    /// Starts one idle worker at `entry`. Its `$mvertex_base` is `vertex + 4 * offset` plus the
    /// base address of memory.
    run Run [system, never_bundled, reads(OTHER_CSRS), updates(CONTEXTS)] {
        0x1400_0000 Supervisor Ipu2 (entry: In M [23:20], vertex: In M [15:12], offset: In Unsigned [19:16 11:0])
    }
    /// Starts all six workers at `entry`. Worker n gets `vertex + 4 * stride * n` in
    /// `$mvertex_base`. All must be idle.
    runall Runall [system, never_bundled, reads(OTHER_CSRS), updates(CONTEXTS)] {
        0x1500_0000 Supervisor Ipu2 (entry: In M [23:20], vertex: In M [15:12], stride: In Unsigned [19:16 11:0])
    }
    /// With zone 2, waits until every worker has exited. With zone 3, waits for all tiles, and with
    /// zone 1 for the barriers that `sans` has stood aside from.
    sync Sync [system, never_bundled, updates(CONTEXTS), occasional_caveats(BARRIER)] {
        0x4180_0000 Supervisor Ipu2 (zone: In Unsigned [3:0])
    }
    /// Idles for `count + 1` cycles.
    delay Delay [system, never_bundled, caveats(DELAY)] {
        0x40a0_0000 Supervisor Ipu2 (count: In Unsigned [18:0])
    }
    /// Stops with a breakpoint exception: PBRK0 for an even `code`, PBRK1 for an odd one.
    trap Trap [system] {
        0x4180_1000 Both Ipu2 (code: In Unsigned [3:0])
    }
    /// Reads a control register.
    get Get [system, reads(LOWER_CSRS | CONTEXTS), occasional_caveats(SUPERVISOR_CSR)] {
        0x4100_0000 Both Ipu2 (dst: Out M [19:16], csr: In Csr [7:0])
    }
    /// Writes a control register. Read-only fields ignore the write.
    put Put [
        system, writes(WEIGHTS), updates(LOWER_CSRS | CONTEXTS), occasional_caveats(SUPERVISOR_CSR),
    ] {
        0x4300_8000 Both Ipu2 (csr: In Csr [7:0], x: In M [23:20])
    }
    /// Reads one of a worker's floating-point control registers, numbered from 0x100.
    uget Uget [system, upper_csr, reads(UPPER_CSRS)] {
        0x5100_0800 Worker Ipu2 (dst: Out A [19:16], csr: In Csr [7:0])
    }
    /// Writes one of a worker's floating-point control registers, numbered from 0x100.
    uput Uput [system, upper_csr, writes(ACCUMULATORS), updates(UPPER_CSRS)] {
        0x5100_8000 Worker Ipu2 (csr: In Csr [7:0], x: In A [23:20])
    }
}
Load {
    /// Loads a word from `base + delta + 4 * offset`.
    ld32 Ld32 [loads(1), moves(4), plain_access] {
        0x0100_0000 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x0800_0000 Worker Ipu2 (dst: Out A [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0000 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
        0x4d00_0800 Worker Ipu2 (dst: Out A [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads a word from `base + delta`, then adds `4 * stride` to `delta`.
    ld32step Ld32step [loads(1), moves(4)] {
        0x1c00_0100 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x1e00_0100 Worker Ipu2 (dst: Out A [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0100 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
        0x4700_0101 Worker Ipu2 (dst: Out A [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads 64 bits from `base + delta + 8 * offset`.
    ld64 Ld64 [loads(1), moves(8), plain_access] {
        0x0900_0000 Worker Ipu2 (dst: Out APair [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0801 Worker Ipu2 (dst: Out APair [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads 64 bits from `base + delta`, then adds `8 * stride` to `delta`.
    ld64step Ld64step [loads(1), moves(8)] {
        0x1e00_0200 Worker Ipu2 (dst: Out APair [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0201 Worker Ipu2 (dst: Out APair [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads 128 bits of interleaved memory from `base + delta + 16 * offset`.
    ld128 Ld128 [loads(1), moves(16), plain_access] {
        0x0b00_0000 Worker Ipu2 (dst: Out AQuad [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0805 Worker Ipu2 (dst: Out AQuad [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads 128 bits of interleaved memory from `base + delta`, then adds `16 * stride` to
    /// `delta`.
    ld128step Ld128step [loads(1), moves(16)] {
        0x1e00_0a00 Worker Ipu2 (dst: Out AQuad [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0203 Worker Ipu2 (dst: Out AQuad [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads a byte, zero-extended, from `base + delta + offset`.
    ldz8 Ldz8 [loads(1), moves(1), plain_access] {
        0x0700_0000 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0105 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads a byte, zero-extended, from `base + delta`, then adds `stride` to `delta`.
    ldz8step Ldz8step [loads(1), moves(1)] {
        0x1c00_0700 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0700 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads a byte, sign-extended, from `base + delta + offset`.
    lds8 Lds8 [loads(1), moves(1), plain_access] {
        0x0500_0000 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0101 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads a byte, sign-extended, from `base + delta`, then adds `stride` to `delta`.
    lds8step Lds8step [loads(1), moves(1)] {
        0x1c00_0500 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0500 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads 16 bits, zero-extended, from `base + delta + 2 * offset`.
    ldz16 Ldz16 [loads(1), moves(2), plain_access] {
        0x0600_0000 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0104 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads 16 bits, zero-extended, from `base + delta`, then adds `2 * stride` to `delta`.
    ldz16step Ldz16step [loads(1), moves(2)] {
        0x1c00_0600 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0600 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads 16 bits, sign-extended, from `base + delta + 2 * offset`.
    lds16 Lds16 [loads(1), moves(2), plain_access] {
        0x0400_0000 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0100 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads 16 bits, sign-extended, from `base + delta`, then adds `2 * stride` to `delta`.
    lds16step Lds16step [loads(1), moves(2)] {
        0x1c00_0400 Both Ipu2 (dst: Out M [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0400 Both Ipu2 (dst: Out M [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads a byte into all four lanes from `base + delta + offset`.
    ldb8 Ldb8 [loads(1), moves(1), plain_access] {
        0x0200_0000 Worker Ipu21 (dst: Out A [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_000c Worker Ipu21 (dst: Out A [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads a byte into all four lanes from `base + delta`, then adds `stride` to `delta`.
    ldb8step Ldb8step [loads(1), moves(1)] {
        0x1e00_0700 Worker Ipu21 (dst: Out A [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0701 Worker Ipu21 (dst: Out A [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads 16 bits into both lanes from `base + delta + 2 * offset`.
    ldb16 Ldb16 [loads(1), moves(2), plain_access] {
        0x0e00_0000 Worker Ipu2 (dst: Out A [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x4d00_0904 Worker Ipu2 (dst: Out A [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
    }
    /// Loads 16 bits into both lanes from `base + delta`, then adds `2 * stride` to `delta`.
    ldb16step Ldb16step [loads(1), moves(2)] {
        0x1e00_0600 Worker Ipu2 (dst: Out A [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x4700_0601 Worker Ipu2 (dst: Out A [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
    }
    /// Loads 16 bits into both lanes from `base` plus the low half of `delta`. Then `delta` takes
    /// the 16 bits at `next`, which advances by 2.
    ldd16b16 Ldd16b16 [loads(2), moves(4)] {
        0x4500_0c00 Worker Ipu2 (dst: Out A [7:4], next: Incremented M [15:12], base: In M [23:20], delta: Replaced M [19:16])
    }
    /// Loads a word from `base` plus the low half of `delta`. Then `delta` takes the 16 bits at
    /// `next`, which advances by 2.
    ldd16a32 Ldd16a32 [loads(2), moves(6)] {
        0x4500_0a00 Worker Ipu2 (dst: Out A [7:4], next: Incremented M [15:12], base: In M [23:20], delta: Replaced M [19:16])
    }
    /// Loads 64 bits from `base` plus the low half of `delta`. Then `delta` takes the 16 bits at
    /// `next`, which advances by 2.
    ldd16a64 Ldd16a64 [loads(2), moves(10)] {
        0x4500_0b00 Worker Ipu2 (dst: Out APair [7:4], next: Incremented M [15:12], base: In M [23:20], delta: Replaced M [19:16])
    }
    /// Loads a word from `base` plus the high half of `delta`. Then `delta` takes the word at
    /// `next`, which advances by 4.
    ldd16v2a32 Ldd16v2a32 [loads(2), moves(8)] {
        0x4500_0800 Worker Ipu2 (dst: Out A [7:4], next: Incremented M [15:12], base: In M [23:20], delta: Replaced M [19:16])
    }
    /// Loads the second register of `dst` from `base` plus the low half of `delta`, and the last
    /// two from `next`, which advances by 8. The first is kept.
    ld64a32 Ld64a32 [loads(2), moves(12), keeps_first_register] {
        0x4700_0703 Worker Ipu2 (dst: Out AQuad [7:4], next: Incremented M [15:12], base: In M [23:20], delta: In M [19:16])
    }
    /// Loads 16 bits into both lanes of each register, from `base` plus the high and the low half
    /// of `delta`. The high half advances by one element, the low half by one more than the low
    /// four bits of `steps`, which are shifted out.
    ldb16b16 Ldb16b16 [loads(2), moves(4)] {
        0x4500_0900 Worker Ipu2 (dst: Out APair [7:4], base: In M [23:20], delta: Incremented M [19:16], steps: Shifted M [15:12])
    }
    /// Loads weight register `index` from `$CCCSLOAD`, which advances by 8.
    ld64putcs Ld64putcs [loads(1), moves(8), writes(WEIGHTS), updates(WEIGHT_POINTER)] {
        0x4100_c000 Supervisor Ipu2 (index: In Unsigned [7:0])
    }
    /// Loads weight registers `index` and `index + 1` from interleaved memory at `$CCCSLOAD`, which
    /// advances by 16.
    ld128putcs Ld128putcs [loads(1), moves(16), writes(WEIGHTS), updates(WEIGHT_POINTER)] {
        0x4100_d000 Supervisor Ipu2 (index: In Unsigned [7:0])
    }
}
Store {
    /// Stores a word at `base + delta + 4 * offset`.
    st32 St32 [stores, moves(4), plain_access] {
        0x4f00_0000 Both Ipu2 (x: In M [19:16], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:0])
        0x5400_0000 Worker Ipu2 (x: In A [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
        0x5e00_0000 Worker Ipu2 (x: In A [7:4], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:8 19:16 3:0])
    }
    /// Stores a word at `base + delta`, then adds `4 * stride` to `delta`.
    st32step St32step [stores, moves(4)] {
        0x4e00_0000 Both Ipu2 (x: In M [19:16], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [7:0])
        0x5500_0000 Worker Ipu2 (x: In A [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
        0x5c00_0000 Worker Ipu2 (x: In A [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [3:0 19:16])
    }
    /// Stores 64 bits at `base + delta + 8 * offset`.
    st64 St64 [stores, moves(8), plain_access] {
        0x5400_0100 Worker Ipu2 (x: In APair [7:4], base: In M [23:20], delta: In M [15:12], offset: In M [19:16])
        0x5f00_0000 Worker Ipu2 (x: In APair [7:4], base: In M [23:20], delta: In M [15:12], offset: In Unsigned [11:8 19:16 3:0])
    }
    /// Stores 64 bits at `base + delta`, then adds `8 * stride` to `delta`.
    st64step St64step [stores, moves(8)] {
        0x5500_0100 Worker Ipu2 (x: In APair [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In M [19:16])
        0x5c00_0100 Worker Ipu2 (x: In APair [7:4], base: In M [23:20], delta: Stepped M [15:12], stride: In Signed [3:0 19:16])
    }
    /// Stores a main register at `base + 4 * offset`.
    stm32 Stm32 [stores, moves(4)] {
        0x4c00_0000 Both Ipu2 (x: In M [19:16], base: In M [23:20], offset: In M [15:12])
    }
    /// Stores a main register at `base`, then adds `4 * stride` to `base`.
    stm32step Stm32step [stores, moves(4)] {
        0x4700_0900 Both Ipu2 (x: In M [19:16], base: Stepped M [15:12], stride: In M [23:20])
    }
}
Pace {
    /// Packs three 21-bit addresses into a register pair, for the `pace` instructions.
    tapack Tapack {
        0x4d00_0001 Worker Ipu2 (dst: Out MPair [7:4], first: In M [23:20], second: In M [15:12], third: In M [19:16])
    }
    /// Loads 64 bits from each of the first two packed addresses.
    ld2x64pace Ld2x64pace [loads(2), moves(16)] {
        0x4600_0000 Worker Ipu2 (first: Out APair [19:16], second: Out APair [7:4], addresses: Stepped MPair [15:12], strides: In M [23:20], select: In Unsigned [3:0])
    }
    /// Loads 64 bits from the first packed address and a word from the second.
    ld64a32pace Ld64a32pace [loads(2), moves(12)] {
        0x4600_0300 Worker Ipu2 (first: Out APair [19:16], second: Out A [7:4], addresses: Stepped MPair [15:12], strides: In M [23:20], select: In Unsigned [3:0])
    }
    /// Loads 64 bits from the first packed address, and 16 bits into both lanes from the second.
    ld64b16pace Ld64b16pace [loads(2), moves(10)] {
        0x4600_0200 Worker Ipu2 (first: Out APair [19:16], second: Out A [7:4], addresses: Stepped MPair [15:12], strides: In M [23:20], select: In Unsigned [3:0])
    }
    /// Loads 64 bits from the first packed address and stores `x` at the third.
    ldst64pace Ldst64pace [loads(1), stores, moves(16)] {
        0x5600_0100 Worker Ipu2 (dst: Out APair [19:16], x: In APair [7:4], addresses: Stepped MPair [15:12], strides: In M [23:20], select: In Unsigned [3:0])
    }
    /// Loads 64 bits from each of the first two packed addresses and stores `x` at the third. The
    /// second must be in interleaved memory.
    ld2xst64pace Ld2xst64pace [loads(2), stores, moves(24)] {
        0x5600_0800 Worker Ipu2 (dst: Out AQuad [19:17], x: In APair [7:4], addresses: Stepped MPair [15:12], strides: In M [23:20], select: In Unsigned [9:8 3:0])
    }
    /// Stores `x` at the third packed address.
    st64pace St64pace [stores, moves(8)] {
        0x5c00_0200 Worker Ipu2 (x: In APair [7:4], addresses: Stepped MPair [15:12], strides: In M [23:20], select: In Unsigned [3:0 19:16])
    }
}
Arithmetic {
    /// `x + y` on two halves.
    f16v2add F16v2add [takes(2 x F16), gives(2 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5800_0001 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0001 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0001 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// `x + y` on four halves.
    f16v4add F16v4add [takes(4 x F16), gives(4 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5800_0002 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0002 Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_0002 Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// `x + y` on one single.
    f32add F32add [takes(1 x F32), gives(1 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0000 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `x + y` on two singles.
    f32v2add F32v2add [takes(2 x F32), gives(2 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0003 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0003 Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// `x - y` on two halves.
    f16v2sub F16v2sub [takes(2 x F16), gives(2 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5800_0305 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0305 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0305 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// `x - y` on four halves.
    f16v4sub F16v4sub [takes(4 x F16), gives(4 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5800_0306 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0306 Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_0306 Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// `x - y` on one single.
    f32sub F32sub [takes(1 x F32), gives(1 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0304 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `x - y` on two singles.
    f32v2sub F32v2sub [takes(2 x F32), gives(2 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0307 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0307 Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// `x * y` on two halves.
    f16v2mul F16v2mul [takes(2 x F16), gives(2 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5800_0301 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0301 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0301 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// `x * y` on four halves.
    f16v4mul F16v4mul [takes(4 x F16), gives(4 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5800_0302 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0302 Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_0302 Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// `x * y` on one single.
    f32mul F32mul [takes(1 x F32), gives(1 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0300 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `x * y` on two singles.
    f32v2mul F32v2mul [takes(2 x F32), gives(2 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0303 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0303 Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// `abs(x) + abs(y)` on two halves.
    f16v2absadd F16v2absadd [
        takes(2 x F16), gives(2 x F16), raises(INVALID | OVERFLOW), stochastic,
    ] {
        0x5800_030d Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `abs(x) + abs(y)` on four halves.
    f16v4absadd F16v4absadd [
        takes(4 x F16), gives(4 x F16), raises(INVALID | OVERFLOW), stochastic,
    ] {
        0x5800_030e Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// `abs(x) + abs(y)` on one single.
    f32absadd F32absadd [takes(1 x F32), gives(1 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_0008 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `abs(x) + abs(y)` on two singles.
    f32v2absadd F32v2absadd [takes(2 x F32), gives(2 x F32), raises(INVALID | OVERFLOW)] {
        0x5800_030f Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The greater of `x` and `y`, on two halves. A quiet NaN loses to a number.
    f16v2max F16v2max [takes(2 x F16), gives(2 x F16), raises(INVALID)] {
        0x5800_0205 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// The greater of `x` and `y`, on four halves. A quiet NaN loses to a number.
    f16v4max F16v4max [takes(4 x F16), gives(4 x F16), raises(INVALID)] {
        0x5800_0206 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The greater of `x` and `y`, on one single. A quiet NaN loses to a number.
    f32max F32max [takes(1 x F32), gives(1 x F32), raises(INVALID)] {
        0x5800_0204 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// The greater of `x` and `y`, on two singles. A quiet NaN loses to a number.
    f32v2max F32v2max [takes(2 x F32), gives(2 x F32), raises(INVALID)] {
        0x5800_0207 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The lesser of `x` and `y`, on two halves. A quiet NaN loses to a number.
    f16v2min F16v2min [takes(2 x F16), gives(2 x F16), raises(INVALID)] {
        0x5800_020d Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// The lesser of `x` and `y`, on four halves. A quiet NaN loses to a number.
    f16v4min F16v4min [takes(4 x F16), gives(4 x F16), raises(INVALID)] {
        0x5800_020e Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The lesser of `x` and `y`, on one single. A quiet NaN loses to a number.
    f32min F32min [takes(1 x F32), gives(1 x F32), raises(INVALID)] {
        0x5800_020c Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// The lesser of `x` and `y`, on two singles. A quiet NaN loses to a number.
    f32v2min F32v2min [takes(2 x F32), gives(2 x F32), raises(INVALID)] {
        0x5800_020f Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// The greater magnitude of `x` and `y`, on two halves.
    f16v2absmax F16v2absmax [takes(2 x F16), gives(2 x F16), raises(INVALID)] {
        0x5800_0209 Worker Ipu2 (dst: Out A [7:4], x: In A [15:12], y: In A [23:20])
    }
    /// The greater magnitude of `x` and `y`, on four halves.
    f16v4absmax F16v4absmax [takes(4 x F16), gives(4 x F16), raises(INVALID)] {
        0x5800_020a Worker Ipu2 (dst: Out APair [7:4], x: In APair [15:12], y: In APair [23:20])
    }
    /// The greater magnitude of `x` and `y`, on one single.
    f32absmax F32absmax [takes(1 x F32), gives(1 x F32), raises(INVALID)] {
        0x5800_0208 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// The greater magnitude of `x` and `y`, on two singles.
    f32v2absmax F32v2absmax [takes(2 x F32), gives(2 x F32), raises(INVALID)] {
        0x5800_020b Worker Ipu2 (dst: Out APair [7:4], x: In APair [15:12], y: In APair [23:20])
    }
    /// Confines two halves to `limits`, which holds the lower bound and then the upper.
    f16v2clamp F16v2clamp [takes(2 x F16), second(2 x F16), gives(2 x F16), raises(INVALID)] {
        0x5800_040d Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], limits: In A [15:12])
    }
    /// Confines four halves to `limits`, which holds the lower bound and then the upper.
    f16v4clamp F16v4clamp [takes(4 x F16), second(2 x F16), gives(4 x F16), raises(INVALID)] {
        0x5800_040e Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], limits: In A [15:12])
    }
    /// Confines one single to `limits`, which holds the lower bound and then the upper.
    f32clamp F32clamp [takes(1 x F32), second(2 x F32), gives(1 x F32), raises(INVALID)] {
        0x5800_040c Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], limits: In APair [15:12])
    }
    /// Confines two singles to `limits`, which holds the lower bound and then the upper.
    f32v2clamp F32v2clamp [takes(2 x F32), second(2 x F32), gives(2 x F32), raises(INVALID)] {
        0x5800_040f Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], limits: In APair [15:12])
    }
    /// The greater of the two halves of `x`, in the low half; the high half is zero.
    f16v2maxc F16v2maxc [takes(2 x F16), gives(1 x F16), raises(INVALID)] {
        0x5200_6a00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// The greater half of each register of `x`.
    f16v4maxc F16v4maxc [takes(4 x F16), gives(2 x F16), raises(INVALID)] {
        0x5200_6e00 Worker Ipu2 (dst: Out A [7:4], x: In APair [23:20])
    }
    /// Adds the two halves of `x`, giving a single.
    f16v2sum F16v2sum [takes(2 x F16), gives(1 x F32), raises(INVALID)] {
        0x5200_4200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Adds the two halves of each register of `x`, giving two singles.
    f16v4sum F16v4sum [takes(4 x F16), gives(2 x F32), raises(INVALID)] {
        0x5200_4600 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20])
    }
}
Compare {
    /// All ones where `x == y`, else zeros, on two halves. Any NaN is an invalid operation.
    f16v2cmpeq F16v2cmpeq [takes(2 x F16), gives(2 x Mask16), raises(INVALID)] {
        0x5800_000d Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_000d Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_000d Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// All ones where `x == y`, else zeros, on four halves. Any NaN is an invalid operation.
    f16v4cmpeq F16v4cmpeq [takes(4 x F16), gives(4 x Mask16), raises(INVALID)] {
        0x5800_000e Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_000e Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_000e Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// All ones where `x == y`, else zeros, on one single. Any NaN is an invalid operation.
    f32cmpeq F32cmpeq [takes(1 x F32), gives(1 x Mask32), raises(INVALID)] {
        0x5800_000c Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// All ones where `x == y`, else zeros, on two singles. Any NaN is an invalid operation.
    f32v2cmpeq F32v2cmpeq [takes(2 x F32), gives(2 x Mask32), raises(INVALID)] {
        0x5800_000f Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_000f Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// All ones where `x != y`, else zeros, on two halves. Any NaN is an invalid operation.
    f16v2cmpne F16v2cmpne [takes(2 x F16), gives(2 x Mask16), raises(INVALID)] {
        0x5800_0201 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0201 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0201 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// All ones where `x != y`, else zeros, on four halves. Any NaN is an invalid operation.
    f16v4cmpne F16v4cmpne [takes(4 x F16), gives(4 x Mask16), raises(INVALID)] {
        0x5800_0202 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0202 Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_0202 Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// All ones where `x != y`, else zeros, on one single. Any NaN is an invalid operation.
    f32cmpne F32cmpne [takes(1 x F32), gives(1 x Mask32), raises(INVALID)] {
        0x5800_0200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// All ones where `x != y`, else zeros, on two singles. Any NaN is an invalid operation.
    f32v2cmpne F32v2cmpne [takes(2 x F32), gives(2 x Mask32), raises(INVALID)] {
        0x5800_0203 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0203 Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// All ones where `x < y`, else zeros, on two halves. Any NaN is an invalid operation.
    f16v2cmplt F16v2cmplt [takes(2 x F16), gives(2 x Mask16), raises(INVALID)] {
        0x5800_010d Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_010d Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_010d Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// All ones where `x < y`, else zeros, on four halves. Any NaN is an invalid operation.
    f16v4cmplt F16v4cmplt [takes(4 x F16), gives(4 x Mask16), raises(INVALID)] {
        0x5800_010e Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_010e Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_010e Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// All ones where `x < y`, else zeros, on one single. Any NaN is an invalid operation.
    f32cmplt F32cmplt [takes(1 x F32), gives(1 x Mask32), raises(INVALID)] {
        0x5800_010c Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// All ones where `x < y`, else zeros, on two singles. Any NaN is an invalid operation.
    f32v2cmplt F32v2cmplt [takes(2 x F32), gives(2 x Mask32), raises(INVALID)] {
        0x5800_010f Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_010f Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// All ones where `x <= y`, else zeros, on two halves. Any NaN is an invalid operation.
    f16v2cmple F16v2cmple [takes(2 x F16), gives(2 x Mask16), raises(INVALID)] {
        0x5800_0109 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0109 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0109 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// All ones where `x <= y`, else zeros, on four halves. Any NaN is an invalid operation.
    f16v4cmple F16v4cmple [takes(4 x F16), gives(4 x Mask16), raises(INVALID)] {
        0x5800_010a Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_010a Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_010a Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// All ones where `x <= y`, else zeros, on one single. Any NaN is an invalid operation.
    f32cmple F32cmple [takes(1 x F32), gives(1 x Mask32), raises(INVALID)] {
        0x5800_0108 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// All ones where `x <= y`, else zeros, on two singles. Any NaN is an invalid operation.
    f32v2cmple F32v2cmple [takes(2 x F32), gives(2 x Mask32), raises(INVALID)] {
        0x5800_010b Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_010b Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// All ones where `x > y`, else zeros, on two halves. Any NaN is an invalid operation.
    f16v2cmpgt F16v2cmpgt [takes(2 x F16), gives(2 x Mask16), raises(INVALID)] {
        0x5800_0105 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0105 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0105 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// All ones where `x > y`, else zeros, on four halves. Any NaN is an invalid operation.
    f16v4cmpgt F16v4cmpgt [takes(4 x F16), gives(4 x Mask16), raises(INVALID)] {
        0x5800_0106 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0106 Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_0106 Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// All ones where `x > y`, else zeros, on one single. Any NaN is an invalid operation.
    f32cmpgt F32cmpgt [takes(1 x F32), gives(1 x Mask32), raises(INVALID)] {
        0x5800_0104 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// All ones where `x > y`, else zeros, on two singles. Any NaN is an invalid operation.
    f32v2cmpgt F32v2cmpgt [takes(2 x F32), gives(2 x Mask32), raises(INVALID)] {
        0x5800_0107 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0107 Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// All ones where `x >= y`, else zeros, on two halves. Any NaN is an invalid operation.
    f16v2cmpge F16v2cmpge [takes(2 x F16), gives(2 x Mask16), raises(INVALID)] {
        0x5800_0101 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
        0x5808_0101 Worker Ipu2 (dst: Out A [7:4], x: In ALow [23:20], y: In A [15:12])
        0x580c_0101 Worker Ipu2 (dst: Out A [7:4], x: In AHigh [23:20], y: In A [15:12])
    }
    /// All ones where `x >= y`, else zeros, on four halves. Any NaN is an invalid operation.
    f16v4cmpge F16v4cmpge [takes(4 x F16), gives(4 x Mask16), raises(INVALID)] {
        0x5800_0102 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0102 Worker Ipu2 (dst: Out APair [7:4], x: In ALow [23:20], y: In APair [15:12])
        0x580c_0102 Worker Ipu2 (dst: Out APair [7:4], x: In AHigh [23:20], y: In APair [15:12])
    }
    /// All ones where `x >= y`, else zeros, on one single. Any NaN is an invalid operation.
    f32cmpge F32cmpge [takes(1 x F32), gives(1 x Mask32), raises(INVALID)] {
        0x5800_0100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// All ones where `x >= y`, else zeros, on two singles. Any NaN is an invalid operation.
    f32v2cmpge F32v2cmpge [takes(2 x F32), gives(2 x Mask32), raises(INVALID)] {
        0x5800_0103 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
        0x5808_0103 Worker Ipu2 (dst: Out APair [7:4], x: In AWord [23:20], y: In APair [15:12])
    }
    /// A class code for each of two halves, in successive bytes.
    f16v2class F16v2class [takes(2 x F16), gives(2 x U8), occasional_caveats(CLASS_CODES)] {
        0x5200_2a00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// A class code for each of four halves, in successive bytes.
    f16v4class F16v4class [takes(4 x F16), gives(4 x U8), occasional_caveats(CLASS_CODES)] {
        0x5200_2e00 Worker Ipu2 (dst: Out A [7:4], x: In APair [23:20])
    }
    /// The class code of one single.
    f32class F32class [takes(1 x F32), gives(1 x U8), occasional_caveats(CLASS_CODES)] {
        0x5200_2900 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// A class code for each of two singles, in successive bytes.
    f32v2class F32v2class [takes(2 x F32), gives(2 x U8), occasional_caveats(CLASS_CODES)] {
        0x5200_2f00 Worker Ipu2 (dst: Out A [7:4], x: In APair [23:20])
    }
    /// A class code for each of four 8-bit floats, in successive bytes.
    f8v4class F8v4class [
        takes(4 x F8), gives(4 x U8), reads(F8_FORMAT), occasional_caveats(CLASS_CODES),
    ] {
        0x5200_2b00 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20])
    }
}
Convert {
    /// Widens the low half to a single.
    f16tof32 F16tof32 [takes(1 x F16), gives(1 x F32), raises(INVALID)] {
        0x5200_0400 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Widens two halves to singles.
    f16v2tof32 F16v2tof32 [takes(2 x F16), gives(2 x F32), raises(INVALID)] {
        0x5200_1400 Worker Ipu2 (dst: Out APair [7:4], x: In A [23:20])
    }
    /// Rounds a single to a half, which fills both lanes.
    f32tof16 F32tof16 [takes(1 x F32), gives(1 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5200_3500 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Rounds two singles to halves.
    f32v2tof16 F32v2tof16 [takes(2 x F32), gives(2 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5200_6700 Worker Ipu2 (dst: Out A [7:4], x: In APair [23:20])
    }
    /// Rounds four singles to halves.
    f32v4tof16 F32v4tof16 [takes(4 x F32), gives(4 x F16), raises(INVALID | OVERFLOW), stochastic] {
        0x5200_6500 Worker Ipu2 (dst: Out APair [7:4], x: In AQuad [23:20])
    }
    /// Scales two halves by `$FP_SCL` and rounds them to the 8-bit format in `$FP_NFMT`. The two
    /// bytes fill both halves of `dst`.
    f16v2tof8 F16v2tof8 [
        takes(2 x F16), gives(2 x F8), reads(F8_FORMAT), raises(INVALID | OVERFLOW), stochastic,
    ] {
        0x5200_6d00 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Scales eight halves by `$FP_SCL` and rounds them to the 8-bit format in `$FP_NFMT`.
    f16v8tof8 F16v8tof8 [
        takes(8 x F16), gives(8 x F8), reads(F8_FORMAT), raises(INVALID | OVERFLOW), stochastic,
    ] {
        0x5200_6600 Worker Ipu21 (dst: Out APair [7:4], x: In AQuad [23:20])
    }
    /// Converts the two low bytes to halves, with the format in `$FP_NFMT` and the scale in
    /// `$FP_SCL`.
    f8v2tof16 F8v2tof16 [
        takes(2 x F8), gives(2 x F16), reads(F8_FORMAT), raises(INVALID | OVERFLOW),
    ] {
        0x5200_6c00 Worker Ipu21 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Converts four bytes to halves, with the format in `$FP_NFMT` and the scale in `$FP_SCL`.
    f8v4tof16 F8v4tof16 [
        takes(4 x F8), gives(4 x F16), reads(F8_FORMAT), raises(INVALID | OVERFLOW),
    ] {
        0x5200_6800 Worker Ipu21 (dst: Out APair [7:4], x: In A [23:20])
    }
    /// Rounds a signed integer to a single.
    f32fromi32 F32fromi32 [takes(1 x I32), gives(1 x F32)] {
        0x5200_7000 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Rounds an unsigned integer to a single.
    f32fromui32 F32fromui32 [takes(1 x U32), gives(1 x F32)] {
        0x5200_0000 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Rounds a single to the nearest signed integer. Out of range gives 0x80000000 and is invalid.
    f32toi32 F32toi32 [takes(1 x F32), gives(1 x I32), raises(INVALID)] {
        0x5200_4000 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Rounds a single to the nearest unsigned integer. Out of range gives 0 and is invalid.
    f32toui32 F32toui32 [takes(1 x F32), gives(1 x U32), raises(INVALID)] {
        0x5200_5000 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Rounds a single to a whole number. `mode` is 0 for nearest-even, 1 up, 2 down, 3 towards
    /// zero, 4 nearest with ties away.
    f32int F32int [takes(1 x F32), gives(1 x F32), raises(INVALID)] {
        0x5100_0000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], mode: In Unsigned [3:0])
    }
    /// Maps unsigned 16-bit integers evenly onto -0.5 to 0.5, giving two halves.
    f16v2sufromui F16v2sufromui [takes(2 x U16), gives(2 x F16)] {
        0x5200_4a00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Maps unsigned 16-bit integers evenly onto -0.5 to 0.5, giving four halves.
    f16v4sufromui F16v4sufromui [takes(4 x U16), gives(4 x F16)] {
        0x5200_4e00 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20])
    }
    /// Maps unsigned 32-bit integers evenly onto -0.5 to 0.5, giving one single.
    f32sufromui F32sufromui [takes(1 x U32), gives(1 x F32)] {
        0x5200_4900 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Maps unsigned 32-bit integers evenly onto -0.5 to 0.5, giving two singles.
    f32v2sufromui F32v2sufromui [takes(2 x U32), gives(2 x F32)] {
        0x5200_4b00 Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20])
    }
}
Function {
    /// `x / y` on one single.
    f32div F32div [
        takes(1 x F32), gives(1 x F32), raises(INVALID | DIVIDE_BY_ZERO | OVERFLOW), latency(3),
    ] {
        0x5800_0500 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20], y: In A [15:12])
    }
    /// `1 / x` on one single.
    f32oox F32oox [takes(1 x F32), gives(1 x F32), raises(INVALID | DIVIDE_BY_ZERO), latency(3)] {
        0x5200_0b00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Square root of one single.
    f32sqrt F32sqrt [takes(1 x F32), gives(1 x F32), raises(INVALID), latency(5)] {
        0x5200_6100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// `1 / sqrt(x)` on one single.
    f32oorx F32oorx [
        takes(1 x F32), gives(1 x F32), raises(INVALID | DIVIDE_BY_ZERO), latency(4),
        caveats(INEXACT_FUNCTION),
    ] {
        0x5200_0a00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// e to the power `x`, on two halves. Negative infinity gives NaN, not zero.
    f16v2exp F16v2exp [takes(2 x F16), gives(2 x F16), raises(INVALID | OVERFLOW), latency(2)] {
        0x5200_3200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// e to the power `x`, on one single.
    f32exp F32exp [
        takes(1 x F32), gives(1 x F32), raises(INVALID | OVERFLOW), latency(3),
        caveats(INEXACT_FUNCTION),
    ] {
        0x5200_3100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// 2 to the power `x`, on two halves. Negative infinity gives NaN, not zero.
    f16v2exp2 F16v2exp2 [takes(2 x F16), gives(2 x F16), raises(INVALID | OVERFLOW), latency(2)] {
        0x5200_2200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// 2 to the power `x`, on one single.
    f32exp2 F32exp2 [
        takes(1 x F32), gives(1 x F32), raises(INVALID | OVERFLOW), latency(3),
        caveats(INEXACT_FUNCTION),
    ] {
        0x5200_2100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Natural logarithm, on two halves. Zero gives -65504, or NaN under NANOO.
    f16v2ln F16v2ln [takes(2 x F16), gives(2 x F16), raises(INVALID | DIVIDE_BY_ZERO), latency(2)] {
        0x5200_1200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Natural logarithm, on one single.
    f32ln F32ln [
        takes(1 x F32), gives(1 x F32), raises(INVALID | DIVIDE_BY_ZERO), latency(6),
        caveats(INEXACT_FUNCTION),
    ] {
        0x5200_1100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Base-2 logarithm, on two halves. Zero gives -65504, or NaN under NANOO.
    f16v2log2 F16v2log2 [
        takes(2 x F16), gives(2 x F16), raises(INVALID | DIVIDE_BY_ZERO), latency(2),
    ] {
        0x5200_0200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Base-2 logarithm, on one single.
    f32log2 F32log2 [
        takes(1 x F32), gives(1 x F32), raises(INVALID | DIVIDE_BY_ZERO), latency(6),
        caveats(INEXACT_FUNCTION),
    ] {
        0x5200_0100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Hyperbolic tangent, on two halves.
    f16v2tanh F16v2tanh [takes(2 x F16), gives(2 x F16), raises(INVALID)] {
        0x5200_5200 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// Hyperbolic tangent, on one single.
    f32tanh F32tanh [
        takes(1 x F32), gives(1 x F32), raises(INVALID), latency(5), caveats(INEXACT_FUNCTION),
    ] {
        0x5200_5100 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// `1 / (1 + exp(-x))`, on two halves.
    f16v2sigm F16v2sigm [
        takes(2 x F16), gives(2 x F16), raises(INVALID), latency(2), caveats(INEXACT_FUNCTION),
    ] {
        0x5200_5a00 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
    /// `1 / (1 + exp(-x))`, on one single.
    f32sigm F32sigm [
        takes(1 x F32), gives(1 x F32), raises(INVALID), latency(5), caveats(INEXACT_FUNCTION),
    ] {
        0x5200_5900 Worker Ipu2 (dst: Out A [7:4], x: In A [23:20])
    }
}
Accumulate {
    /// Adds four halves to the even accumulators.
    f16v4acc F16v4acc [takes(4 x F16), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8000 Worker Ipu2 (x: In APair [23:20])
    }
    /// Adds the magnitudes of four halves to those of the even accumulators.
    f16v4absacc F16v4absacc [takes(4 x F16), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8400 Worker Ipu2 (x: In APair [23:20])
    }
    /// Adds eight halves to the even accumulators.
    f16v8acc F16v8acc [takes(8 x F16), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8100 Worker Ipu2 (x: In AQuad [23:20])
    }
    /// Adds the magnitudes of eight halves to those of the even accumulators.
    f16v8absacc F16v8absacc [takes(8 x F16), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8500 Worker Ipu2 (x: In AQuad [23:20])
    }
    /// Adds the squares of eight halves to the even accumulators.
    f16v8sqacc F16v8sqacc [takes(8 x F16), products(8), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8900 Worker Ipu2 (x: In AQuad [23:20])
    }
    /// Adds four singles to the even accumulators.
    f32v4acc F32v4acc [takes(4 x F32), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8200 Worker Ipu2 (x: In AQuad [23:20])
    }
    /// Adds the magnitudes of four singles to those of the even accumulators.
    f32v4absacc F32v4absacc [takes(4 x F32), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8600 Worker Ipu2 (x: In AQuad [23:20])
    }
    /// Adds the squares of four singles to the even accumulators.
    f32v4sqacc F32v4sqacc [takes(4 x F32), products(4), updates(ACCUMULATORS), raises(INVALID)] {
        0x5900_8a00 Worker Ipu2 (x: In AQuad [23:20])
    }
    /// Adds `x * y` to accumulator 0. The product is rounded first.
    f32mac F32mac [takes(1 x F32), products(1), updates(ACCUMULATORS), raises(INVALID)] {
        0x5a00_0180 Worker Ipu2 (x: In A [23:20], y: In A [15:12])
    }
    /// Adds the two products of `x` and `y` to accumulators 0 and 2. Each is rounded first.
    f32v2mac F32v2mac [takes(2 x F32), products(2), updates(ACCUMULATORS), raises(INVALID)] {
        0x5a00_0080 Worker Ipu2 (x: In APair [23:20], y: In APair [15:12])
    }
    /// Adds the outer product of two pairs of singles to accumulators 0, 2, 4 and 6.
    f32v2aop F32v2aop [takes(2 x F32), products(4), updates(ACCUMULATORS), raises(INVALID)] {
        0x5a00_0c00 Worker Ipu2 (x: In APair [23:20], y: In APair [15:12], unused: In Unsigned [7:0])
    }
    /// Adds the dot product of two pairs of halves to accumulator 0.
    f16v2cmac F16v2cmac [
        takes(2 x F16), products(2), updates(ACCUMULATORS), raises(INVALID), caveats(DOT_PRODUCT),
    ] {
        0x5a00_0300 Worker Ipu2 (x: In A [23:20], y: In A [15:12])
    }
    /// Adds each register's dot product of `x` and `y` to accumulators 0 and 2.
    f16v4cmac F16v4cmac [
        takes(4 x F16), products(4), updates(ACCUMULATORS), raises(INVALID), caveats(DOT_PRODUCT),
    ] {
        0x5a00_0200 Worker Ipu2 (x: In APair [23:20], y: In APair [15:12])
    }
    /// Reads out accumulators 0 and 2, then sets them to `$TAS * x + y`. A result appears one
    /// instruction later.
    f32v2axpy F32v2axpy [
        takes(2 x F32), products(2), gives(2 x F32), reads(TAS), updates(ACCUMULATORS),
        raises(INVALID | OVERFLOW),
    ] {
        0x5800_000b Worker Ipu2 (dst: Out APair [7:4], x: In APair [15:12], y: In APair [23:20])
    }
    /// Reads out accumulators 0, 2, 4 and 6 as halves, then sets them to `p * x + q * y`, where `p`
    /// and `q` are the low and high halves of `$TAS`. A result appears one instruction later.
    f16v4mix F16v4mix [
        takes(4 x F16), products(8), gives(4 x F16), reads(TAS), updates(ACCUMULATORS),
        raises(INVALID | OVERFLOW), stochastic, caveats(DOT_PRODUCT),
    ] {
        0x5800_000a Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], y: In APair [15:12])
    }
    /// Reads accumulators 0, 2, 4 and 6 as halves.
    f16v4gacc F16v4gacc [
        gives(4 x F16), reads(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
    ] {
        0x5000_0400 Worker Ipu2 (dst: Out APair [7:4])
    }
    /// Shifts two halves into the far end of two chains of accumulators, and reads two halves from
    /// the near end. Bit 0 of `select` picks the odd accumulators and bit 1 the second set.
    f16v2gina F16v2gina [
        takes(2 x F16), gives(2 x F16), updates(ACCUMULATORS), raises(INVALID | OVERFLOW),
        stochastic, occasional_caveats(GINA_SET_BIT),
    ] {
        0x5900_5000 Worker Ipu2 (dst: Out A [19:16], x: In A [23:20], select: In Unsigned [11:0])
    }
    /// Shifts two singles into the far end of two chains of accumulators, and reads two singles
    /// from the near end. Bit 0 of `select` picks the odd accumulators and bit 1 the second set.
    f32v2gina F32v2gina [
        takes(2 x F32), gives(2 x F32), updates(ACCUMULATORS), raises(INVALID | OVERFLOW),
        occasional_caveats(GINA_SET_BIT),
    ] {
        0x5900_4000 Worker Ipu2 (dst: Out APair [19:16], x: In APair [23:20], select: In Unsigned [11:0])
    }
    /// Interleaves the 16-bit lanes of `x` and `y` into the accumulators and reads out an earlier
    /// row: half of a 4 x 4 transpose, on raw bits.
    f16v4istacc F16v4istacc [updates(ACCUMULATORS)] {
        0x5b00_0800 Worker Ipu2 (dst: Out APair [19:16], x: In APair [15:12], y: In APair [23:20], phase: In Unsigned [5:0])
    }
    /// Reads out a transposed row and shifts the accumulators: the other half of a 4 x 4 transpose,
    /// on raw bits.
    f16v4stacc F16v4stacc [updates(ACCUMULATORS)] {
        0x5100_0900 Worker Ipu2 (dst: Out APair [19:16], phase: In Unsigned [7:0])
    }
}
Matrix {
    /// One phase of a matrix-vector product. Each of up to 8 units multiplies four halves by its
    /// weights; two singles of partial sums go in and two singles come out.
    f16v4sisoamp F16v4sisoamp [
        takes(4 x F16), second(2 x F32), gives(2 x F32), matrix(Amp, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), caveats(DOT_PRODUCT | MATRIX_MODE_BITS),
    ] {
        0x5b00_0700 Worker Ipu2 (dst: Out APair [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 8 units multiplies four halves by its
    /// weights; two singles of partial sums go in and two singles come out.
    f16v4sisoslic F16v4sisoslic [
        takes(4 x F16), second(2 x F32), gives(2 x F32), matrix(Slic, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), caveats(DOT_PRODUCT | MATRIX_MODE_BITS),
    ] {
        0x5b00_0600 Worker Ipu2 (dst: Out APair [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One phase of a matrix-vector product. Each of up to 8 units multiplies four halves by its
    /// weights; two singles of partial sums go in and two halves come out.
    f16v4sihoamp F16v4sihoamp [
        takes(4 x F16), second(2 x F32), gives(2 x F16), matrix(Amp, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS),
        occasional_caveats(SIHO_ON_IPU21 | MATRIX_ROUNDING),
    ] {
        0x5b00_0500 Worker Ipu2 (dst: Out A [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 8 units multiplies four halves by its
    /// weights; two singles of partial sums go in and two halves come out.
    f16v4sihoslic F16v4sihoslic [
        takes(4 x F16), second(2 x F32), gives(2 x F16), matrix(Slic, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS),
        occasional_caveats(SIHO_ON_IPU21 | MATRIX_ROUNDING),
    ] {
        0x5b00_0400 Worker Ipu2 (dst: Out A [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One phase of a matrix-vector product. Each of up to 8 units multiplies four halves by its
    /// weights; two halves of partial sums go in and two halves come out.
    f16v4hihoamp F16v4hihoamp [
        takes(4 x F16), second(2 x F16), gives(2 x F16), matrix(Amp, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS), occasional_caveats(MATRIX_ROUNDING),
    ] {
        0x5b00_0100 Worker Ipu2 (dst: Out A [19:16], x: In APair [15:12], partials: In A [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 8 units multiplies four halves by its
    /// weights; two halves of partial sums go in and two halves come out.
    f16v4hihoslic F16v4hihoslic [
        takes(4 x F16), second(2 x F16), gives(2 x F16), matrix(Slic, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS), occasional_caveats(MATRIX_ROUNDING),
    ] {
        0x5b00_0000 Worker Ipu2 (dst: Out A [19:16], x: In APair [15:12], partials: In A [23:20], mode: In Unsigned [5:0])
    }
    /// One phase of a matrix-vector product. Each of up to 16 units multiplies four halves by its
    /// weights; four halves of partial sums go in and four halves come out.
    f16v4hihov4amp F16v4hihov4amp [
        takes(4 x F16), second(4 x F16), gives(4 x F16), matrix(Amp, sets: 2), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS), occasional_caveats(MATRIX_ROUNDING),
    ] {
        0x5b00_0740 Worker Ipu2 (dst: Out APair [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 16 units multiplies four halves by its
    /// weights; four halves of partial sums go in and four halves come out.
    f16v4hihov4slic F16v4hihov4slic [
        takes(4 x F16), second(4 x F16), gives(4 x F16), matrix(Slic, sets: 2), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS), occasional_caveats(MATRIX_ROUNDING),
    ] {
        0x5b00_0640 Worker Ipu2 (dst: Out APair [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One phase of a matrix-vector product. Each of up to 16 units multiplies eight 8-bit floats
    /// by its weights; four halves of partial sums go in and four halves come out.
    f8v8hihov4amp F8v8hihov4amp [
        takes(8 x F8), second(4 x F16), gives(4 x F16), matrix(Amp, sets: 2),
        reads(WEIGHTS | F8_FORMAT), updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS), occasional_caveats(MATRIX_ROUNDING),
    ] {
        0x5b00_0940 Worker Ipu21 (dst: Out APair [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 16 units multiplies eight 8-bit floats by
    /// its weights; four halves of partial sums go in and four halves come out.
    f8v8hihov4slic F8v8hihov4slic [
        takes(8 x F8), second(4 x F16), gives(4 x F16), matrix(Slic, sets: 2),
        reads(WEIGHTS | F8_FORMAT), updates(ACCUMULATORS), raises(INVALID | OVERFLOW), stochastic,
        caveats(DOT_PRODUCT | MATRIX_MODE_BITS), occasional_caveats(MATRIX_ROUNDING),
    ] {
        0x5b00_0a40 Worker Ipu21 (dst: Out APair [19:16], x: In APair [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One phase of a matrix-vector product. Each of up to 8 units multiplies one single by its
    /// weights; two singles of partial sums go in and two singles come out.
    f32sisoamp F32sisoamp [
        takes(1 x F32), second(2 x F32), gives(2 x F32), matrix(Amp, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), caveats(MATRIX_MODE_BITS),
    ] {
        0x5b00_0f00 Worker Ipu2 (dst: Out APair [19:16], x: In A [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 8 units multiplies one single by its
    /// weights; two singles of partial sums go in and two singles come out.
    f32sisoslic F32sisoslic [
        takes(1 x F32), second(2 x F32), gives(2 x F32), matrix(Slic, sets: 1), reads(WEIGHTS),
        updates(ACCUMULATORS), raises(INVALID | OVERFLOW), caveats(MATRIX_MODE_BITS),
    ] {
        0x5b00_0e00 Worker Ipu2 (dst: Out APair [19:16], x: In A [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One phase of a matrix-vector product. Each of up to 16 units multiplies one single by its
    /// weights; two singles of partial sums go in and two singles come out. The second eight units
    /// run one instruction late, on the `x` kept in `$TAS`.
    f32sisov2amp F32sisov2amp [
        takes(1 x F32), second(2 x F32), gives(2 x F32), matrix(Amp, sets: 2), reads(WEIGHTS),
        updates(ACCUMULATORS | TAS), raises(INVALID | OVERFLOW), caveats(MATRIX_MODE_BITS),
    ] {
        0x5b00_0f40 Worker Ipu2 (dst: Out APair [19:16], x: In A [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
    /// One step of a sliding convolution. Each of up to 16 units multiplies one single by its
    /// weights; two singles of partial sums go in and two singles come out. The second eight units
    /// run one instruction late, on the `x` kept in `$TAS`.
    f32sisov2slic F32sisov2slic [
        takes(1 x F32), second(2 x F32), gives(2 x F32), matrix(Slic, sets: 2), reads(WEIGHTS),
        updates(ACCUMULATORS | TAS), raises(INVALID | OVERFLOW), caveats(MATRIX_MODE_BITS),
    ] {
        0x5b00_0e40 Worker Ipu2 (dst: Out APair [19:16], x: In A [15:12], partials: In APair [23:20], mode: In Unsigned [5:0])
    }
}
Random {
    /// 32 random bits from the worker's generator.
    urand32 Urand32 [updates(GENERATOR)] {
        0x5000_0000 Worker Ipu2 (dst: Out A [7:4])
    }
    /// 64 random bits from the worker's generator.
    urand64 Urand64 [updates(GENERATOR)] {
        0x5000_0100 Worker Ipu2 (dst: Out APair [7:4])
    }
    /// Two roughly normal random halves, within 5.8125 of zero.
    f16v2grand F16v2grand [gives(2 x F16), updates(GENERATOR)] {
        0x5000_0200 Worker Ipu2 (dst: Out A [7:4])
    }
    /// Two roughly normal random singles, within 5.8125 of zero.
    f32v2grand F32v2grand [gives(2 x F32), updates(GENERATOR)] {
        0x5000_0300 Worker Ipu2 (dst: Out APair [7:4])
    }
    /// Keeps each of four halves with probability `keep / 65536`, and zeroes the others.
    f16v4rmask F16v4rmask [takes(4 x F16), second(1 x U32), gives(4 x F16), updates(GENERATOR)] {
        0x5800_050a Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], keep: In A [15:12])
    }
    /// Keeps each of two singles with probability `keep / 65536`, and zeroes the others.
    f32v2rmask F32v2rmask [takes(2 x F32), second(1 x U32), gives(2 x F32), updates(GENERATOR)] {
        0x5800_050b Worker Ipu2 (dst: Out APair [7:4], x: In APair [23:20], keep: In A [15:12])
    }
}
Exchange {
    /// Counts as having reached the next `count + 1` barriers, and goes on.
    sans Sans [system, never_bundled, updates(EXCHANGE), caveats(EXCHANGE)] {
        0x40c0_0000 Supervisor Ipu2 (count: In Unsigned [18:0])
    }
    /// Sends `count + 1` items, one a cycle, starting `address` items past `$OUTGOING_BASE`. Bit 0 of
    /// `control` sends east, bit 1 sends west, and bit 2 makes an item 64 bits instead of 32.
    send Send [
        system, never_bundled, reads(MEMORY), updates(EXCHANGE), caveats(EXCHANGE),
    ] {
        0x7800_0000 Supervisor Ipu2 (count: In Unsigned [26:21], address: In Unsigned [20:3], control: In Unsigned [2:0])
    }
    /// As `send`, from where the last one ended. `delta` must be 0.
    sendoff Sendoff [
        system, never_bundled, reads(MEMORY), updates(EXCHANGE), caveats(EXCHANGE),
    ] {
        0x7000_0000 Supervisor Ipu21 (count: In Unsigned [19:14 26:21], delta: In Unsigned [13:3], control: In Unsigned [2:0])
    }
    /// Goes on sending for `count + 1` cycles. After the first, `select` 0 to 3 sets the mux, both
    /// muxes of the pair, `$INCOMING_DELTA` in words, or the format.
    sendpic Sendpic [
        system, never_bundled, reads(MEMORY), updates(EXCHANGE), caveats(EXCHANGE),
    ] {
        0x7010_0000 Supervisor Ipu21 (count: In Unsigned [26:21], select: In Unsigned [19:18], value: In Unsigned [17:0])
    }
    /// As `send`, at a multiple of 8 and followed by a data word. After one cycle, bits 30:18 of that
    /// set the mux and bits 17:0 `$INCOMING_DELTA` in words. `select` must be 0.
    sendpicp Sendpicp [
        system, never_bundled, data_word, reads(MEMORY), updates(EXCHANGE), caveats(EXCHANGE),
    ] {
        0xf000_0000 Supervisor Ipu21 (count: In Unsigned [26:21], address: In Unsigned [20:3], control: In Unsigned [2:0], select: In Unsigned [27:27])
    }
    /// After `count + 1` cycles, `select` 0 sets `$INCOMING_DELTA` in words, and 1 sets the format.
    delaypic Delaypic [system, never_bundled, updates(EXCHANGE), caveats(EXCHANGE)] {
        0x6000_0000 Supervisor Ipu21 (count: In Unsigned [25:19], select: In Unsigned [18:18], value: In Unsigned [17:0])
    }
    /// After `count + 1` cycles, `select` 0 sets the mux to tile `value`, and 1 sets both muxes of
    /// the pair.
    delayxpic Delayxpic [system, never_bundled, updates(EXCHANGE), caveats(EXCHANGE)] {
        0x6400_0000 Supervisor Ipu21 (count: In Unsigned [25:14], select: In Unsigned [13:13], value: In Unsigned [12:0])
    }
}
} } }
