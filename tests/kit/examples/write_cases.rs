//! Rewrites the stored cases of the axpy, matmul and stochastic fixtures from their models.

use ipusim_testkit::axpy::Axpy;
use ipusim_testkit::fixtures;
use ipusim_testkit::float::Quarter::{F143, F152};
use ipusim_testkit::matmul::{Inputs, Matmul};
use ipusim_testkit::stochastic::StochasticCast;

fn main() {
    let matmul = |inputs, rows, depth, columns| {
        Matmul { inputs, rows, depth, columns, seed: 1 }.case().with_source("../matmul.S")
    };
    let cast = |problem: StochasticCast| problem.case().with_source("../stochastic_cast.S");
    for (folder, case) in [
        ("axpy/500", Axpy { len: 500, seed: 1 }.case().with_source("../axpy.S")),
        ("matmul/f16-40x48x32", matmul(Inputs::F16, 40, 48, 32)),
        ("matmul/f16-5x16x16", matmul(Inputs::F16, 5, 16, 16)),
        ("matmul/f8-26x64x32", matmul(Inputs::F8 { a: F143, b: F143, scale: -2 }, 26, 64, 32)),
        ("matmul/f8-mixed-15x32x16", matmul(Inputs::F8 { a: F152, b: F143, scale: 3 }, 15, 32, 16)),
        ("stochastic/constant", cast(StochasticCast { values: vec![1.0003; 96], seed: 2026 })),
        ("stochastic/whole-range", cast(StochasticCast::random(400, 1))),
    ] {
        case.write(&fixtures().join(folder));
    }
}
