"""What the kernels compute, rounding by rounding. Arguments are a case's buffers and parameters."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

WORKERS = 6
SOFTMAX_SCALE = np.float32(1 / 8)
CAST_SCALE = np.float16(1.25)


def axpy(x: Array, y: Array) -> Array:
    return np.asarray(np.float16(-1.5625) * x + y)


def scaled_bits(x: Array) -> Array:
    return np.asarray(x * CAST_SCALE).view("u2")


def one_five_two(x: Array) -> Array:
    return scaled_bits(x) >> 8


def min_norm(x: Array, shift: int) -> Array:
    return np.asarray(scaled_bits(x) >> shift & 0x7F | (x < 0) * 0x80)


def max_norm(x: Array) -> Array:
    """The bits of twice the value, where the top exponent is an ordinary one."""
    bits = scaled_bits(x)
    with np.errstate(over="ignore"):
        doubled = (bits.view("f2") * np.float16(2)).view("u2")
    return np.where(np.isinf(doubled.view("f2")), bits | 0x7C00, doubled) >> 8


def from_panels(panels: Array) -> Array:
    """[panel][row][16] as [row][column]."""
    return panels.transpose(1, 0, 2).reshape(panels.shape[1], -1)


def to_panels(matrix: Array) -> Array:
    return matrix.reshape(len(matrix), -1, 16).transpose(1, 0, 2)


def from_blocks(blocks: Array) -> Array:
    """[column panel][depth panel][16][16] as [column][depth]."""
    return np.concatenate([from_panels(panels) for panels in blocks])


def matmul(a: Array, b: Array, c: Array) -> Array:
    """Four products are added exactly, a panel's four such sums in f32, and panels in f16."""
    left, right, total = from_panels(a).astype("f8"), from_blocks(b).astype("f8"), from_panels(c)
    for panel in range(0, left.shape[1], 16):
        wide = total.astype("f4")
        for at in range(panel, panel + 16, 4):
            wide += (left[:, at : at + 4] @ right[:, at : at + 4].T).astype("f4")
        total = wide.astype("f2")
    return to_panels(total)


def maxima(scores: Array, keys: int) -> Array:
    return np.asarray(from_panels(scores)[:, :keys].max(axis=1).astype("f4") * SOFTMAX_SCALE)


def weights(scores: Array, keys: int) -> Array:
    exponents = from_panels(scores).astype("f4") * SOFTMAX_SCALE - maxima(scores, keys)[:, None]
    exponents[:, keys:] = -np.inf
    return to_panels(np.exp(exponents.astype("f2").astype("f8")).astype("f2"))


def sums(scores: Array, keys: int) -> Array:
    return np.asarray(weights(scores, keys).astype("f8").sum(axis=(0, 2)))


def attention(q: Array, k: Array, v: Array, scores: Array, out: Array, keys: int) -> Array:
    scores = matmul(q, k, scores)
    return np.asarray(matmul(weights(scores, keys), v, out) / sums(scores, keys)[:, None])


def textbook_attention(q: Array, k: Array, v: Array, keys: int) -> Array:
    """In f64, with no rounding on the way."""
    scores = from_panels(q).astype("f8") @ from_blocks(k)[:keys].T * SOFTMAX_SCALE
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return to_panels(shares / shares.sum(axis=1, keepdims=True) @ from_blocks(v)[:, :keys].T)


def rotate(word: int, places: int) -> int:
    return (word << places | word >> 64 - places) % 2**64


def generator(seed: int) -> Iterator[int]:
    """xoroshiro128aox, as writing `$PRNG_SEED` starts it."""
    low = ~seed % 2**32 << 32 | seed
    high = rotate(low, 13)
    while True:
        mixed, carry = low ^ high, low & high
        yield mixed ^ (rotate(carry, 1) | rotate(carry, 2))
        low, high = rotate(low, 55) ^ mixed ^ (mixed << 14) % 2**64, rotate(mixed, 36)


def stochastic(x: Array, quads: int, first_seed: int) -> Array:
    """Adds less than one f16 step of noise to the magnitude, and then rounds toward zero."""
    workers = [generator(first_seed + worker) for worker in range(WORKERS)]
    draws = np.array([next(workers[n // 2 % WORKERS]) for n in range(2 * quads)], "<u8")
    low, high = draws[0::2].copy().view("<u2"), draws[1::2].copy().view("u1").reshape(-1, 8)
    noise = low + 65536.0 * high[:, :4].ravel()
    exponents = (np.abs(x).view("i4") >> 23) - 127
    step = 2.0 ** (np.maximum(exponents, -14) - 10)
    nudged = np.abs(x) + noise * 2.0 ** (exponents - 23) % step
    return np.where(exponents < -25, x, np.copysign(nudged - nudged % step, x))
