"""Element-wise operations, scaled adds, reductions and slices."""

from collections.abc import Callable
from itertools import product

import numpy as np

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
    u8,
    u16,
    u32,
    whole,
)
from .popnn import sigmoid

# Enough for every worker to loop, with a tail that ends inside a word.
LENGTH = 59
BINARY = "popops::expr::BinaryOpType::"


def binary(random: Random) -> Cases:
    operations = {"ADD": np.add, "SUBTRACT": np.subtract, "MULTIPLY": np.multiply}
    for (name, operation), kind in product(operations.items(), TYPES):
        x, y = normal(random, kind, 2, LENGTH)
        yield Case(
            f"popops::BinaryOp1D<{BINARY}{name},{kind}>",
            ["binaryOps1D"],
            f"{LENGTH} pairs of values.",
            [ptr("x"), ptr("y"), {"span": "out"}],
            {"x": data(x), "y": data(y), "out": blank(x.dtype, LENGTH)},
            {"out": data(operation(x, y))},
            multi=True,
        )


def broadcast(random: Random) -> Cases:
    for kind in TYPES:
        x, factor = normal(random, kind, LENGTH), normal(random, kind, 1)
        rows = slices("x", [4, 16, LENGTH - 20], x.itemsize, "span")
        yield Case(
            f"popops::BroadcastScalar2DDataInPlace<{BINARY}MULTIPLY,{kind}>",
            ["binaryOps2D"],
            "Three rows times one scalar.",
            [{"span": rows}, ptr("factor")],
            {"x": data(x), "factor": data(factor)},
            {"x": data(x * factor)},
        )


def unary(random: Random) -> Cases:
    # With the error that the ISA allows the instruction, in whole ulps.
    functions: list[tuple[str, str, Callable[[Array], Array], int]] = [
        ("TANH", "half", np.tanh, 0),
        ("TANH", "float", np.tanh, 2),
        ("SIGMOID", "half", sigmoid, 17),
        ("SIGMOID", "float", sigmoid, 3),
        ("RELU", "half", lambda x: np.maximum(x, 0), 0),
        ("SIGNUM", "half", np.sign, 0),
    ]
    for name, kind, function, ulp in functions:
        x = normal(random, kind, LENGTH)
        yield Case(
            f"popops::UnaryOp1DInPlace<popops::expr::UnaryOpType::{name},{kind}>",
            ["unaryOps1D" if name == "SIGNUM" else "unaryOps1DNonLinearity"],
            f"{LENGTH} values.",
            [{"span": "x"}],
            {"x": data(x)},
            {"x": data(function(exact(x)), x.dtype, **({"ulp": ulp} if ulp else {}))},
            multi=True,
        )


def clamp_and_select(random: Random) -> Cases:
    for kind in TYPES:
        x, y, z = normal(random, kind, 3, LENGTH)
        low, high, mask = np.minimum(y, z), np.maximum(y, z), z > 0
        state = [*(ptr([ptr(name)]) for name in "abc"), {"span": [{"span": "out"}]}]
        select_unit = "select_half" if kind == "half" else "select_int_float"
        for name, unit, about, inputs, result in [
            ("Clamp", "Clamp", "a, held between b and c.", (x, low, high), np.clip(x, low, high)),
            (
                "Select",
                select_unit,
                "a where c, else b.",
                (x, y, mask.view(np.uint8)),
                np.where(mask, x, y),
            ),
        ]:
            buffers = dict(zip("abc", map(data, inputs), strict=True))
            buffers["out"] = blank(x.dtype, LENGTH)
            expect = {"out": data(result)}
            yield Case(f"popops::{name}<{kind}>", [unit], about, state, buffers, expect)


