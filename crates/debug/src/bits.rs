//! `set` takes values. Hexadecimal for a float is one too, though it looks like bits.

use crate::Session;

impl Session {
    /// What to tell a user who sets `target` to `value`, if that gives a float in hexadecimal or
    /// binary. Zero is the same either way.
    pub fn bits_warning(&self, target: &str, value: &str) -> Option<String> {
        let dtype = self.operand(target).ok()?.place().ok()?.dtype;
        let looks_like_bits = |text: &&str| {
            ["0x", "0X", "0b"].into_iter().filter_map(|it| text.strip_prefix(it)).any(|digits| {
                digits.chars().all(|it| it.is_ascii_hexdigit() || it == '_')
                    && digits.contains(|it| !matches!(it, '0' | '_'))
            })
        };
        let mut elements = value.split(['{', ',', '}']).map(str::trim);
        let literal = elements.find(looks_like_bits).filter(|_| dtype.is_float())?;
        let binds_loosely = target.starts_with(['*', '{']) || target.contains('@');
        let target = if binds_loosely { format!("({target})") } else { target.into() };
        Some(format!(
            "warning: {literal} is taken as a value, not as the bits of an {dtype}; \
             to write bits, use `set {target}.u{} = {value}`",
            8 * dtype.size()
        ))
    }
}
