//! Expressions: parsed from text, bound to the names of one spot in the program, and then evaluated
//! as often as a condition needs.

mod arithmetic;
mod parse;
mod scope;

use ipusim_run::{Array, DType};
use ipusim_tile::{Context, Tile};

use self::arithmetic::{Operator, Unary};
use crate::{
    Place,
    error::{Error, Result, refuse},
};

pub(crate) use self::{
    arithmetic::Number,
    parse::is_in_word,
    scope::{Scope, register_group},
};

#[derive(Clone, Debug)]
enum Term {
    Number(Number),
    /// Only until it is bound.
    Name(String),
    Place(Place),
    Cycle,
    Worker,
    Unary(Unary),
    Binary(&'static Operator),
    Index,
    Member(String),
    Repeat,
    Address,
    /// What is at an address.
    Contents(DType),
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
pub struct Value {
    /// A single number has no axes.
    pub data: Array,
    /// `None` if it was computed.
    pub place: Option<Place>,
}

/// An expression whose names have been looked up.
#[derive(Clone, Debug)]
pub(crate) struct Bound(Vec<Term>);

/// A result that has not been read from the tile yet.
pub(crate) enum Operand {
    Number(Number),
    Place(Place),
}

impl Operand {
    /// An array in memory stands for its address, as in C.
    pub fn number(self, tile: &Tile) -> Result<Number> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Place(place) if place.shape.is_empty() => {
                let bits = place.read(tile)?.bits().next().unwrap_or(0);
                Ok(Number::of(place.dtype, bits))
            }
            Self::Place(place) => match place.address() {
                Some(address) => Ok(Number::Integer(address.into())),
                None => refuse!("that has several elements; pick one, as in `$a0:1[0]`"),
            },
        }
    }

    /// Where it is, if that is in memory, or else its value.
    pub fn address(self, tile: &Tile) -> Result<u32> {
        match self {
            Self::Place(place) if place.address().is_some() => Ok(place.offset),
            other => other.number(tile)?.word(),
        }
    }

    pub fn place(self) -> Result<Place> {
        match self {
            Self::Place(place) => Ok(place),
            Self::Number(_) => {
                refuse!(
                    "that is a number, not a register or memory; for an address, write `*ADDRESS`"
                )
            }
        }
    }

    pub fn value(self, tile: &Tile) -> Result<Value> {
        Ok(match self {
            Self::Number(number) => Value { data: number.to_array(), place: None },
            Self::Place(place) => Value { data: place.read(tile)?, place: Some(place) },
        })
    }
}

impl Bound {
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

    pub fn evaluate(&self, tile: &Tile, context: Context) -> Result<Operand> {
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
    stack: &mut Vec<Result<Operand>>,
    tile: &Tile,
    context: Context,
) -> Result<Operand> {
    let mut pop = || stack.pop().expect("the parser put the operands first");
    let number = |operand: Result<Operand>| operand?.number(tile);
    let integer = |value: i64| Operand::Number(Number::Integer(value));
    Ok(match term {
        Term::Number(number) => Operand::Number(*number),
        Term::Name(_) => unreachable!("binding leaves no names"),
        Term::Place(place) => Operand::Place(Place { context, ..place.clone() }),
        Term::Cycle => integer(tile.cycle() as i64),
        Term::Worker if context == Context::SUPERVISOR => integer(-1),
        Term::Worker => integer(context.index() as i64),
        Term::Unary(operator) => Operand::Number(operator.apply(number(pop())?)?),
        Term::Binary(operator) => {
            let (y, x) = (pop(), pop());
            Operand::Number(operator.apply(number(x)?, number(y))?)
        }
        Term::Index => {
            let (index, array) = (pop(), pop());
            Operand::Place(array?.place()?.index(number(index)?.integer()?)?)
        }
        Term::Repeat => {
            let (count, first) = (pop(), pop());
            Operand::Place(first?.place()?.repeat(number(count)?.integer()?)?)
        }
        Term::Member(name) => Operand::Place(pop()?.place()?.member(name)?),
        Term::Address => match pop()? {
            // A code label is its address already.
            label @ Operand::Number(_) => label,
            Operand::Place(place) => {
                let address =
                    place.address().ok_or_else(|| Error::new("a register has no address"));
                integer(address?.into())
            }
        },
        Term::Contents(dtype) => Operand::Place(Place::memory(number(pop())?.word()?, *dtype, &[])),
    })
}
