//! What a run found, as diagnostics with their places, for an editor.

use ipusim_program::{Diagnostic, Refusal};

use crate::{Case, Expectation, Finding, Mismatch};

pub fn finding_diagnostic(finding: &Finding) -> &Diagnostic {
    &finding.diagnostic
}

/// It points at the expectation in the case file.
pub fn mismatch_diagnostic(case: &Case, mismatch: &Mismatch) -> Diagnostic {
    let has = |expect: &[Expectation]| expect.iter().any(|it| it.name == mismatch.name);
    let step = case.steps.iter().position(|step| has(&step.expect)).filter(|_| !has(&case.expect));
    let prefix = step.map(|index| case.key_prefix(index)).unwrap_or_default();
    let refusal = Refusal::new(mismatch.to_string()).code("mismatch");
    case.locate(&format!("{prefix}expect.{}", mismatch.name), refusal)
}
