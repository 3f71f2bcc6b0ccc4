//! Where a context is, as a person sees it: within macros, within calls.
//!
//! An address has a *level* for each statement that led to it: level 0 is a line outside any macro,
//! level 1 a line of the macro that it calls, and so on. A `.rept` is no level. On a macro's first
//! instruction the view stays on the call until the user steps in, as gdb does for inlined functions.

use std::sync::Arc;

use ipusim_program::{Expansion, ExpansionKind, Program, Site};

/// Stands for the deepest level that an address has.
pub(crate) const INNERMOST: usize = usize::MAX;

/// One line of a backtrace.
#[derive(Clone, Debug)]
pub struct Frame {
    pub pc: u32,
    /// The macro, or else the nearest label.
    pub name: String,
    /// `None` for code that has no source.
    pub site: Option<Site>,
    /// How many `call`s deep it is.
    pub(crate) depth: usize,
    /// How many macros deep it is.
    pub(crate) level: usize,
}

/// The frames of one address, from level `innermost` out.
pub(crate) fn frames(program: &Program, pc: u32, depth: usize, innermost: usize) -> Vec<Frame> {
    let label =
        || program.symbol_before(pc).map_or_else(|| format!("{pc:#x}"), |it| it.title().into());
    let frame = |level, site: Option<&Site>| {
        let within = site.and_then(|site| macros(site).next());
        let name = within.map_or_else(label, |it| it.name.to_string());
        Frame { pc, name, site: site.cloned(), depth, level }
    };
    match levels(program, pc) {
        levels if levels.is_empty() => vec![frame(0, None)],
        levels => {
            let shown = levels.into_iter().enumerate().take(innermost.saturating_add(1));
            shown.rev().map(|(level, site)| frame(level, Some(site))).collect()
        }
    }
}

/// Outermost first. Empty if the address has no source.
pub(crate) fn levels(program: &Program, pc: u32) -> Vec<&Site> {
    let Some(site) = program.site_at(pc) else { return Vec::new() };
    let mut levels: Vec<_> = std::iter::once(site).chain(macros(site).map(|it| &it.call)).collect();
    levels.reverse();
    levels
}

/// The outermost level whose statement begins at `pc`. If none does, the number of levels.
pub(crate) fn opening_level(program: &Program, pc: u32) -> usize {
    shared_levels(&levels(program, pc), &levels(program, pc.wrapping_sub(4)))
}

/// How many of the outer levels are the same use of the same line.
pub(crate) fn shared_levels(a: &[&Site], b: &[&Site]) -> usize {
    let identity = |site: &Site| {
        let Site { span, expansion } = site;
        (Arc::as_ptr(span.file()), span.line(), expansion.as_ref().map(Arc::as_ptr))
    };
    a.iter().zip(b).take_while(|(a, b)| identity(a) == identity(b)).count()
}

fn macros(site: &Site) -> impl Iterator<Item = &Expansion> {
    site.expansions().filter(|it| !matches!(it.kind, ExpansionKind::Repeat(_)))
}
