//! The functions that only compute: libm, doubles and 64-bit integers.

use std::{cmp::Ordering, collections::BTreeMap, sync::LazyLock};

use ipusim_isa::Register;

/// The registers that carry arguments or a result, each file in order from its first.
#[derive(Clone, Copy, Default)]
pub struct Words {
    main: u8,
    aux: u8,
}

impl Words {
    fn next(&mut self, is_aux: bool) -> Register {
        let count = if is_aux { &mut self.aux } else { &mut self.main };
        *count += 1;
        if is_aux { Register::A(*count - 1) } else { Register::M(*count - 1) }
    }
}

/// A type as the calling convention passes it. A double is two integers, the low one first.
trait Argument {
    fn read(word: &mut dyn FnMut(bool) -> u32) -> Self;
}

trait Returned {
    const REGISTERS: &[Register];
    fn bits(self) -> u64;
}

macro_rules! passed {
    ($($type:ty: [$($register:expr),+] $is_aux:literal, $from:expr, $to:expr;)+) => {$(
        impl Argument for $type {
            fn read(word: &mut dyn FnMut(bool) -> u32) -> Self {
                let words = (0..Self::REGISTERS.len()).map(|it| u64::from(word($is_aux)) << (32 * it));
                $from(words.sum::<u64>())
            }
        }

        impl Returned for $type {
            const REGISTERS: &[Register] = &[$($register),+];
            fn bits(self) -> u64 {
                $to(self)
            }
        }
    )+};
}

// Hosts differ in the NaNs that they make, so there is only one.
passed! {
    u32: [Register::M(0)] false, |it| it as u32, u64::from;
    i32: [Register::M(0)] false, |it| it as i32, |it| it as u64;
    u64: [Register::M(0), Register::M(1)] false, u64::from, u64::from;
    i64: [Register::M(0), Register::M(1)] false, |it| it as i64, |it| it as u64;
    f32: [Register::A(0)] true, |it| f32::from_bits(it as u32),
        |it: f32| if it.is_nan() { 0x7fc0_0000 } else { it.to_bits().into() };
    f64: [Register::M(0), Register::M(1)] false, f64::from_bits,
        |it: f64| if it.is_nan() { 0x7ff8 << 48 } else { it.to_bits() };
}

impl<A: Argument, B: Argument> Argument for (A, B) {
    fn read(word: &mut dyn FnMut(bool) -> u32) -> Self {
        (A::read(word), B::read(word))
    }
}

type Body = dyn Fn(&mut dyn FnMut(bool) -> u32) -> u64 + Send + Sync;

pub struct Function {
    pub takes: Vec<Register>,
    pub gives: &'static [Register],
    body: Box<Body>,
}

impl Function {
    /// Each register of the result, with its value.
    pub fn call(&self, read: impl Fn(Register) -> u32) -> Vec<(Register, u32)> {
        let mut words = Words::default();
        let bits = (self.body)(&mut |is_aux| read(words.next(is_aux)));
        self.gives.iter().copied().zip([bits as u32, (bits >> 32) as u32]).collect()
    }
}

#[derive(Default)]
struct Table(BTreeMap<String, Function>);

impl Table {
    fn one<A: Argument, R: Returned>(
        &mut self,
        name: &str,
        function: impl Fn(A) -> R + Send + Sync + 'static,
    ) {
        let (mut words, mut takes) = (Words::default(), Vec::new());
        A::read(&mut |is_aux| {
            takes.push(words.next(is_aux));
            0
        });
        let body: Box<Body> = Box::new(move |word| function(A::read(word)).bits());
        self.0.insert(name.into(), Function { takes, gives: R::REGISTERS, body });
    }

    fn two<A: Argument, B: Argument, R: Returned>(
        &mut self,
        name: &str,
        function: impl Fn(A, B) -> R + Send + Sync + 'static,
    ) {
        self.one(name, move |(a, b)| function(a, b));
    }
}

pub static FUNCTIONS: LazyLock<BTreeMap<String, Function>> = LazyLock::new(|| {
    let mut table = Table::default();
    libm(&mut table);
    doubles(&mut table);
    long_integers(&mut table);
    quiet_comparisons(&mut table);
    table.0
});

