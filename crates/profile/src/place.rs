//! Names for places in the code.

use std::{fmt, sync::Arc};

use ipusim_program::{ExpansionKind, Program, Site};
use serde::Serialize;

/// Where some code was written. Code with no source has only a label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Place {
    /// The nearest label at or before it.
    pub label: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The innermost macro that the line belongs to.
    #[serde(rename = "macro")]
    pub macro_name: Option<String>,
}

impl Place {
    pub fn new(label: String, site: Option<&Site>) -> Self {
        let mut expansions = site.into_iter().flat_map(Site::expansions);
        let within = expansions.find(|it| !matches!(it.kind, ExpansionKind::Repeat(_)));
        Self {
            label,
            file: site.map(|site| site.span.file().name().into()),
            line: site.map(|site| site.span.line()),
            macro_name: within.map(|it| it.name.to_string()),
        }
    }

    pub(crate) fn at(program: &Program, address: u32) -> Self {
        Self::new(label(program, address), program.site_at(address))
    }

    /// Where a stretch of code starts. If that is in a macro that does not hold all of it, the call.
    pub fn of_stretch(label: String, first: Option<&Site>, last: Option<&Site>) -> Self {
        let levels =
            |site| std::iter::successors(site, |it: &&Site| Some(&it.expansion.as_ref()?.call));
        let expansion = |site: &Site| site.expansion.as_ref().map(Arc::as_ptr);
        let holds_last = |site: &&Site| levels(last).any(|it| expansion(it) == expansion(site));
        Self::new(label, levels(first).find(holds_last))
    }
}

/// `FILE:LINE in MACRO`, or else the label.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((file, line)) = self.file.as_ref().zip(self.line) else {
            return f.write_str(&self.label);
        };
        write!(f, "{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file))?;
        self.macro_name.iter().try_for_each(|name| write!(f, " in {name}"))
    }
}

/// `name`, `name+8`, or a bare address.
pub fn label(program: &Program, address: u32) -> String {
    match program.symbol_before(address) {
        Some(symbol) if symbol.address == address => symbol.title().into(),
        Some(symbol) => format!("{}+{}", symbol.title(), address - symbol.address),
        None => format!("{address:#x}"),
    }
}
