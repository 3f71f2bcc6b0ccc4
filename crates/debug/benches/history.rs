//! `cargo bench -p ipusim-debug`: what going back costs, 100 million instructions into a run.
//!
//! It fails if a step back takes more than 2% of the run so far, or if history passes 256 MiB.

use std::{process::ExitCode, time::Instant};

use ipusim_debug::{Motion, Session, StepSize};
use ipusim_run::{Buffer, Build, Case, DType, EntryContext, Error, Loaded, Options, Word};

/// Each worker rewrites its own 64 KiB for ever, so most of memory differs between snapshots.
const SOURCE: &str = "
sweep:
    get $m1, $WSR
    and $m1, $m1, 7
    shl $m1, $m1, 16
    add $m0, $m0, $m1
1:  setzi $m1, 16383
2:  stm32 $m2, $m0, $m1
    ld32 $m2, $m0, $mzero, $m1
    add $m2, $m2, 1
    brnzdec $m1, 2b
    bri 1b
";
const CYCLES: u64 = 100_000_000;
const MIB: f64 = (1 << 20) as f64;

fn main() -> Result<ExitCode, Error> {
    let mut case = Case::new("sweep")
        .buffer(Buffer::uninitialised("data", DType::U8, 6 << 16))
        .register("m0", Word::address("data"))
        .register("m2", 0);
    case.context = Some(EntryContext::AllWorkers);
    let loaded = Loaded::new(&Build::from_text("sweep.S", SOURCE).assemble()?, &case)?;
    let mut held = true;
    for check in [false, true] {
        let mut options = Options::default();
        (options.check, options.max_cycles) = (check, Some(CYCLES));
        println!("sanitizers {}", if check { "on" } else { "off" });
        held &= measure(Session::new(loaded.clone(), 0, &options)?);
    }
    Ok(if held { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn measure(mut session: Session) -> bool {
    let forwards = seconds(&mut session, Motion::Continue);
    let (instructions, history) = (session.tile().instructions(), session.history_bytes() as f64);
    assert!(instructions >= CYCLES, "the run stopped after {instructions} instructions");
    println!("  run of {instructions} instructions  {forwards:.2} s");

    // Spread over more than one gap between snapshots.
    let mut steps: Vec<_> = (0..41)
        .map(|_| {
            seconds(&mut session, Motion::ReverseStep(StepSize::Group, 500));
            seconds(&mut session, Motion::ReverseStep(StepSize::Group, 1))
        })
        .collect();
    steps.sort_by(f64::total_cmp);
    let (median, worst) = (steps[20], steps[40]);
    let share = 100.0 * worst / forwards;
    println!(
        "  step back  median {:.1} ms, worst {:.1} ms ({share:.2}% of the run)",
        1e3 * median,
        1e3 * worst
    );

    let peak = peak_bytes();
    let process = peak.map_or("not known here".into(), |bytes| format!("{:.0} MiB", bytes / MIB));
    println!("  history {:.0} MiB, peak of the process {process}", history / MIB);
    share < 2.0 && peak.unwrap_or(history) < 256.0 * MIB
}

fn seconds(session: &mut Session, motion: Motion) -> f64 {
    let started = Instant::now();
    session.resume(motion, &mut || false).expect("these motions are never refused");
    started.elapsed().as_secs_f64()
}

/// Linux only.
fn peak_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024.0 * line.trim_end_matches("kB").trim().parse::<f64>().ok()?)
}
