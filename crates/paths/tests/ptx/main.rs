//! The PTX interpreter: its instructions, its threads, and what it refuses.

mod forms;

use ipusim_paths::{
    call::{Argument, Call, KernelEntry},
    cuda::Launcher,
    ptx::{Module, signatures},
};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

/// A kernel `k` with its buffer in `out`, its thread's number in `id`, and `at`, `t` and `p` spare.
fn kernel(body: &str) -> String {
    format!(
        ".version 7.0\n.target sm_75\n.address_size 64
        .const .b8 table[4] = {{7, 255, 9}};
        .visible .entry k(.param .u64 buffer) {{
        .reg .b64 out, at; .reg .b32 id, t; .reg .pred p;
        ld.param.u64 out, [buffer]; mov.u32 id, %tid.x;
        {body}
        ret; }}"
    )
}

fn launch(module: &Module) -> Result<Vec<u32>, String> {
    let arguments = vec![Argument::Buffer(vec![0; 4 * Call::THREADS as usize])];
    let call = Call { entry: KernelEntry::CastExact, arguments, grid: [1, 1] };
    let bytes = module.launch("k", &call).map_err(|fault| fault.to_string())?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn storing_t(body: &str) -> String {
    kernel(&format!("{body}\nmad.wide.u32 at, id, 4, out; st.global.u32 [at], t;"))
}

/// The `t` of each thread.
fn run(body: &str) -> Result<Vec<u32>, String> {
    launch(&Module::parse("k.ptx", &storing_t(body)).map_err(|error| error.to_string())?)
}

const REVERSE: &str = "
    .shared .align 4 .b8 slots[1024];
    mov.u32 t, slots; mad.lo.u32 t, id, 4, t; st.shared.u32 [t], id;
    bar.sync 0;
    mov.u32 t, slots; mad.lo.s32 t, id, -4, t; ld.shared.u32 t, [t+1020];";

#[test]
fn a_barrier_orders_shared_memory_and_its_absence_shows() {
    let reversed: Vec<u32> = (0..256).rev().collect();
    assert_eq!(run(REVERSE).unwrap(), reversed);
    assert_eq!(run(&REVERSE.replace("bar.sync 0;", "")).unwrap()[0], u32::MAX);
}

#[test]
fn lanes_that_took_different_branches_still_shuffle_together() {
    let results = run("
        and.b32 t, id, 1; setp.eq.u32 p, t, 0; @p bra even;
        shfl.sync.bfly.b32 t, id, 1, 31, -1; bra done;
        even: add.u32 t, id, 1000; shfl.sync.bfly.b32 t, t, 1, 31, -1;
        done:");
    assert_eq!(results.unwrap()[32..36], [33, 1032, 35, 1034]);
}

#[test]
fn threads_that_have_exited_are_not_waited_for() {
    let results =
        run("setp.ge.u32 p, id, 3; @p ret; bar.sync 0; shfl.sync.down.b32 t, id, 1, 31, -1;");
    assert_eq!(results.unwrap()[..4], [1, 2, u32::MAX, 0]);
}

#[test]
fn constants_local_memory_and_scopes_work() {
    let results = run("
        .local .align 8 .b8 depot[8];
        ld.const.s8 t, [table+1];
        { .reg .b32 t; mov.b32 t, 5; }
        mov.u64 at, depot; st.local.v2.u32 [at], {id, t};
        cvta.local.u64 at, at; ld.v2.u32 {t, id}, [at]; add.s32 t, t, id; mov.u32 id, %tid.x;");
    assert_eq!(results.unwrap()[..3], [u32::MAX, 0, 1]);
}

#[test]
fn faults_and_refusals_say_what_and_where() {
    for (body, expected) in [
        ("ld.global.u32 t, [out+1024];", "k.ptx:8: `ld.global.u32` in thread 0 of block (0, 0)"),
        ("st.global.u32 [out+-4], t;", "offset -4 is outside a buffer of 1024 bytes"),
        ("st.global.u32 [0], t;", "is in no buffer"),
        ("ld.global.u32 t, [out+2];", "not aligned to 4"),
        ("ld.shared.u32 t, [0];", "outside shared memory of 0 bytes"),
        ("setp.eq.u32 p, id, 9; @p bar.sync 1; @!p bar.sync 0;", "deadlock"),
        ("shfl.sync.idx.b32 t, id, 0, 31, 1;", "deadlock"),
        ("again: bra again;", "still running"),
        ("sin.approx.f32 t, t;", "does not know `sin.approx.f32`"),
        ("add.cc.u32 t, t, t;", "does not know `add.cc.u32`"),
        ("max.NaN.f32 t, t, t;", "does not know `max.NaN.f32`"),
        ("add.rz.f64 at, at, at;", "does not know `add.rz.f64`"),
        ("add.u32 t, t;", "does not know `add.u32`"),
        ("ret; atom.global.add.u32 t, [out], 1;", "k.ptx:8:"),
        ("mov.u32 %tid.x, t;", "does not know `mov.u32`"),
        ("mov.u32 t, %clock;", "unknown operand `%clock`"),
        ("mov.f32 t, 0d3FF0000000000000;", "not of the width"),
        ("bra nowhere;", "there is no label `nowhere`"),
        (".reg .b32 %r<4000000000>;", "too many registers"),
        (".shared .b8 huge[99999999999];", "does not fit"),
    ] {
        let error = run(body).expect_err(body);
        assert!(error.contains(expected), "{body}\n{error}");
    }
}

fn words() -> Vec<&'static str> {
    let ptx = include_str!("../../kernels/cuda/kernels.ptx").split_whitespace();
    let marks = ["{", "}", "[", "]", "|", "-", "\"", "/*", "é", ":", "18446744073709551615"];
    ptx.chain(include_str!("forms.txt").split_whitespace()).chain(marks.repeat(100)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_ptx_never_panics(edits in prop::collection::vec(any::<(Index, Index)>(), 1..3)) {
        let (words, text) = (words(), storing_t(REVERSE));
        let mut parts: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
        parts.retain(|part| *part != " ");
        for (at, word) in edits {
            let at = at.index(parts.len());
            parts[at] = *word.get(&words);
        }
        let text = parts.join(" ");
        let _ = signatures("k.ptx", &text);
        match Module::parse("k.ptx", &text) {
            Ok(module) => drop(launch(&module)),
            Err(error) => prop_assert!(error.to_string().contains("k.ptx")),
        }
    }
}
