//! Lays a case's scores out as a target's usual softmax takes them, and judges its probabilities.

use ipusim_float::Format;
use ipusim_run::{DType, ulp_distance};

use crate::{
    GoldenDistance, Measure, Platform, RowStatus,
    bound::{self, FLUSHED},
    call::{Argument, Call, KernelEntry, POISON, little_endian},
    workload::Softmax,
};

/// Rows of keys, indexed by three outer axes.
struct Tensor {
    /// Innermost first, so the keys come first.
    shape: [usize; 4],
    /// In bytes.
    strides: [usize; 4],
}

impl Tensor {
    /// Leaves `gap` elements after each row, each plane and each volume.
    fn new(shape: [usize; 4], element: usize, gap: usize) -> Self {
        let mut strides = [element; 4];
        for axis in 1..4 {
            strides[axis] = strides[axis - 1] * shape[axis - 1] + gap * element;
        }
        Self { shape, strides }
    }

    fn blank(&self) -> Vec<u8> {
        vec![POISON; self.shape[3] * self.strides[3]]
    }

    /// The bytes of a row.
    fn row(&self, mut row: usize) -> std::ops::Range<usize> {
        let mut start = 0;
        for axis in 1..4 {
            start += row % self.shape[axis] * self.strides[axis];
            row /= self.shape[axis];
        }
        start..start + self.shape[0] * self.strides[0]
    }
}

pub(crate) struct Native<'a> {
    softmax: &'a Softmax,
    target: Platform,
    format: Format,
    dtype: DType,
    scores: Tensor,
    out: Tensor,
}

impl<'a> Native<'a> {
    /// Rows are spread over as many outer axes as their number allows, so that each case also
    /// exercises SME2's strides and CUDA's heads.
    pub fn new(softmax: &'a Softmax, target: Platform) -> Self {
        let factor = |n: usize| (2..=n.min(256)).find(|&it| n.is_multiple_of(it)).unwrap_or(1);
        let heads = factor(softmax.rows);
        let planes = factor(softmax.rows / heads);
        let shape = [softmax.keys, softmax.rows / heads / planes, planes, heads];
        let (format, dtype, gaps) = match target {
            Platform::Sme2 => (Format::F32, DType::F32, [3, 1]),
            Platform::Wasm => (Format::F32, DType::F32, [0, 0]),
            Platform::Cuda => (Format::F16, DType::F16, [0, 0]),
        };
        let [scores, out] = gaps.map(|gap| Tensor::new(shape, dtype.size(), gap));
        Self { softmax, target, format, dtype, scores, out }
    }

    pub fn call(&self) -> Call {
        let Softmax { rows, keys, scale, .. } = *self.softmax;
        let heads = self.out.shape[3];
        let words = |words: [usize; 4]| {
            Argument::buffer(words.map(|word| (word as u64).to_le_bytes()).as_flattened())
        };
        let count = Argument::count;
        let mut arguments =
            vec![Argument::buffer(self.out.blank()), Argument::buffer(self.input())];
        arguments.extend(match self.target {
            Platform::Sme2 => vec![
                words(self.out.shape),
                words(self.scores.strides),
                words(self.out.strides),
                Argument::F32(scale),
            ],
            Platform::Wasm => vec![count(rows), count(keys), Argument::F32(scale)],
            Platform::Cuda => vec![count(rows / heads), count(keys), Argument::F32(scale.recip())],
        });
        Call {
            entry: KernelEntry::SoftmaxNative,
            arguments,
            grid: [(rows / heads) as u32, heads as u32],
        }
    }

    fn input(&self) -> Vec<u8> {
        let (mut bytes, size) = (self.scores.blank(), self.dtype.size());
        for row in 0..self.softmax.rows {
            let slots = bytes[self.scores.row(row)].chunks_mut(size);
            for (slot, score) in slots.zip(self.softmax.row(&self.softmax.scores, row)) {
                slot.copy_from_slice(&self.format.from_f64(score).to_le_bytes()[..size]);
            }
        }
        bytes
    }

    pub fn judge(&self, output: &[u8]) -> Measure {
        let mut measure =
            Measure { status: RowStatus::Passed, max_ulp: Some(0), ..Measure::default() };
        let mut gaps = output.to_vec();
        for row in 0..self.softmax.rows {
            let elements = output[self.out.row(row)].chunks(self.dtype.size());
            let results: Vec<u32> = elements.map(|bytes| little_endian(bytes) as u32).collect();
            let scores = self.softmax.row(&self.softmax.scores, row);
            let reference = bound::ReferenceRow::new(&scores, self.softmax.scale);
            self.against_f64(row, &results, &reference, &mut measure);
            self.against_golden(row, &results, &reference, &mut measure);
            gaps[self.out.row(row)].fill(POISON);
        }
        if let Some(at) = gaps.iter().position(|&byte| byte != POISON) {
            fail(&mut measure, || format!("byte {at} of the output was written, but is in no row"));
        }
        measure
    }

    fn against_f64(
        &self,
        row: usize,
        results: &[u32],
        exact: &bound::ReferenceRow,
        measure: &mut Measure,
    ) {
        for (key, (&bits, reference)) in results.iter().zip(&exact.keys).enumerate() {
            let (value, wanted) = (self.format.to_f64(bits), reference.probability);
            if wanted < FLUSHED && value.abs() < FLUSHED {
                continue;
            }
            let ulp = ulp_distance(self.dtype, self.format.from_f64(wanted).into(), bits.into());
            if ulp.unwrap_or(u64::MAX) > measure.badness().1 {
                (measure.max_ulp, measure.at) = (ulp, Some(format!("row {row}, key {key}")));
            }
            let limit = reference.ulp_limit(self.format);
            if ulp.is_none_or(|ulp| ulp > limit) {
                fail(measure, || {
                    format!(
                        "row {row}, key {key} is {:?}, more than {limit} ulp from the {:?} of an \
                         f64 softmax",
                        value as f32, wanted as f32
                    )
                });
            }
        }
    }

    fn against_golden(
        &self,
        row: usize,
        results: &[u32],
        exact: &bound::ReferenceRow,
        measure: &mut Measure,
    ) {
        let Some(weights) = &self.softmax.weights else { return };
        let weights = self.softmax.row(weights, row);
        let sum: f64 = weights.iter().sum();
        for (key, (&bits, reference)) in results.iter().zip(&exact.keys).enumerate() {
            let (value, wanted) = (self.format.to_f64(bits), weights[key] / sum);
            let (error, bound) =
                ((value - wanted).abs(), exact.golden_bound(reference, sum, self.format));
            if error.is_finite() {
                let GoldenDistance { max_error, share_of_bound } =
                    measure.golden.get_or_insert_default();
                *max_error = max_error.max(error);
                *share_of_bound = share_of_bound.max(error / bound);
            }
            if !error.is_finite() || error > bound {
                fail(measure, || {
                    format!(
                        "row {row}, key {key} is {:?}, more than {bound:.1e} from the expected \
                         weight's share of its row, {:?}",
                        value as f32, wanted as f32
                    )
                });
            }
        }
    }
}

/// Keeps the first reason.
fn fail(measure: &mut Measure, reason: impl FnOnce() -> String) {
    measure.status = RowStatus::Mismatch;
    measure.detail.get_or_insert_with(reason);
}
