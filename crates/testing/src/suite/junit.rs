//! Results as JUnit XML, which CI servers read.

use super::{CaseOutcome, CaseResult, Results, Tally};

pub fn junit(results: &Results) -> String {
    let Tally { failed, refused, skipped, .. } = Tally::of(&results.cases);
    let totals = format!(
        r#"name="ipusim" tests="{}" failures="{failed}" errors="{refused}" skipped="{skipped}" time="{:.3}""#,
        results.cases.len(),
        results.seconds
    );
    let cases: String = results.cases.iter().map(test_case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n\
         {cases}  </testsuite>\n</testsuites>\n"
    )
}

fn test_case(result: &CaseResult) -> String {
    let (message, details) = (escape(&result.headline()), escape(&result.details(false)));
    let body = match &result.outcome {
        CaseOutcome::Ran { report, .. } if report.passed() => {
            format!("<system-out>{}</system-out>", format!("{message}\n{details}").trim_end())
        }
        CaseOutcome::Ran { report, .. } => {
            format!(r#"<failure type="{}" message="{message}">{details}</failure>"#, report.status)
        }
        CaseOutcome::Refused(_) => {
            format!(r#"<error type="refused" message="{message}">{details}</error>"#)
        }
        CaseOutcome::Skipped(_) => format!(r#"<skipped message="{message}"/>"#),
    };
    format!(
        "    <testcase name=\"{}\" classname=\"ipusim\" file=\"{}\" time=\"{:.3}\">\n      {body}\n    </testcase>\n",
        escape(&result.name()),
        escape(&result.file.path.to_string_lossy()),
        result.seconds
    )
}

/// XML cannot hold most control characters at all, even as references.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '"' => "&quot;".into(),
        '\n' | '\t' => c.into(),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => c.escape_unicode().to_string(),
        _ => String::from(c),
    };
    text.chars().map(escape).collect()
}
