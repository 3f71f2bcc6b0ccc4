//! `[params]` and `require`: the shapes that one case stands for.

use ipusim_program::Refusal;
use serde_json::{Value as Json, json};

use super::{
    document::{Entry, Node, Table, Value, parse_number},
    reader::Reader,
    setting::{self, Keys, MAX_ENTRIES, Setting, Written, keys},
    write::Writer,
};

const MAX_PARAMS: usize = 64;

/// The code of the refusal of a combination that the case rules out.
pub(super) const UNMET: &str = "unmet";

/// Parameters and their values, in the order of the case.
pub type Params = Vec<(String, i64)>;

/// `n=59,unroll=1`
pub fn show_params(params: &[(String, i64)]) -> String {
    params.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(",")
}

/// The values that a parameter may take, given those above it. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The first is the default.
    List(Vec<i64>),
    /// `min`, `min + step` and so on, up to `max`.
    Range { min: i64, max: i64, step: i64, default: i64 },
}

impl Domain {
    pub fn default_value(&self) -> i64 {
        match *self {
            Domain::List(ref values) => values[0],
            Domain::Range { default, .. } => default,
        }
    }

    /// The index of the last value.
    pub fn last_index(&self) -> u64 {
        match *self {
            Domain::List(ref values) => values.len() as u64 - 1,
            Domain::Range { min, max, step, .. } => max.abs_diff(min) / step as u64,
        }
    }

    /// The value at an index, or else the last.
    pub fn nth(&self, index: u64) -> i64 {
        let index = index.min(self.last_index());
        match *self {
            Domain::List(ref values) => values[index as usize],
            Domain::Range { min, step, .. } => min.wrapping_add_unsigned(index * step as u64),
        }
    }

    /// `value` if it is in the domain, or else one near it.
    pub fn nearest(&self, value: i64) -> i64 {
        match *self {
            Domain::List(ref values) => {
                values.iter().copied().min_by_key(|it| it.abs_diff(value)).unwrap_or(value)
            }
            Domain::Range { min, step, .. } => self.nth(value.max(min).abs_diff(min) / step as u64),
        }
    }
}

/// Chooses the value of a parameter, from its name and its domain.
pub type Chooser<'a> = &'a mut dyn FnMut(&str, &Domain) -> i64;

/// The keys that are read before all others.
#[derive(Default)]
pub(super) struct ParamKeys {
    params: Option<Node>,
    require: Option<Node>,
    seed: u64,
}

keys!(ParamKeys {
    /// Integers for expressions: each a constant, a list, `{ min, max, step, default }` or an expression.
    params = params,
    /// Expressions that every combination of the parameters must meet.
    require = require,
    /// What `random` contents follow from. The default is 0.
    seed = seed,
});

#[derive(Default)]
struct RangeKeys {
    min: Option<i64>,
    max: Option<i64>,
    step: Option<i64>,
    default: Option<i64>,
}

keys!(RangeKeys {
    /// The least value.
    min = min,
    /// The greatest value.
    max = max,
    /// The distance between values. The default is 1.
    step = step,
    /// The value that `run` takes. The default is `min`.
    default = default,
});

