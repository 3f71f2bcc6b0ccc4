//! The distance from peak of the run, its steps, its functions and its inner loops.

use ipusim_profile::{Period, Profile, Usage};
use ipusim_run::printable;

use crate::output::DIM;

pub fn table(profile: &Profile, top: usize) -> String {
    let heading = format!(
        "{DIM}{:>6} {:>5} {:>6} {:>6} {:>6} {:>8} {:<11}{DIM:#}  slots used, and work a cycle",
        "main", "aux", "bytes", "MACs", "FLOPs", "of peak", "of the unit"
    );
    let step =
        |it: &Period| row(&it.usage, format!("step {}, limited by {}", it.name, it.limit.title()));
    let functions = profile.functions.iter().take(top);
    let loops = profile.loops.iter().filter(|it| it.is_innermost).take(top);
    let rows = [heading, row(&profile.run.usage, "the run".into())]
        .into_iter()
        .chain(profile.steps.iter().map(step))
        .chain(functions.map(|it| row(&it.usage, format!("function {}", it.name))))
        .chain(loops.map(|it| row(&it.usage, format!("loop {}", it.label))));
    rows.collect::<Vec<_>>().join("\n")
}

fn row(usage: &Usage, name: String) -> String {
    let Usage { main_slots, aux_slots, bytes_per_cycle, macs_per_cycle, flops_per_cycle, .. } =
        usage;
    let (of_peak, unit) = match &usage.unit {
        Some(unit) => (format!("{:.0}%", usage.of_peak()), unit.as_str()),
        None => Default::default(),
    };
    format!(
        "{main_slots:>5.0}% {aux_slots:>4.0}% {bytes_per_cycle:>6.1} {macs_per_cycle:>6.1} \
         {flops_per_cycle:>6.1} {of_peak:>8} {unit:<11}  {}",
        printable(&name)
    )
}
