//! `a * x + y` in f16, with the product and the sum each rounded.

use half::f16;

use crate::Case;
use crate::float::{multiply, narrow, random_halves};

/// One problem on random values.
#[derive(Clone, Copy, Debug)]
pub struct Axpy {
    /// A multiple of 4.
    pub len: usize,
    pub seed: u64,
}

impl Axpy {
    pub fn case(&self) -> Case {
        let Self { len, seed } = *self;
        assert!(len.is_multiple_of(4), "{len} halves are not whole quads");
        let values = random_halves(2 * len + 1, 4.0, seed);
        let (a, (x, y)) = (values[0], values[1..].split_at(len));
        let axpy = |(&x, y): (&f16, &f16)| narrow(multiply(a, x).to_f64() + y.to_f64());
        let expected: Vec<f16> = x.iter().zip(y).map(axpy).collect();
        let (quads, a) = (len / 4, a.to_f64());
        let text = format!(
            r#"# {len} halves.
entry = "axpy"
context = "all-workers"
vertex = [{{ ptr = "x" }}, {{ ptr = "y" }}, {{ ptr = "out" }}, {{ u32 = {quads} }}, {{ f16 = {a:?} }}]
apart = [["x", "y"]]

[buffers]
x = {{ file = "x.npy" }}
y = {{ file = "y.npy" }}
out = {{ dtype = "f16", len = {len} }}

[expect]
out = {{ file = "out.npy" }}
"#
        );
        Case::new(text).array("x", &[len], x).array("y", &[len], y).array("out", &[len], &expected)
    }
}
