"""Sweeps the softmax over shapes, and holds it to a numpy model of its roundings, bit for bit."""

from functools import cache
from pathlib import Path

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import ipusim

SOURCE = Path(__file__).parents[2] / "asm-fixtures/softmax/softmax.S"
PANEL = 16
SCALE = np.float32(72**-0.5)


@cache
def softmax(columns):
    defines = {
        "ATTENTION_SOFTMAX_SYMBOL": "softmax",
        "ATTENTION_KEY_BLOCK_COLUMNS": columns,
        "ATTENTION_SCALE_BITS": SCALE.view(np.uint32),
    }
    return ipusim.assemble(SOURCE, defines=defines)


def model(scores, columns):
    """The weights, scaled maxima and sums of `scores[row, key]`."""
    rows, keys = scores.shape
    x = scores.astype(np.float32)
    maxima = x.max(axis=1, keepdims=True)
    # Whole panels are scaled exactly by the scale as a half; the rest takes f32 steps.
    exponents = x * SCALE - maxima * SCALE
    whole = keys // PANEL * PANEL
    exponents[:, :whole] = (x[:, :whole].astype(float) - maxima) * float(np.float16(SCALE))
    weights = np.exp(exponents.astype(np.float16).astype(float)).astype(np.float16)

    # Long rows that six workers would share badly are summed in three parts, each in two lanes.
    split = keys >= 128 and 1 <= rows % 6 <= 4
    length = -(-columns // (3 * PANEL)) * PANEL if split else columns
    padded = np.pad(weights, [(0, 0), (0, 3 * length - keys)]).astype(np.float32)
    lanes = padded.reshape(rows, 3, -1, 2).cumsum(axis=2)[:, :, -1]
    return weights, maxima[:, 0] * SCALE, lanes.sum(axis=2).cumsum(axis=1)[:, -1]


def to_panels(matrix, columns, padding):
    """Tile memory holds a matrix as [panel, row, 16 keys]."""
    rows, keys = matrix.shape
    padded = np.pad(matrix, [(0, 0), (0, columns - keys)], constant_values=padding)
    return padded.reshape(rows, -1, PANEL).swapaxes(0, 1)


@settings(deadline=None, derandomize=True)
@given(st.integers(1, 14), st.integers(1, 300), st.integers(0, 2), st.integers(0, 2**32))
@example(rows=8, keys=729, spare_panels=2, seed=0)
def test_softmax(rows, keys, spare_panels, seed):
    columns = (-(-keys // PANEL) + spare_panels) * PANEL
    scores = np.random.default_rng(seed).normal(0, 16, (rows, keys)).astype(np.float16)
    weights, maxima, sums = model(scores, columns)
    state = 2 * rows * columns

    softmax(columns).run(
        "softmax",
        buffers={
            "scores": to_panels(scores, columns, padding=60000),
            "out": {"dtype": "f16", "len": rows * (columns + PANEL)},
        },
        registers={"m2": "&out", "m3": "&scores", "m4": rows, "m5": keys},
        expect={
            "weights": {"buffer": "out", "values": to_panels(weights, columns, padding=0)},
            "maxima": {"buffer": "out", "offset": state, "values": maxima},
            "sums": {"buffer": "out", "offset": state + 4 * rows, "values": sums},
        },
        check=True,
        placement_seed=seed,
        leftovers_seed=seed,
    ).raise_for_status()
