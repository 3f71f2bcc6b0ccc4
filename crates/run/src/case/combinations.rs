//! Which combinations of its parameters a case is tested at: all of them, or a fixed sample.

use std::collections::BTreeSet;

use super::{
    Domain, Params, Template,
    document::{Node, Value},
    is_ruled_out, show_params,
};
use crate::{Error, noise::Noise};

/// A space of at most this many combinations is gone through in order. In a larger one, the
/// sampling ends after a quarter as many fruitless tries in a row.
const MAX_TRIES: usize = 1 << 17;
/// The bytes of parameters and requirements that all those tries may evaluate.
const MAX_WORK: usize = 1 << 25;
/// What an entry of a table costs to read, in those bytes.
const ENTRY_WEIGHT: usize = 16;
/// How far to walk in from an edge that is ruled out.
const EDGE_REACH: u64 = 256;

/// Combinations that meet `require`. Some may turn out not to fit a tile.
#[derive(Clone, Debug)]
pub struct Combinations {
    /// There is at least one, which is empty for a case without parameters.
    pub list: Vec<Params>,
    /// Whether there may be others.
    pub is_sample: bool,
}

impl Combinations {
    pub const MAX: usize = 256;
}

impl Template {
    /// Every combination if there are at most [`Combinations::MAX`], and else that many, always the
    /// same, with the default and the edges among them. It reads no array.
    pub fn combinations(&self) -> Result<Combinations, Error> {
        let root = &self.document().root;
        let work: usize =
            ["params", "require"].iter().filter_map(|key| root.child(key)).map(weight).sum();
        let tries = (MAX_WORK / work.max(1)).clamp(Combinations::MAX + 1, MAX_TRIES);
        let mut search = Search { template: self, found: BTreeSet::new(), tries };
        let mut sizes = Vec::new();
        let default = self.choose(&mut |_, domain| {
            sizes.push(domain.last_index().saturating_add(1));
            domain.default_value()
        });
        let unmet = match default {
            Ok(params) if sizes.is_empty() => {
                return Ok(Combinations { list: vec![params], is_sample: false });
            }
            Err(error) if !is_ruled_out(&error) => return Err(error),
            default => default.err(),
        };
        let size = sizes.iter().fold(1u64, |product, &it| product.saturating_mul(it));
        let all = if size <= tries as u64 { search.all()? } else { None };
        let is_sample = all.is_none();
        let list = all.map_or_else(|| search.sample(&sizes), Ok)?;
        match unmet.filter(|_| list.is_empty()) {
            Some(error) if !sizes.is_empty() => {
                Err(noted(&error, "no other combination that was tried meets the requirements"))
            }
            Some(error) => Err(error),
            None => Ok(Combinations { list, is_sample }),
        }
    }
}

/// Roughly what it costs to read.
fn weight(node: &Node) -> usize {
    match &node.value {
        Value::Text(text) => text.len(),
        Value::Table(entries) => entries.iter().map(|it| ENTRY_WEIGHT + weight(&it.node)).sum(),
        Value::List(items) => items.iter().map(weight).sum(),
        _ => 1,
    }
}

fn noted(error: &Error, note: &str) -> Error {
    let mut errors = error.as_ref().clone();
    errors.0 = errors.0.into_iter().map(|it| it.note(note)).collect();
    errors.into()
}

struct Search<'a> {
    template: &'a Template,
    found: BTreeSet<Params>,
    tries: usize,
}

