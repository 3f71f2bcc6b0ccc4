//! `C += A B` as the AMP unit computes it, from f16 or f8 inputs into f16.

use half::f16;

use crate::Case;
use crate::float::{Quarter, narrow, random_halves};

/// Columns of C in a panel.
pub const PANEL_COLUMNS: usize = 16;

/// AMP works through a panel's depth in this many dot products.
const PHASES: usize = 4;

/// The type of A and B.
#[derive(Clone, Copy, Debug)]
pub enum Inputs {
    F16,
    /// Every product is multiplied by 2^`scale`.
    F8 {
        a: Quarter,
        b: Quarter,
        scale: i32,
    },
}

impl Inputs {
    /// Elements of depth in a panel.
    pub fn panel_depth(self) -> usize {
        match self {
            Self::F16 => 16,
            Self::F8 { .. } => 32,
        }
    }
}

/// One product of random matrices. Any number of rows will do; the other sizes are whole panels.
#[derive(Clone, Copy, Debug)]
pub struct Matmul {
    pub inputs: Inputs,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub seed: u64,
}

impl Matmul {
    /// From A as `[row][depth]`, B as `[column][depth]` and C as `[row][column]`.
    fn expected(&self, a: &[f64], b: &[f64], c: &[f16], scale: i32) -> Vec<f16> {
        let panel = self.inputs.panel_depth();
        let element = |row: &[f64], column: &[f64], start: f16| {
            row.chunks(panel).zip(column.chunks(panel)).fold(start, |partial, (x, y)| {
                let phases = x.chunks(panel / PHASES).zip(y.chunks(panel / PHASES));
                let dots = phases.map(|(x, y)| exact_dot(x, y) * 2f32.powi(scale));
                narrow(dots.fold(partial.to_f32(), |sum, dot| sum + dot).into())
            })
        };
        let pairs = a.chunks(self.depth).flat_map(|x| b.chunks(self.depth).map(move |y| (x, y)));
        pairs.zip(c).map(|((row, column), &start)| element(row, column, start)).collect()
    }

    pub fn case(&self) -> Case {
        let Self { inputs, rows, depth, columns, seed } = *self;
        assert!(depth > 0 && depth.is_multiple_of(inputs.panel_depth()), "depth {depth}");
        assert!(columns > 0 && columns.is_multiple_of(PANEL_COLUMNS), "{columns} columns");
        let (a_seed, b_seed) = (seed.wrapping_add(1), seed.wrapping_add(2));
        let c = random_halves(rows * columns, 1.0, seed);
        let (case, expected) = match inputs {
            Inputs::F16 => {
                let a = random_halves(rows * depth, 1.0, a_seed);
                let b = random_halves(columns * depth, 1.0, b_seed);
                let [x, y] = [&a, &b].map(|m| m.iter().map(|v| v.to_f64()).collect::<Vec<_>>());
                (self.with_inputs("f16", "", &a, &b), self.expected(&x, &y, &c, 0))
            }
            Inputs::F8 { a: a_format, b: b_format, scale } => {
                let a = a_format.random(rows * depth, a_seed);
                let b = b_format.random(columns * depth, b_seed);
                let [x, y] = [(&a, a_format), (&b, b_format)]
                    .map(|(m, format)| m.iter().map(|&v| format.to_f64(v)).collect::<Vec<_>>());
                let formats = (a_format as u32) << 1 | b_format as u32;
                let fields = format!("  {{ u32 = {formats} }},\n  {{ i32 = {scale} }},\n");
                (self.with_inputs("f8", &fields, &a, &b), self.expected(&x, &y, &c, scale))
            }
        };
        let shape = [columns / PANEL_COLUMNS, rows, PANEL_COLUMNS];
        case.array("c", &shape, &to_panels(&c, columns, PANEL_COLUMNS)).array(
            "expected",
            &shape,
            &to_panels(&expected, columns, PANEL_COLUMNS),
        )
    }

    fn with_inputs<T>(&self, kind: &str, more_fields: &str, a: &[T], b: &[T]) -> Case
    where
        T: Copy + npyz::AutoSerialize,
    {
        let Self { inputs, rows, depth, columns, .. } = *self;
        let panel = inputs.panel_depth();
        let (depth_panels, column_panels) = (depth / panel, columns / PANEL_COLUMNS);
        let text = format!(
            r#"# {rows} x {depth} times {depth} x {columns}, from {inputs:?}.
entry = "matmul_{kind}"
vertex = [
  {{ ptr = "a" }},
  {{ ptr = "b" }},
  {{ ptr = "c" }},
  {{ u32 = {rows} }},
  {{ u32 = {depth_panels} }},
  {{ u32 = {column_panels} }},
{more_fields}]

[buffers]
a = {{ file = "a.npy" }}
b = {{ file = "b.npy" }}
c = {{ file = "c.npy", interleaved = true }}

[expect]
c = {{ file = "expected.npy" }}
"#
        );
        let blocks: Vec<T> =
            b.chunks(PANEL_COLUMNS * depth).flat_map(|b| to_panels(b, depth, panel)).collect();
        Case::new(text).array("a", &[depth_panels, rows, panel], &to_panels(a, depth, panel)).array(
            "b",
            &[column_panels, depth_panels, PANEL_COLUMNS, panel],
            &blocks,
        )
    }
}

/// Reorders `[row][width]` into `[panel][row][panel_width]`.
fn to_panels<T: Copy>(matrix: &[T], width: usize, panel_width: usize) -> Vec<T> {
    let panel = |first| matrix.chunks(width).flat_map(move |row| &row[first..first + panel_width]);
    (0..width).step_by(panel_width).flat_map(panel).copied().collect()
}

/// Rounded once. A product of halves is a whole multiple of 2^-48, so integers add them exactly.
fn exact_dot(x: &[f64], y: &[f64]) -> f32 {
    const ONE: f64 = (1u64 << 48) as f64;
    let sum: i128 = x.iter().zip(y).map(|(x, y)| (x * y * ONE) as i128).sum();
    sum as f32 / ONE as f32
}
