"""What the hunts' kernels should give."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.uint32]


def same(x: Array) -> ArrayLike:
    return x


def zeros(n: int) -> ArrayLike:
    return np.zeros(n)


def argmax(x: Array) -> ArrayLike:
    return [x.argmax()]


def total(x: Array) -> ArrayLike:
    return [x.sum(dtype=np.uint32)]


def above(x: NDArray[np.float32], level: NDArray[np.float32]) -> ArrayLike:
    return [np.count_nonzero(x > level)]


def rounded(x: Array) -> ArrayLike:
    return np.rint(x / 2**20)


def divided(n: int, d: int) -> ArrayLike:
    return divmod(n, d)
