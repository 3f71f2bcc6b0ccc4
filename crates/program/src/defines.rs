//! The history of a unit's `#define`s, so that a debugger can use the source's own names.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use ipusim_isa::Register;

use crate::SourceFile;

/// Where a unit could have named a define that it was given.
#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// The source and what it includes, without the built-in headers.
    pub files: Vec<Arc<SourceFile>>,
    /// Given names that no file need spell: `##` made them, or another given value holds them.
    pub indirect: BTreeSet<Arc<str>>,
}

/// One `#define` without parameters.
#[derive(Clone, Debug)]
pub struct Define {
    pub name: Arc<str>,
    pub body: String,
    /// The epochs in which it held. Each `#define` or `#undef` starts an epoch.
    pub epochs: Range<u32>,
}

/// The `#define`s that held at one place.
#[derive(Clone, Debug)]
pub struct Defines {
    pub history: Arc<[Define]>,
    pub epoch: u32,
}

impl Defines {
    /// Each name with its body as written, in the order of definition.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let held = self.history.iter().filter(|define| define.epochs.contains(&self.epoch));
        held.map(|define| (&*define.name, define.body.as_str()))
    }

    /// The names that stand for registers, directly or through other names, each with its register
    /// free of `$` and spaces: `("mCount", "m3")`, `("sums", "a4:5")`, `("frame", "sp")`.
    pub fn registers(&self) -> Vec<(&str, String)> {
        const LONGEST_CHAIN: usize = 8;
        let bodies: HashMap<_, _> = self.iter().collect();
        let resolve = |name| {
            let mut text: String = String::from(name);
            for _ in 0..LONGEST_CHAIN {
                let (head, tail) = text.split_at(text.find(':').unwrap_or(text.len()));
                let Some(body) = bodies.get(head) else { break };
                text = body.replace(['$', ' '], "") + tail;
            }
            text
        };
        let resolved = self.iter().map(|(name, _)| (name, resolve(name)));
        resolved.filter(|(_, text)| is_register(text)).collect()
    }
}

fn is_register(text: &str) -> bool {
    let (name, last) = text.split_once(':').unwrap_or((text, "0"));
    last.parse::<u8>().is_ok() && (name == "azeros" || Register::from_name(name).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn register_names_follow_other_names_and_redefinitions() {
        let history = [
            ("count", "m3", 1..5),
            ("left", "$count", 2..9),
            ("sums", "a4: 5", 3..9),
            ("ROWS", "4", 4..9),
            ("count", "m7", 6..9),
        ];
        let history: Arc<[Define]> = history
            .map(|(name, body, epochs)| Define { name: name.into(), body: body.into(), epochs })
            .into();
        let at = |epoch| {
            let defines = Defines { history: history.clone(), epoch };
            defines.registers().iter().map(|(name, to)| format!("{name}={to}")).collect::<Vec<_>>()
        };
        assert_eq!(at(4), ["count=m3", "left=m3", "sums=a4:5"]);
        assert_eq!(at(6), ["left=m7", "sums=a4:5", "count=m7"]);
    }
}
