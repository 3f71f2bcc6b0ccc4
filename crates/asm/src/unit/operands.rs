//! The operands of a directive.

use crate::Result;
use crate::statement::Statement;
use crate::syntax::items;

/// The items of a directive that takes `least` to `N` of them. Those left out are empty.
pub fn operands<'a, const N: usize>(
    statement: Statement,
    text: &'a str,
    least: usize,
) -> Result<[&'a str; N]> {
    let mut given = items(text);
    let operands = std::array::from_fn(|_| given.next().unwrap_or(&text[text.len()..]));
    if let Some(surplus) = given.next() {
        return Err(statement.error(surplus, "too many operands"));
    }
    match operands[..least].iter().position(|operand| operand.is_empty()) {
        Some(0) => Err(statement.error(operands[0], "expected an operand")),
        Some(missing) => {
            Err(statement.error(operands[missing], "expected `,` and another operand"))
        }
        None => Ok(operands),
    }
}

pub fn nothing_after(statement: Statement, directive: &str, rest: &str) -> Result {
    if rest.is_empty() {
        Ok(())
    } else {
        Err(statement.error(rest, format!("nothing may follow `{directive}`")))
    }
}