fn libm(table: &mut Table) {
    use pxfm::*;
    macro_rules! both {
        ($arity:ident: $($name:literal $double:expr, $single:expr;)+) => {$(
            table.$arity($name, $double);
            table.$arity(concat!($name, "f"), $single);
        )+};
    }
    both! { one:
        "sin" f_sin, f_sinf;
        "cos" f_cos, f_cosf;
        "tan" f_tan, f_tanf;
        "asin" f_asin, f_asinf;
        "acos" f_acos, f_acosf;
        "atan" f_atan, f_atanf;
        "sinh" f_sinh, f_sinhf;
        "cosh" f_cosh, f_coshf;
        "tanh" f_tanh, f_tanhf;
        "asinh" f_asinh, f_asinhf;
        "acosh" f_acosh, f_acoshf;
        "atanh" f_atanh, f_atanhf;
        "exp" f_exp, f_expf;
        "exp2" f_exp2, f_exp2f;
        "exp10" f_exp10, f_exp10f;
        "expm1" f_expm1, f_expm1f;
        "log" f_log, f_logf;
        "log2" f_log2, f_log2f;
        "log10" f_log10, f_log10f;
        "log1p" f_log1p, f_log1pf;
        "cbrt" f_cbrt, f_cbrtf;
        "sqrt" f64::sqrt, f32::sqrt;
        "fabs" f64::abs, f32::abs;
        "floor" f64::floor, f32::floor;
        "ceil" f64::ceil, f32::ceil;
        "trunc" f64::trunc, f32::trunc;
        "round" f64::round, f32::round;
        "rint" f64::round_ties_even, f32::round_ties_even;
        "nearbyint" f64::round_ties_even, f32::round_ties_even;
    }
    both! { two:
        "pow" f_pow, f_powf;
        "atan2" f_atan2, f_atan2f;
        "hypot" f_hypot, f_hypotf;
        "fmod" |x: f64, y: f64| x % y, |x: f32, y: f32| x % y;
        "fmin" f64::min, f32::min;
        "fmax" f64::max, f32::max;
        "copysign" f64::copysign, f32::copysign;
    }
    table.two("fmaf", |(x, y): (f32, f32), z: f32| x.mul_add(y, z));
}

fn doubles(table: &mut Table) {
    table.two("__adddf3", |x: f64, y: f64| x + y);
    table.two("__subdf3", |x: f64, y: f64| x - y);
    table.two("__muldf3", |x: f64, y: f64| x * y);
    table.two("__divdf3", |x: f64, y: f64| x / y);
    table.one("__negdf2", |x: f64| -x);
    table.two("__unorddf2", |x: f64, y: f64| i32::from(x.is_nan() || y.is_nan()));
    // With a NaN, each gives the sign that makes its own test false.
    for (test, unordered) in [("eq", 1), ("ne", 1), ("lt", 1), ("le", 1), ("gt", -1), ("ge", -1)] {
        let compare = move |x: f64, y: f64| x.partial_cmp(&y).map_or(unordered, |it| it as i32);
        table.two(&format!("__{test}df2"), compare);
    }
    macro_rules! convert {
        ($($name:literal $from:ty => $to:ty),+) => { $(table.one($name, |x: $from| x as $to);)+ };
    }
    convert! {
        "__extendsfdf2" f32 => f64, "__truncdfsf2" f64 => f32,
        "__fixdfsi" f64 => i32, "__fixunsdfsi" f64 => u32,
        "__fixdfdi" f64 => i64, "__fixunsdfdi" f64 => u64,
        "__fixsfdi" f32 => i64, "__fixunssfdi" f32 => u64,
        "__floatsidf" i32 => f64, "__floatunsidf" u32 => f64,
        "__floatdidf" i64 => f64, "__floatundidf" u64 => f64,
        "__floatdisf" i64 => f32, "__floatundisf" u64 => f32
    }
}

/// Division by zero is as for 32 bits.
fn long_integers(table: &mut Table) {
    table.two("__muldi3", u64::wrapping_mul);
    table.two("__udivdi3", |x: u64, y: u64| x.checked_div(y).unwrap_or(0));
    table.two("__umoddi3", |x: u64, y: u64| x.checked_rem(y).unwrap_or(x));
    table.two("__divdi3", |x: i64, y: i64| if y == 0 { 0 } else { x.wrapping_div(y) });
    table.two("__moddi3", |x: i64, y: i64| if y == 0 { x } else { x.wrapping_rem(y) });
    table.two("__ashldi3", u64::wrapping_shl);
    table.two("__lshrdi3", u64::wrapping_shr);
    table.two("__ashrdi3", i64::wrapping_shr);
}

/// True is all ones. As on a tile, subnormals count as zero.
fn quiet_comparisons(table: &mut Table) {
    let mut add = |name: String, holds: fn(Ordering) -> bool, unordered: bool| {
        let flush = |x: f32| if x.is_subnormal() { 0.0 } else { x };
        table.two(&format!("__strict_f32cmp_{name}"), move |x: f32, y: f32| {
            -i32::from(flush(x).partial_cmp(&flush(y)).map_or(unordered, holds))
        });
    };
    add("ord".into(), |_| true, false);
    add("uno".into(), |_| false, true);
    for (name, holds) in [
        ("eq", Ordering::is_eq as fn(_) -> _),
        ("ne", Ordering::is_ne),
        ("lt", Ordering::is_lt),
        ("le", Ordering::is_le),
        ("gt", Ordering::is_gt),
        ("ge", Ordering::is_ge),
    ] {
        add(format!("o{name}"), holds, false);
        add(format!("u{name}"), holds, true);
    }
}
