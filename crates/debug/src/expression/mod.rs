//! Expressions: parsed from text, bound to the names of one spot in the program, and then evaluated
//! as often as a condition needs.

mod arithmetic;
mod parse;
mod scope;
mod selection;

use ipusim_run::{Array, DType};
use ipusim_tile::{Context, Tile};

use self::{
    arithmetic::{Operator, Unary},
    selection::{Pick, Selection},
};
use crate::{
    TypedPlace,
    error::{Error, Result, refuse},
};

pub(crate) use self::{
    arithmetic::Scalar,
    parse::{first_expression, is_in_word},
    scope::{Scope, register_group},
};

#[derive(Clone, Debug)]
enum Term {
    Number(Scalar),
    /// Only until it is bound.
    Name(String),
    Place(TypedPlace),
    Cycle,
    Worker,
    Unary(Unary),
    Binary(&'static Operator),
    /// One for each axis, after the array and all their bounds.
    Subscripts(Vec<Subscript>),
    Member(String),
    Repeat,
    Address,
    /// What is at an address.
    Contents(DType),
}

#[derive(Clone, Copy, Debug)]
enum Subscript {
    Index,
    Slice { has_end: bool },
}

/// An expression whose names mean nothing yet.
#[derive(Clone, Debug)]
pub struct Expression(Vec<Term>);

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        parse::parse(text).map(Self)
    }
}

/// What an expression came to.
#[derive(Clone, Debug)]
pub struct Evaluated {
    /// A single number has no axes.
    pub data: Array,
    /// `None` if it was computed, or gathered from several places.
    pub place: Option<TypedPlace>,
}

/// An expression whose names have been looked up.
#[derive(Clone, Debug)]
pub(crate) struct BoundExpression(Vec<Term>);

/// A result that has not been read from the tile yet.
pub(crate) enum LazyValue {
    Number(Scalar),
    Place(TypedPlace),
    /// A column, or another slice with gaps.
    Scattered(Selection),
}

impl LazyValue {
    /// An array in memory stands for its address, as in C.
    pub fn number(self, tile: &Tile) -> Result<Scalar> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Place(place) if place.shape.is_empty() => {
                let bits = place.read(tile)?.bits().next().unwrap_or(0);
                Ok(Scalar::of(place.dtype, bits))
            }
            Self::Place(place) => match place.address() {
                Some(address) => Ok(Scalar::Integer(address.into())),
                None => refuse!("that has several elements; pick one, as in `$a0:1[0]`"),
            },
            Self::Scattered(_) => refuse!("that has several elements; pick one"),
        }
    }

    /// Where it is, if that is in memory, or else its value.
    pub fn address(self, tile: &Tile) -> Result<u32> {
        match self {
            Self::Place(place) if place.address().is_some() => Ok(place.offset),
            other => other.number(tile)?.word(),
        }
    }

    pub fn place(self) -> Result<TypedPlace> {
        match self {
            Self::Place(place) => Ok(place),
            Self::Scattered(_) => refuse!(
                "that slice has gaps, so it can only be shown, watched, dumped or compared; \
                 pick a row or an element"
            ),
            Self::Number(_) => {
                refuse!(
                    "that is a number, not a register or memory; for an address, write `*ADDRESS`"
                )
            }
        }
    }

    pub fn value(self, tile: &Tile) -> Result<Evaluated> {
        Ok(match self {
            Self::Number(number) => Evaluated { data: number.to_array(), place: None },
            Self::Place(place) => Evaluated { data: place.read(tile)?, place: Some(place) },
            Self::Scattered(parts) => Evaluated { data: parts.read(tile)?, place: None },
        })
    }
}

impl BoundExpression {
    pub fn is_constant(&self) -> bool {
        self.0.iter().all(|term| !matches!(term, Term::Place(_) | Term::Contents(_) | Term::Cycle))
    }

    /// Whether it depends on nothing that another worker can change.
    pub fn is_private(&self) -> bool {
        self.0.iter().all(|term| match term {
            Term::Place(place) => !place.register_set().is_empty(),
            term => !matches!(term, Term::Contents(_) | Term::Cycle),
        })
    }

    pub fn holds(&self, tile: &Tile, context: Context) -> Result<bool> {
        Ok(self.evaluate(tile, context)?.number(tile)?.is_true())
    }

    pub fn evaluate(&self, tile: &Tile, context: Context) -> Result<LazyValue> {
        // Errors stay on the stack, so that `&&` and `||` can drop them.
        let mut stack = Vec::new();
        for term in &self.0 {
            let result = apply(term, &mut stack, tile, context);
            stack.push(result);
        }
        stack.pop().expect("an expression has a term")
    }
}

fn apply(
    term: &Term,
    stack: &mut Vec<Result<LazyValue>>,
    tile: &Tile,
    context: Context,
) -> Result<LazyValue> {
    let mut pop = || stack.pop().expect("the parser put the operands first");
    let number = |operand: Result<LazyValue>| operand?.number(tile);
    let integer = |value: i64| LazyValue::Number(Scalar::Integer(value));
    Ok(match term {
        Term::Number(number) => LazyValue::Number(*number),
        Term::Name(_) => unreachable!("binding leaves no names"),
        Term::Place(place) => LazyValue::Place(TypedPlace { context, ..place.clone() }),
        Term::Cycle => integer(tile.cycle() as i64),
        Term::Worker if context == Context::SUPERVISOR => integer(-1),
        Term::Worker => integer(context.index() as i64),
        Term::Unary(operator) => LazyValue::Number(operator.apply(number(pop())?)?),
        Term::Binary(operator) => {
            let (y, x) = (pop(), pop());
            LazyValue::Number(operator.apply(number(x)?, number(y))?)
        }
        Term::Subscripts(subscripts) => {
            let mut bound = || number(pop()).and_then(Scalar::integer);
            let pick = |subscript: &Subscript| match *subscript {
                Subscript::Index => bound().map(Pick::One),
                Subscript::Slice { has_end } => {
                    let (end, start) = (has_end.then(&mut bound), bound());
                    Ok(Pick::Range(start?, end.transpose()?))
                }
            };
            // Every operand leaves the stack before an error is passed on.
            let picks: Vec<_> = subscripts.iter().rev().map(pick).collect();
            let whole = Selection::of(pop()?.place()?);
            picks.into_iter().rev().try_fold(whole, |it, pick| it.pick(pick?))?.into()
        }
        Term::Repeat => {
            let (count, first) = (pop(), pop());
            LazyValue::Place(first?.place()?.repeat(number(count)?.integer()?)?)
        }
        Term::Member(name) => LazyValue::Place(pop()?.place()?.member(name)?),
        Term::Address => match pop()? {
            // A code label is its address already.
            label @ LazyValue::Number(_) => label,
            other => {
                let address =
                    other.place()?.address().ok_or_else(|| Error::new("a register has no address"));
                integer(address?.into())
            }
        },
        Term::Contents(dtype) => {
            LazyValue::Place(TypedPlace::memory(number(pop())?.word()?, *dtype, &[]))
        }
    })
}
