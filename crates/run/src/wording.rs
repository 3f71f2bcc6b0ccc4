//! Small helpers for messages.

/// A user's text with its control characters escaped, so that it cannot steer a terminal or break
/// a line in two.
pub fn printable(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
