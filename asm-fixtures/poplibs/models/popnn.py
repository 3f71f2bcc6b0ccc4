"""Non-linearities and their gradients, pooling, a loss and an arg-max."""

from collections.abc import Callable
from itertools import accumulate, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .case import (
    TYPES,
    WORKERS,
    Array,
    Case,
    Cases,
    Random,
    blank,
    data,
    exact,
    lanes,
    normal,
    ptr,
    scalar,
    slices,
    u16,
    u32,
    whole,
    worklists,
)

LENGTH = 55

# The kernels round after each step, and the models only once.
TOLERANCES = {"half": {"rtol": 4e-3, "atol": 4e-3}, "float": {"rtol": 2e-6, "atol": 2e-6}}


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def swish(x: Array) -> Array:
    return np.asarray(x * sigmoid(x))


def swish_slope(x: Array) -> Array:
    return np.asarray(swish(x) + sigmoid(x) * (1 - swish(x)))


def normal_cdf(x: Array) -> Array:
    """The usual approximation by tanh."""
    return np.asarray((1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2)


def gelu(x: Array) -> Array:
    return np.asarray(x * normal_cdf(x))


def gelu_slope(x: Array) -> Array:
    """PopLibs takes the exact density, not the derivative of the approximation."""
    return np.asarray(normal_cdf(x) + x * np.exp(-x * x / 2) / np.sqrt(2 * np.pi))


def activation(name: str, kind: str) -> str:
    return f"<{kind},popnn::NonLinearityType::{name}>"


def non_linearities(random: Random) -> Cases:
    functions = [("GELU", gelu, "_gelu"), ("SWISH", swish, "Swish")]
    for (name, function, file), kind in product(functions, TYPES):
        x = normal(random, kind, LENGTH)
        expect = {"x": data(function(exact(x)), x.dtype, **TOLERANCES[kind])}
        yield Case(
            f"popnn::NonLinearity1DInPlace{activation(name, kind)}",
            [f"NonLinearity1D{file}", *([f"NonLinearity2D{file}"] if name == "GELU" else [])],
            f"{name} of {LENGTH} values.",
            [ptr("x"), u16(LENGTH)],
            {"x": data(x)},
            expect,
            multi=True,
        )
        yield Case(
            f"popnn::NonLinearity2DInPlace{activation(name, kind)}",
            [f"NonLinearity2D{file}"],
            f"{name} of rows that start at every alignment.",
            [{"deltan_elements": slices("x", [1, 2, 3, 7, 16, 26], x.itemsize)}],
            {"x": data(x)},
            expect,
        )


def gradients(random: Random) -> Cases:
    # The first three are functions of the forward pass's output, the others of its input.
    slopes: list[tuple[str, Callable[[Array], Array], str]] = [
        ("SIGMOID", lambda y: y * (1 - y), ""),
        ("TANH", lambda y: 1 - y * y, ""),
        ("RELU", lambda y: y > 0, ""),
        ("GELU", gelu_slope, "_gelu"),
        ("SWISH", swish_slope, "Swish"),
    ]
    for (name, function, file), kind in product(slopes, TYPES):
        x, incoming = normal(random, kind, 2, LENGTH) / 2
        result = exact(incoming) * function(exact(x))
        yield Case(
            f"popnn::NonLinearityGrad1D{activation(name, kind)}",
            [f"NonLinearityGrad1D{file}", *(["NonLinearityGrad2D_gelu"] if name == "GELU" else [])],
            f"The gradient of {name} at {LENGTH} values.",
            [ptr("incoming"), ptr("x"), ptr("out"), u16(LENGTH)],
            {"incoming": data(incoming), "x": data(x), "out": blank(x.dtype, LENGTH)},
            {"out": data(result, x.dtype, **TOLERANCES[kind])},
            multi=True,
        )


IN_STEP = "Workers run in step, so all have initialised the outputs before any updates one."


def pooling(random: Random) -> Cases:
    height, width, size, stride = 7, 2, 3, 2
    in_width = (width - 1) * stride + size
    for name, kind in product(("Max", "Sum"), TYPES):
        field = whole(random, kind, (height - 1) * stride + size, in_width, lanes(kind))
        field += normal(random, kind, *field.shape) if name == "Max" else 0
        patches = sliding_window_view(field, (size, size, 1))[::stride, ::stride]
        patches = patches.reshape(height, width, lanes(kind), -1)
        result = patches.max(-1) if name == "Max" else patches.sum(-1) / 8
        taps = [
            n for y in range(size) for x in range(size) for n in (0, y * in_width + x, width - 1)
        ]
        lists, work = worklists([taps] * height)
        row_ends = accumulate([2, 1, 0, 1, 2, 1])
        row_starts = [n for y in range(height) for n in (y * width, y * stride * in_width)]
        state = [
            ptr("out"),
            ptr("in"),
            ptr([u16(*row_ends)]),
            ptr([u16(*row_starts)]),
            lists,
            u16(height * width, 0, 0),
            u32(stride, 1, field.size, result.size),
            *([scalar(1 / 8, field.dtype)] if name == "Sum" else []),
        ]
        yield Case(
            f"popnn::{name}Pooling<{kind}>",
            ["Pooling"],
            f"{size} x {size} windows with stride {stride}, to {height} x {width}.",
            state,
            {"in": data(field), "out": blank(field.dtype, result.size), "work": work},
            {"out": data(result)},
            multi=True,
            allow=[{"kind": "write-race", "at": "Pooling.S:422", "why": IN_STEP}],
        )


def squared_loss(random: Random) -> Cases:
    for kind, dtype in TYPES.items():
        actual, wanted = normal(random, kind, 2, LENGTH)
        error = actual - wanted
        yield Case(
            f"popnn::LossSumSquaredTransform<{kind}>",
            ["LossTransform"],
            "Errors, and half their squares.",
            [ptr("actual"), ptr("wanted"), ptr("error"), ptr("loss"), u16(LENGTH)],
            {
                "actual": data(actual),
                "wanted": data(wanted),
                "error": blank(dtype, LENGTH),
                "loss": blank(dtype, LENGTH),
            },
            {"error": data(error), "loss": data(exact(error) ** 2 / 2, dtype, ulp=1)},
        )


def arg_max(random: Random) -> Cases:
    share, base = 10, 100
    for kind in TYPES:
        x = normal(random, kind, LENGTH)
        where = np.array(
            [first + x[first : first + share].argmax() for first in range(0, LENGTH, share)]
        )
        yield Case(
            f"popnn::ReduceMaxClassGather<{kind},unsigned int>",
            ["ReduceClassGather"],
            f"The greatest of each worker's {share} values, and its index.",
            [ptr("x"), u32(base), ptr("value"), ptr("index"), u32(LENGTH, share)],
            {"x": data(x), "value": blank(np.float32, WORKERS), "index": blank(np.uint32, WORKERS)},
            {"value": data(x[where], np.float32), "index": data(base + where, np.uint32)},
            multi=True,
        )


FAMILIES = [non_linearities, gradients, pooling, squared_loss, arg_max]