def conversions(random: Random) -> Cases:
    """PopLibs' plain casts are C++. These are the assembly vertices that change a type."""
    variance, epsilon = np.abs(normal(random, "float", LENGTH)), np.float32(1e-3)
    inverse = np.abs(normal(random, "half", LENGTH)) + np.float16(0.25)
    for name, kinds, source, result in [
        ("VARIANCE_TO_INV_STD_DEV", "float,half", variance, exact(variance + epsilon) ** -0.5),
        ("INV_STD_DEV_TO_VARIANCE", "half,float", inverse, exact(inverse) ** -2 - epsilon),
    ]:
        dtype = TYPES[kinds.split(",")[1]]
        yield Case(
            f"popops::BroadcastScalar2Types1D<{BINARY}{name},{kinds}>",
            ["VarianceConversion1D"],
            "Between a variance v and 1 / sqrt(v + epsilon), with a change of type.",
            [{"span": "in"}, ptr("out"), ptr([scalar(float(epsilon), source.dtype)])],
            {"in": data(source), "out": blank(dtype, LENGTH)},
            {"out": data(result, dtype, **({"ulp": 1} if dtype == np.float16 else {"atol": 1e-5}))},
            multi=True,
        )
    pixels = random.integers(256, size=(15, 3))
    offsets, scales = normal(random, "half", 2, 4)
    image = (pixels.astype(np.float16) / 256 - offsets[:3]) * scales[:3]
    packed_count = u32(len(pixels) // WORKERS << 3 | len(pixels) % WORKERS)
    yield Case(
        "popops::NormaliseImage<unsigned char,half>",
        ["NormaliseImage"],
        "Pixels of three bytes to four halves, shifted and scaled.",
        [*map(ptr, ("in", "out", "scales", "offsets")), scalar(1 / 256, np.float16), packed_count],
        {
            "in": data(pixels, np.uint8),
            "out": blank(np.float16, 4 * len(pixels)),
            "scales": data(scales),
            "offsets": data(offsets),
        },
        {"out": data(np.pad(image, [(0, 0), (0, 1)]), atol=0)},
        multi=True,
    )


def scaled_add(random: Random) -> Cases:
    for kind, interleaved in product(TYPES, (False, True)):
        x, y = normal(random, kind, 2, LENGTH)
        scale = normal(random, kind, 1)
        # Halves go through f16v4mix, which rounds to a single and then to a half.
        result = (
            (exact(x) + exact(scale) * y).astype(np.float32) if kind == "half" else x + scale * y
        )
        arguments = f"<{kind},{kind},{kind},{str(interleaved).lower()}>"
        buffers = {"x": data(x, interleaved=interleaved), "y": data(y), "scale": data(scale)}
        expect = {"x": data(result, x.dtype)}
        yield Case(
            f"popops::ScaledAddSupervisor{arguments}",
            ["ScaledAddSupervisor_fp"],
            "x += scale * y.",
            [ptr("x"), ptr("y"), {"scaled_ptr128": "scale"}, u16(LENGTH)],
            buffers,
            expect,
            multi=True,
        )
        lengths = [4, 20, LENGTH - 24]
        x_rows = slices("x", lengths, x.itemsize, "short_span")
        y_rows = [ptr(f"y+{row['offset']}") for row in x_rows]
        yield Case(
            f"popops::ScaledAdd2D{arguments}",
            [f"ScaledAdd2D_{kind}"],
            "x += scale * y, on three rows.",
            [{"span": x_rows}, ptr(y_rows), ptr("scale")],
            buffers,
            expect,
        )


REDUCTIONS: dict[str, Callable[[Array, int], Array]] = {
    "Add": lambda x, axis: x.sum(axis) + 0.0,
    "SquareAdd": lambda x, axis: (x * x).sum(axis),
    "Max": lambda x, axis: x.max(axis),
    "Min": lambda x, axis: x.min(axis),
    "LogAdd": lambda x, axis: np.logaddexp.reduce(x, axis),
}


def reduction_input(random: Random, name: str, kind: str, *shape: int) -> Array:
    return (whole if name in ("Add", "SquareAdd") else normal)(random, kind, *shape)


def reduce_rows(random: Random) -> Cases:
    for name, kind, out_kind in [
        ("Add", "half", "float"),
        ("Add", "float", "half"),
        ("SquareAdd", "half", "half"),
        ("SquareAdd", "float", "float"),
        ("Max", "half", "half"),
        ("Min", "float", "float"),
    ]:
        x = reduction_input(random, name, kind, 5, 21)
        yield Case(
            f"popops::ContinuousReduce<popops::Reduce{name},{kind},{out_kind},false>",
            ["ContinuousReductionAcc" if "Add" in name else "ContinuousReductionNoAcc"],
            "Reduces each of 5 rows of 21.",
            [ptr("x"), ptr("out"), u16(4, 21)],
            {"x": data(x), "out": blank(TYPES[out_kind], 5)},
            {"out": data(REDUCTIONS[name](exact(x), 1), TYPES[out_kind])},
        )


def reduce_columns(random: Random) -> Cases:
    for name, kind in product(("Add", "Max", "LogAdd"), TYPES):
        x = reduction_input(random, name, kind, 5, 3 * lanes(kind))
        tolerance = {"atol": 8 * float(np.finfo(x.dtype).eps)} if name == "LogAdd" else {}
        layout = "popops::ReductionSpecialisation::STRIDED_REDUCE"
        yield Case(
            f"popops::Reduce<popops::Reduce{name},{kind},{kind},false,{layout}>",
            ["ReductionSpecial3"],
            "Reduces each column of 5 rows.",
            [ptr("out"), ptr("x"), ptr([u16(2, 4, 3, 0, 0)])],
            {"x": data(x), "out": blank(x.dtype, x.shape[1])},
            {"out": data(REDUCTIONS[name](exact(x), 0), x.dtype, **tolerance)},
        )


def reduce_regions(random: Random) -> Cases:
    for name, kind in product(("SquareAdd", "Min"), TYPES):
        x = reduction_input(random, name, kind, 5, 16)
        layout = "popops::ReductionSpecialisation::DEFAULT"
        yield Case(
            f"popops::Reduce<popops::Reduce{name},{kind},{kind},false,{layout}>",
            [
                "ReductionSpecial01Acc" if "Add" in name else "ReductionSpecial01NoAcc",
                "ReductionSpecial01Acc",
            ],
            "Reduces each column of 5 rows, given as two regions.",
            [
                {"deltan_elements": ["out"], "align": 8},
                ptr([u16(2)]),
                {"deltan_elements": slices("x", [32, 48], x.itemsize), "align": 8},
            ],
            {"x": data(x), "out": blank(x.dtype, 16)},
            {"out": data(REDUCTIONS[name](exact(x), 0), x.dtype)},
        )


def slicing(random: Random) -> Cases:
    rows, width, first, count = 5, 14, 3, 3
    for kind in TYPES:
        base = normal(random, kind, rows, width)
        wrapped = np.roll(base, -first, axis=0)[:count]
        buffers = {"base": data(base), "out": blank(base.dtype, count * width)}
        about = f"Takes {count} of {rows} rows from row {first} on, wrapping round."
        yield Case(
            f"popops::DynamicSlice1D<{kind}>",
            ["dynamicSlice1D", "SliceCopyFunction"],
            about,
            [ptr([u32(first)]), ptr("base"), ptr("out"), u32(rows, count, width)],
            buffers,
            {"out": data(wrapped)},
            multi=True,
        )
        base_rows, out_rows = (
            {"deltan_elements": slices(name, [width] * length, base.itemsize)}
            for name, length in [("base", rows), ("out", count)]
        )
        yield Case(
            f"popops::DynamicSlice2D<{kind}>",
            ["dynamicSlice", "SliceCopyFunction"],
            about,
            [ptr([u32(first)]), base_rows, u16(count), out_rows, u16(1), u32(rows)],
            buffers,
            {"out": data(wrapped)},
        )
        indices = random.integers(rows, size=count)
        yield Case(
            f"popops::MultiSlice<{kind}>",
            ["MultiSlice", "BinarySearch", "SliceCopyFunction"],
            f"Gathers {count} of {rows} rows.",
            [
                {"span": "indices"},
                ptr("base"),
                ptr("out"),
                u32(0, rows),
                u16(width),
                u8(0, 0),
                u32(1),
            ],
            {"indices": data(indices, np.uint32), **buffers},
            {"out": data(base[indices])},
            multi=True,
        )


def histogram(random: Random) -> Cases:
    for kind in TYPES:
        x, limits = normal(random, kind, LENGTH), np.sort(normal(random, kind, 4))
        counts = np.bincount(np.searchsorted(limits, x, side="right"), minlength=5)
        rows = slices("x", [1, 9, LENGTH - 10], x.itemsize, "short_span")
        yield Case(
            f"popops::Histogram2D<{kind},false>",
            ["histogram2D"],
            "Counts three rows into five bins.",
            [{"short_span": rows}, ptr("limits"), ptr("out"), u16(5)],
            {"x": data(x), "limits": data(limits), "out": blank(np.float32, 5)},
            {"out": data(counts, np.float32)},
        )


def find_non_finite(random: Random) -> Cases:
    for kind, (infinities_count, odd_one) in product(
        TYPES, [(False, "inf"), (False, "nan"), (True, "inf")]
    ):
        x = normal(random, kind, 2, 12)
        x.flat[int(random.integers(x.size))] = float(odd_one)
        found = (~np.isfinite(x) if infinities_count else np.isnan(x)).any()
        yield Case(
            f"popops::HasNaNOrInf2D<{kind},{str(infinities_count).lower()}>",
            ["HasNaN"],
            f"Searches two rows that hold one {odd_one}.",
            [{"span": slices("x", [12, 12], x.itemsize, "span")}, ptr("out")],
            {"x": data(x), "out": data([-1], np.float32)},
            {"out": data([found], np.float32)},
            variant=odd_one,
        )


FAMILIES = [
    binary,
    broadcast,
    unary,
    clamp_and_select,
    conversions,
    scaled_add,
    reduce_rows,
    reduce_columns,
    reduce_regions,
    slicing,
    histogram,
    find_non_finite,
]
