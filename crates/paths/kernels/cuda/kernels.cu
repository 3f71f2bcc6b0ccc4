// The CUDA path. kernels.ptx is generated from this file; docs/paths.md has the calling convention.

#include <cuda_fp16.h>

constexpr unsigned WARP = 32, ALL_LANES = 0xffffffff;
constexpr unsigned PANEL = 16, WORKERS = 6, SEGMENTS = 3;
constexpr float LARGEST_HALF = 65504.0f;

enum Format : unsigned { ONE_FIVE_TWO, MIN_NORM, MAX_NORM };

struct Maximum {
  static constexpr float IDENTITY = -LARGEST_HALF;
  static __device__ float of(float a, float b) { return fmaxf(a, b); }
};

struct Sum {
  static constexpr float IDENTITY = 0.0f;
  static __device__ float of(float a, float b) { return a + b; }
};

template <class Op> __device__ float warp_reduce(float value) {
  for (unsigned distance = WARP / 2; distance > 0; distance /= 2)
    value = Op::of(value, __shfl_xor_sync(ALL_LANES, value, distance));
  return value;
}

// Every thread gets the result, for any whole number of warps. Each Op has its own shared slots,
// so one barrier is enough as long as a kernel uses it once.
template <class Op> __device__ float block_reduce(float value) {
  __shared__ float partial[WARP];
  const unsigned lane = threadIdx.x % WARP;
  value = warp_reduce<Op>(value);
  if (lane == 0) partial[threadIdx.x / WARP] = value;
  __syncthreads();
  return warp_reduce<Op>(lane < blockDim.x / WARP ? partial[lane] : Op::IDENTITY);
}

// A block for each row of each head.
extern "C" __global__ void softmax_native(__half *out, const __half *scores, unsigned rows,
                                          unsigned keys, float temperature) {
  const size_t start = (size_t(blockIdx.y) * rows + blockIdx.x) * keys;
  out += start;
  scores += start;

  float maximum = Maximum::IDENTITY;
  for (unsigned key = threadIdx.x; key < keys; key += blockDim.x)
    maximum = fmaxf(maximum, __half2float(scores[key]));
  maximum = block_reduce<Maximum>(maximum);

  // Subtracting before dividing keeps the precision of large scores.
  const auto weight = [=](unsigned key) {
    return expf((__half2float(scores[key]) - maximum) / temperature);
  };
  float sum = 0.0f;
  for (unsigned key = threadIdx.x; key < keys; key += blockDim.x) sum += weight(key);
  sum = block_reduce<Sum>(sum);

  for (unsigned key = threadIdx.x; key < keys; key += blockDim.x)
    out[key] = __float2half(weight(key) / sum);
}

// A block for each row. The _rn intrinsics keep the compiler from fusing the IPU's roundings away.
extern "C" __global__ void softmax_exact(__half *out, const __half *scores, const __half *exp_table,
                                         unsigned rows, unsigned keys, unsigned columns,
                                         float scale) {
  const unsigned row = blockIdx.x;
  const auto at = [=](unsigned key) { return (key / PANEL * rows + row) * PANEL + key % PANEL; };

  float maximum = Maximum::IDENTITY;
  for (unsigned key = threadIdx.x; key < keys; key += blockDim.x)
    maximum = fmaxf(maximum, __half2float(scores[at(key)]));
  maximum = block_reduce<Maximum>(maximum);

  // Whole panels use the scale rounded to f16, which makes both products exact.
  const float half_scale = __half2float(__float2half(scale));
  for (unsigned key = threadIdx.x; key < columns; key += blockDim.x) {
    const float factor = key < keys / PANEL * PANEL ? half_scale : scale;
    const float scaled = __fmul_rn(__half2float(scores[at(key)]), factor);
    const __half exponent = __float2half(__fsub_rn(__fmul_rn(maximum, factor), scaled));
    const unsigned magnitude = __half_as_ushort(exponent) & 0x7fff;
    out[at(key)] = key < keys ? exp_table[magnitude] : __ushort_as_half(0);
  }
  __syncthreads();
  if (threadIdx.x >= WARP) return;

  // Two lanes take the even and the odd keys of each segment, in order, as an IPU worker does.
  const bool split = keys >= 128 && rows % WORKERS >= 1 && rows % WORKERS <= 4;
  const unsigned length = split ? (columns / PANEL + SEGMENTS - 1) / SEGMENTS * PANEL : columns;
  const unsigned first = threadIdx.x / 2 * length, end = min(first + length, keys);
  float part = 0.0f;
  for (unsigned key = first + threadIdx.x % 2; key < end; key += 2)
    part = __fadd_rn(part, __half2float(out[at(key)]));
  part = __fadd_rn(part, __shfl_xor_sync(ALL_LANES, part, 1));
  float sum = 0.0f;
  for (unsigned segment = 0; segment < SEGMENTS; ++segment)
    sum = __fadd_rn(sum, __shfl_sync(ALL_LANES, part, 2 * segment));

  if (threadIdx.x == 0) {
    float *state = reinterpret_cast<float *>(out + rows * columns);
    state[row] = __fmul_rn(maximum, scale);
    state[rows + row] = sum;
  }
}

// A thread for each value.
extern "C" __global__ void cast_exact(unsigned char *out, const __half *values, unsigned count,
                                      Format format, unsigned shift, float scale) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;

  // The IPU saturates, and turns anything that is not finite into its one NaN. A product of two
  // finite halves is exact in f32.
  const float product = __fmul_rn(__half2float(values[index]), scale);
  const bool finite = isfinite(product);
  const float saturated = fminf(fmaxf(product, -LARGEST_HALF), LARGEST_HALF);
  unsigned bits = finite ? __half_as_ushort(__float2half(saturated)) : 0x7ece;

  // Doubling, on the bits: the top exponent holds ordinary numbers in this format.
  if (format == MAX_NORM && finite) bits += min(bits & 0x7fff, 0x400u);
  // Zero has no sign in this format.
  const bool negative = bits >= (format == MIN_NORM ? 0x8001 : 0x8000);
  out[index] = (bits >> shift & 0x7f) | (negative ? 0x80 : 0);
}
