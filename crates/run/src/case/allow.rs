//! The entries of `allow`.

use ipusim_check::{FindingKind, Reporter};
use ipusim_program::Refusal;
use serde_json::Value as Json;

use super::{
    document::Node,
    reader::Reader,
    setting::{self, Keys, Listed, Setting, Written, keys},
    write::Writer,
};

/// A finding or hazard that is meant, and so is not reported.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowance {
    /// Its kind, such as `write-race`.
    pub kind: String,
    /// `LABEL` or `FILE:LINE`: any of the places that its report names.
    pub at: String,
    /// Why it is safe.
    pub why: String,
}

impl Allowance {
    /// Allows findings of this kind at this place, for this reason.
    pub fn new(kind: impl Into<String>, at: impl Into<String>, why: impl Into<String>) -> Self {
        Self { kind: kind.into(), at: at.into(), why: why.into() }
    }
}

keys!(Allowance {
    /// The kind of finding or hazard.
    kind = kind,
    /// Where: "LABEL" or "FILE:LINE".
    at = at,
    /// Why it is safe.
    why = why,
});

impl Listed for Allowance {}

impl Setting for Allowance {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let it: Self = setting::read_table(node, reader)?;
        let keys = [("kind", &it.kind), ("at", &it.at), ("why", &it.why)];
        if let Some((key, _)) = keys.iter().find(|(_, text)| text.trim().is_empty()) {
            return Err(node.refuse(format!("this entry of `allow` has no `{key}`")).help(
                r#"write `{ kind = "write-race", at = "LABEL or FILE:LINE", why = "..." }`"#,
            ));
        }
        let kind = node.find("kind");
        match FindingKind::named(&it.kind) {
            Some(FindingKind::RunallWhileActive) => Ok(it),
            Some(known)
                if known.reporter() == Reporter::Fabric && known != FindingKind::MissedBarrier =>
            {
                Ok(it)
            }
            Some(known) if matches!(known.reporter(), Reporter::Sanitizer | Reporter::Hazard) => {
                Ok(it)
            }
            Some(_) => {
                Err(kind.refuse(format!("`{}` ends a run, so it cannot be allowed", it.kind)))
            }
            None => {
                let known = FindingKind::ALL.iter().map(|it| it.name());
                Err(Refusal::unknown("kind", &it.kind, known).at(&kind.span))
            }
        }
    }

    fn write(&self, writer: &Writer) -> Written {
        setting::write_table(self, writer)
    }

    fn schema() -> Json {
        setting::closed_schema(Self::default().describe())
    }
}
