//! C++ names as people write them.

use std::borrow::Cow;
use std::fmt;

use cpp_demangle::DemangleOptions;

use crate::Symbol;

/// A short mangled name can stand for an enormous one.
const LONGEST: usize = 2000;

/// `Class::function`, without parameters. Any other name is left as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    let demangled = || {
        let (mut text, options) = (Bounded(String::new()), DemangleOptions::new());
        let symbol = cpp_demangle::Symbol::new(name.as_bytes()).ok()?;
        symbol.structured_demangle(&mut text, &options.no_params().no_return_type()).ok()?;
        Some(text.0)
    };
    is_mangled(name).then(demangled).flatten().map_or(name.into(), Cow::Owned)
}

pub(crate) fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") && name.len() <= LONGEST
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Symbol {
    /// Its name, demangled.
    pub fn title(&self) -> Cow<'_, str> {
        demangle(&self.name)
    }

    /// Whether `name` is its own, or its C++ name with or without scopes and template arguments.
    pub fn answers_to(&self, name: &str) -> bool {
        let ends_in = |title: &str| {
            title.strip_suffix(name).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
        };
        self.name == name
            || is_mangled(&self.name) && {
                let title = self.title();
                ends_in(&title) || ends_in(&without_arguments(&title))
            }
    }
}

fn without_arguments(title: &str) -> String {
    let mut depth = 0;
    let outside = |&c: &char| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && c != '>'
    };
    title.chars().filter(outside).collect()
}