/// Gives `reader` the parameters and the seed, and checks the requirements. Returns the parameters
/// that are not derived. Those in `fixed` are not chosen.
pub(super) fn bind(
    root: Table,
    fixed: &[(String, i64)],
    choose: Chooser,
    reader: &mut Reader,
) -> Result<Params, Refusal> {
    let entries = root.read("params", Node::entries)?.unwrap_or_default();
    if let Some(extra) = entries.get(MAX_PARAMS) {
        return Err(extra.node.refuse(format!("a case has at most {MAX_PARAMS} parameters")));
    }
    let requirements = root.read("require", |it| Ok(it.items()))?.unwrap_or_default();
    if let Some(extra) = requirements.get(MAX_ENTRIES) {
        return Err(extra.refuse(format!("a case has at most {MAX_ENTRIES} requirements")));
    }
    let unmet = |requirement: &Node, free: &Params| {
        let message = format!("this requirement does not hold for {}", show_params(free));
        let help = "choose other values with `-p`, or change a `default`";
        requirement.refuse(message).help(help).code(UNMET)
    };
    let mut free = Params::new();
    for entry in entries {
        let Entry { key: name, node, .. } = entry;
        let explain =
            |refusal: Refusal| refusal.at(&node.span).within(format!("parameter `{name}`"));
        let domain = domain(entry, reader).map_err(explain)?;
        let given = fixed.iter().rfind(|(known, _)| known == name).map(|&(_, value)| value);
        let chosen = given.or_else(|| domain.map(|domain| choose(name, &domain)));
        free.extend(chosen.map(|value| (name.clone(), value)));
        // A requirement such as `d != 0` guards what is derived from `d`.
        let value = chosen.map_or_else(|| reader.integer(node), Ok).map_err(|refusal| {
            let broken = requirements.iter().find(|it| matches!(reader.integer(it), Ok(0i128)));
            broken.map_or_else(|| explain(refusal), |it| unmet(it, &free))
        })?;
        reader.params.push((name.clone(), value));
    }
    let mut keys = ParamKeys::default();
    keys.read_keys(root, reader)?;
    reader.seed = keys.seed;
    for requirement in requirements {
        if reader.integer::<i128>(requirement)? == 0 {
            return Err(unmet(requirement, &free));
        }
    }
    Ok(free)
}

/// `None` for a parameter that is derived.
fn domain(entry: &Entry, reader: &mut Reader) -> Result<Option<Domain>, Refusal> {
    let Entry { key: name, node, span } = entry;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name || parse_number(name).is_some() {
        return Err(Refusal::new("an expression could not use this name").at(span));
    }
    if name == "require" {
        let refusal = Refusal::new("`require` is below [params], so TOML puts it in that table");
        return Err(refusal.help("move it above the first [table]").at(span));
    }
    Ok(Some(match &node.value {
        Value::Text(_) => return Ok(None),
        Value::Table(_) => range(setting::read_table(node, reader)?, node)?,
        _ if (1..=MAX_ENTRIES).contains(&node.items().len()) => Domain::List(
            node.items().iter().map(|it| reader.integer(it)).collect::<Result<_, _>>()?,
        ),
        _ => return Err(node.refuse(format!("a list has 1 to {MAX_ENTRIES} values"))),
    }))
}

fn range(keys: RangeKeys, node: &Node) -> Result<Domain, Refusal> {
    let (Some(min), Some(max)) = (keys.min, keys.max) else {
        return Err(Refusal::new("a range needs `min` and `max`"));
    };
    let (step, default) = (keys.step.unwrap_or(1), keys.default.unwrap_or(min));
    // An end that depends on other parameters may leave out the default, or everything.
    let moves = ["min", "max", "step"].iter().any(|key| node.find(key).text().is_ok());
    if step < 1 {
        return Err(node.find("step").refuse("`step` must be 1 or more"));
    } else if min > max {
        let refusal = Refusal::new(format!("there are no values from {min} to {max}"));
        return Err(if moves { refusal.code(UNMET) } else { refusal });
    }
    let nearest = Domain::Range { min, max, step, default }.nearest(default);
    if nearest != default && !moves {
        let steps = if step == 1 { String::new() } else { format!(" in steps of {step}") };
        return Err(node
            .find("default")
            .refuse(format!("{default} is not among {min} to {max}{steps}")));
    }
    Ok(Domain::Range { min, max, step, default: nearest })
}

/// Values that are set from outside a case.
impl Setting for Params {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let value = |it: &Entry| Ok((it.key.clone(), reader.integer(&it.node)?));
        node.entries()?.iter().map(value).collect()
    }

    fn write(&self, _: &Writer) -> Written {
        setting::write_named(self.iter().map(|(name, value)| (name, Ok(Some((*value).into())))))
    }

    fn schema() -> Json {
        setting::named_schema(json!({ "type": "integer" }))
    }
}
