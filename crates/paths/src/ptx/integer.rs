//! Integer, bit and predicate instructions. Operands are widened to `i128`, where nothing overflows
//! that matters.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Type, TypeClass, instruction::Function, opcode::Opcode};

/// Each comparison, as the orderings for which it holds.
pub(super) const RELATIONS: [(&str, &[Ordering]); 6] = [
    ("eq", &[Equal]),
    ("ne", &[Less, Greater]),
    ("lt", &[Less]),
    ("le", &[Less, Equal]),
    ("gt", &[Greater]),
    ("ge", &[Greater, Equal]),
];

pub(super) fn function(opcode: &mut Opcode, of: Type) -> Option<Function> {
    let on_values = |arity, apply: fn(i128, i128) -> i128| {
        Function::new(arity, move |[a, b, ..]| apply(of.value(a), of.value(b)) as u64)
    };
    // A shift's count is always a `u32`, and may exceed the width.
    let count = move |register: u64| (register as u32).min(of.bits);
    Some(match (opcode.name, of.is_number()) {
        ("add", true) => on_values(2, |a, b| a + b),
        ("sub", true) => on_values(2, |a, b| a - b),
        ("min", true) => on_values(2, i128::min),
        ("max", true) => on_values(2, i128::max),
        ("neg", true) => on_values(1, |a, _| -a),
        ("abs", true) => on_values(1, |a, _| a.abs()),
        // PTX leaves division by zero to the machine.
        ("div", true) => on_values(2, |a, b| a.checked_div(b).unwrap_or(-1)),
        ("rem", true) => on_values(2, |a, b| a.checked_rem(b).unwrap_or(-1)),
        ("mul" | "mad", true) => multiply(opcode, of)?,
        ("and", false) => on_values(2, |a, b| a & b),
        ("or", false) => on_values(2, |a, b| a | b),
        ("xor", false) => on_values(2, |a, b| a ^ b),
        ("not", false) => on_values(1, |a, _| !a),
        ("popc", false) => on_values(1, |a, _| a.count_ones().into()),
        ("clz", false) => {
            Function::new(1, move |[a, ..]| (of.cut(a).leading_zeros() + of.bits - 64).into())
        }
        ("shl", false) => Function::new(2, move |[a, b, ..]| (of.value(a) << count(b)) as u64),
        ("shr", _) => Function::new(2, move |[a, b, ..]| (of.value(a) >> count(b)) as u64),
        ("bfe", true) if of.bits == 32 => Function::new(3, move |it| extract_field(of, it)),
        ("bfi", false) if of.bits >= 32 => Function::new(4, move |it| insert_field(of, it)),
        ("prmt", false) if of.bits == 32 => Function::new(3, permute),
        ("setp", _) => {
            let holds = opcode.choose(&RELATIONS)?;
            Function::new(2, move |[a, b, ..]| {
                holds.contains(&of.value(a).cmp(&of.value(b))).into()
            })
        }
        _ => return None,
    })
}

pub(super) fn convert(opcode: &mut Opcode, to: Type, from: Type) -> Function {
    let saturate = opcode.take("sat");
    Function::new(1, move |[a, ..]| {
        let value = from.value(a);
        to.value(if saturate { to.saturate(value) } else { value } as u64) as u64
    })
}

fn multiply(opcode: &mut Opcode, of: Type) -> Option<Function> {
    let dropped = opcode.choose(&[("lo", 0), ("wide", 0), ("hi", of.bits)])?;
    // `mul` has no third source, which then reads as zero.
    Some(Function::new(if opcode.name == "mad" { 3 } else { 2 }, move |[a, b, addend, _]| {
        ((of.value(a).wrapping_mul(of.value(b)) >> dropped) as u64).wrapping_add(addend)
    }))
}

/// A field's position and length, cut to the width of the type.
fn field(of: Type, position: u64, length: u64) -> (u32, u32) {
    let bounded = |value: u64| if of.bits == 32 { value as u32 & 0xff } else { value as u32 };
    let position = bounded(position).min(of.bits);
    (position, bounded(length).min(of.bits))
}

fn extract_field(of: Type, [source, position, length, _]: [u64; 4]) -> u64 {
    match field(of, position, length) {
        (_, 0) => 0,
        (position, bits) => Type { bits, ..of }.value((of.value(source) >> position) as u64) as u64,
    }
}

fn insert_field(of: Type, [source, base, position, length]: [u64; 4]) -> u64 {
    let (position, length) = field(of, position, length);
    let mask = (((1u128 << length) - 1) << position) as u64;
    source.unbounded_shl(position) & mask | base & !mask
}

/// Each of four selectors picks one of eight bytes, or with its top bit, that byte's sign.
fn permute([low, high, selectors, _]: [u64; 4]) -> u64 {
    let bytes = (high << 32 | Type { kind: TypeClass::Bits, bits: 32 }.cut(low)).to_le_bytes();
    let pick = |selector: u64| match bytes[selector as usize & 7] {
        byte if selector & 8 == 0 => byte,
        byte => (byte.cast_signed() >> 7).cast_unsigned(),
    };
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| pick(selectors >> shift))).into()
}