impl Search<'_> {
    /// Asks `pick` for each free parameter, by its position and given those before it. Gives `None`
    /// for a combination that is ruled out.
    fn attempt(
        &self,
        mut pick: impl FnMut(&Params, &str, &Domain) -> i64,
    ) -> Result<Option<Params>, Error> {
        let mut chosen = Params::new();
        let result = self.template.choose(&mut |name, domain| {
            let value = pick(&chosen, name, domain);
            chosen.push((name.into(), value));
            value
        });
        match result {
            Ok(params) => Ok(Some(params)),
            Err(error) if is_ruled_out(&error) => Ok(None),
            Err(error) => Err(noted(&error, &format!("with {}", show_params(&chosen)))),
        }
    }

    /// Counts through the space like an odometer, whose wheels may depend on those before them.
    /// Gives `None` if there are too many.
    fn all(&self) -> Result<Option<Vec<Params>>, Error> {
        let (mut list, mut wheels) = (Vec::new(), Vec::<(u64, u64)>::new());
        for _ in 0..self.tries {
            let params = self.attempt(|before, _, domain| {
                if before.len() == wheels.len() {
                    wheels.push((0, domain.last_index()));
                }
                domain.nth(wheels[before.len()].0)
            })?;
            list.extend(params.filter(|it| !list.contains(it)));
            if list.len() > Combinations::MAX {
                break;
            }
            while wheels.pop_if(|(index, last)| index == last).is_some() {}
            match wheels.last_mut() {
                Some((index, _)) => *index += 1,
                None => return Ok(Some(list)),
            }
        }
        Ok(None)
    }

    /// Adds a combination if there is room, and says whether it meets the requirements.
    fn add(&mut self, pick: impl FnMut(&Params, &str, &Domain) -> i64) -> Result<bool, Error> {
        if self.found.len() == Combinations::MAX {
            return Ok(true);
        }
        Ok(self.attempt(pick)?.map(|params| self.found.insert(params)).is_some())
    }

    /// The defaults, but for the parameter at `position`.
    fn vary(&mut self, position: usize, index: impl Fn(u64) -> u64) -> Result<bool, Error> {
        self.add(|before, _, domain| match before.len() == position {
            true => domain.nth(index(domain.last_index())),
            false => domain.default_value(),
        })
    }

    fn sample(&mut self, sizes: &[u64]) -> Result<Vec<Params>, Error> {
        self.add(|_, _, domain| domain.default_value())?;
        self.edges(sizes)?;
        // Each remainder of a small size takes its own way through a kernel's tail.
        for index in 0..(64 / sizes.len() as u64).max(2) {
            (0..sizes.len()).try_for_each(|at| self.vary(at, |_| index).map(drop))?;
        }
        let (mut noise, mut fruitless) = (Noise(0), 0);
        for _ in 0..self.tries {
            let count = self.found.len();
            if count == Combinations::MAX || fruitless > self.tries / 4 {
                break;
            }
            // Where most is ruled out, a small change to a good combination often is not.
            let known = self.found.iter().nth(noise.next() as usize % (2 * count + 1)).cloned();
            self.add(|before, name, domain| {
                let old = known.iter().flatten().find(|it| it.0 == name).map(|it| it.1);
                match old.filter(|_| noise.next() % 2 == 0) {
                    Some(old) => domain.nearest(old),
                    None => draw(&mut noise, before, domain),
                }
            })?;
            fruitless = if self.found.len() == count { fruitless + 1 } else { 0 };
        }
        Ok(std::mem::take(&mut self.found).into_iter().collect())
    }

    /// Each parameter at each end, and then the corners of the space.
    fn edges(&mut self, sizes: &[u64]) -> Result<(), Error> {
        let reach = EDGE_REACH.min((self.tries / (2 * sizes.len())) as u64).max(1);
        for (position, &size) in sizes.iter().enumerate() {
            for is_top in [false, true] {
                for inward in 0..size.min(reach) {
                    let index =
                        |last: u64| if is_top { last.saturating_sub(inward) } else { inward };
                    if self.vary(position, index)? {
                        break;
                    }
                }
            }
        }
        for corner in [u64::MAX].into_iter().chain(0..1 << sizes.len().min(5)) {
            self.add(|before, _, domain| domain.nth((corner >> before.len() & 1) * u64::MAX))?;
        }
        Ok(())
    }
}

/// A range gives each order of magnitude the same chance, and favours round numbers.
fn draw(noise: &mut Noise, before: &Params, domain: &Domain) -> i64 {
    let last = domain.last_index();
    let anywhere = noise.next() % last.saturating_add(1);
    if matches!(domain, Domain::List(_)) {
        return domain.nth(anywhere);
    }
    let mut bits_of = |it: u64| noise.next() % u64::from(it.max(1).ilog2() + 1);
    let value = domain.nth(anywhere >> bits_of(last));
    let low_bits = bits_of(value.unsigned_abs()).min(62);
    let round = value >> low_bits << low_bits;
    domain.nearest(match noise.next() % 8 {
        0 | 1 => round,
        2 => round.saturating_sub(1),
        3 => round.saturating_add(1),
        4 if !before.is_empty() => before[noise.next() as usize % before.len()].1,
        _ => value,
    })
}
