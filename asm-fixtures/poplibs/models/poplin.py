"""Convolutions on the AMP and SLIC units and by multiply-accumulate, and two smaller vertices."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .case import (
    TYPES,
    Array,
    Case,
    Cases,
    Random,
    Table,
    blank,
    data,
    exact,
    lanes,
    normal,
    pointers,
    ptr,
    u8,
    u16,
    u32,
    whole,
    worklists,
)

# Each worker's share of an output of 2 x 11, as (row, first column, length). The kernels have
# separate paths for short runs, so every length from none to five is here, and one that loops.
HEIGHT, WIDTH = 2, 11
SHARES = [[(0, 0, 1), (1, 0, 2)], [(0, 1, 3)], [], [(0, 4, 7)], [(1, 2, 4)], [(1, 6, 5)]]
# The SLIC kernel for 8 or 16 groups gets the last output of a run of five wrong.
SHARES_WITHOUT_FIVE = [*SHARES[:-1], [(1, 6, 2), (1, 8, 3)]]
ZEROING = "conv_partial_nx1_zero_output"


def windows(field: Array, kernel: tuple[int, int], stride: int) -> Array:
    """[group, y, x, ...] as [group, y, x, ..., kernel y, kernel x], with `stride` along x."""
    rows = sliding_window_view(field, kernel[0], axis=1)
    return exact(sliding_window_view(rows, kernel[1], axis=2)[:, :, ::stride])


@dataclass
class Convolution:
    """From `field[in group, y, x, channel]` and `weights[in group, out group, y, x, out, in]`."""

    field: Array
    weights: Array
    stride: int
    partial: str

    @classmethod
    def random(
        cls, random: Random, kinds: tuple[str, str], weights: tuple[int, ...], stride: int
    ) -> "Convolution":
        groups, _, height, width, _, channels = weights
        shape = (groups, HEIGHT + height - 1, (WIDTH - 1) * stride + width, channels)
        kind, partial = kinds
        return cls(whole(random, kind, *shape), whole(random, kind, *weights), stride, partial)

    def result(self) -> Array:
        patches = windows(self.field, (self.weights.shape[2], self.weights.shape[3]), self.stride)
        sums: Array = np.einsum("gyxcij,ghijoc->hyxo", patches, exact(self.weights)) + 0.0
        return sums.astype(TYPES[self.partial])

    def about(self) -> str:
        groups, out_groups, height, width, outputs, inputs = self.weights.shape
        channels = f"{groups} x {inputs} channels to {out_groups} x {outputs}"
        return f"A {height} x {width} convolution from {channels}, with stride {self.stride}."

    def pointer_tables(self) -> list[Table]:
        """Input, weights and output. PopLibs lists the weights' output groups backwards."""
        groups, out_groups = self.weights.shape[:2]
        order = np.arange(groups * out_groups).reshape(groups, -1)[:, ::-1].ravel().tolist()
        return [
            ptr(pointers("in", self.field)),
            ptr(pointers("weights", self.weights.reshape(len(order), -1), order)),
            ptr(pointers("out", self.result())),
        ]

    def runs(self, kernel_rows: range) -> list[list[tuple[int, int, int]]]:
        """For each kernel position and worker, runs of (output position, length, input position)."""
        width = self.field.shape[2]
        return [
            [(y * WIDTH + x, n, (y + i) * width + x * self.stride + j) for y, x, n in share]
            for i, j, share in product(kernel_rows, range(self.weights.shape[3]), SHARES)
        ]

    def amp_run(self, out: int, length: int, source: int) -> list[int]:
        """The AMP kernels count offsets in 64-bit words, and lengths from three."""
        out_words = self.weights.shape[4] // lanes(self.partial)
        return [out * out_words, length - 3, source * self.field[0, 0, 0].nbytes // 8]

    def amp_out_stride(self) -> int:
        """In elements, less what the kernel's own loads have advanced by."""
        outputs = self.weights.shape[4]
        return int(outputs - (6 if self.partial == "float" else 4) - (8 if outputs == 16 else 0))

    def case(
        self, vertex: str, units: list[str], state: list[Table], work: Table, variant: str = ""
    ) -> Case:
        result = self.result()
        buffers = {
            "in": data(self.field),
            "weights": data(self.weights, align=16, interleaved=True),
            "out": blank(result.dtype, result.size, align=16, interleaved=True),
            "work": work,
        }
        expect = {"out": data(result)}
        return Case(vertex, units, self.about(), state, buffers, expect, variant=variant)


# Input type, partial type, AMP units, and how the names of the 1x1 and the Nx1 file end.
AMP_KERNELS = [
    ("half", "half", 8, "half_half", "half_half"),
    ("half", "half", 16, "half_float_8_and_half_half_h16", "half_float_8_and_half_half_16"),
    ("half", "float", 8, "half_float_8_and_half_half_h16", "half_float_8_and_half_half_16"),
    ("float", "float", 8, "float_float", "float_float"),
    ("float", "float", 16, "float_float_16", "float_float_16"),
]


def amp_1x1(random: Random) -> Cases:
    for index, (kind, partial, units, file, _) in enumerate(AMP_KERNELS):
        wide_loads = index % 2 == 0
        channels, out_groups = 4 * lanes(kind), 2 if wide_loads else 1
        shape = (2, out_groups, 1, 1, units, channels)
        conv = Convolution.random(random, (kind, partial), shape, stride=1)
        # This vertex gives each worker one run, over the field taken as a single row.
        runs = [(0, 1), (1, 2), (0, 0), (3, 3), (6, 4), (10, 12)]
        work = np.array([conv.amp_run(first, length, first) for first, length in runs]) & 0xFFFF
        state = [
            *conv.pointer_tables(),
            ptr("work"),
            u16(0, out_groups - 1, 2, 1, units, conv.amp_out_stride(), channels),
        ]
        arguments = f"{kind},{partial},true,{str(wide_loads).lower()},{units},{lanes(kind)},false"
        yield conv.case(
            f"poplin::ConvPartial1x1Out<{arguments}>",
            [f"conv_partial_1x1_{file}"],
            state,
            data(work, np.uint16),
        )


def nx1_strides(conv: Convolution, amp_height: int) -> tuple[int, int, int]:
    """Two registers of packed 10-bit strides and the row stride, as the Nx1 kernels want them."""
    words, width = 4 // amp_height, conv.field.shape[2] if amp_height > 1 else 1
    next_row = (width - 1) * words + 1
    second_pointer = 2 * next_row if amp_height == 4 else next_row + 1
    next_in = (conv.stride - 1 - (amp_height - 1) * width) * words + 1 + second_pointer
    next_out = conv.amp_out_stride() // lanes(conv.partial)
    skip, step, plain = 2, 3, next_out
    match conv.partial, conv.field.itemsize, conv.weights.shape[4]:
        case "half", 2, 8:
            skip, step, plain = 1, 0, next_out + 1
        case "float", 4, 16:
            skip, step = 4, 5

    def pack(*strides: int) -> int:
        return sum((stride & 0x3FF) << 10 * place for place, stride in enumerate(strides))

    row = next_row if amp_height == 4 else 1
    return pack(next_out + skip, next_in, step), pack(plain, row), next_row


def amp_nx1(random: Random) -> Cases:
    for (kind, partial, units, _, file), amp_height in product(AMP_KERNELS, (1, 2, 4)):
        channels = 4 * lanes(kind) // amp_height
        height, width = {1: (2, 1), 2: (2, 2), 4: (4, 2)}[amp_height]
        stride = 2 if amp_height == 4 else 1
        shape = (1, 1, height, width, units, channels)
        conv = Convolution.random(random, (kind, partial), shape, stride)
        runs = conv.runs(range(0, height, amp_height))
        lists, work = worklists([[n for run in rs for n in conv.amp_run(*run)] for rs in runs])
        in_strides, out_strides, next_row = nx1_strides(conv, amp_height)
        state = [
            u32(in_strides, out_strides),
            *conv.pointer_tables(),
            u32(conv.result().size),
            lists,
            u16(0, 1, height // amp_height - 1, width - 1, 0, amp_height - 1),
            u16(next_row, units, channels),
        ]
        yield conv.case(
            f"poplin::ConvPartialnx1<{kind},{partial},true,false,{units},{lanes(kind)},false>",
            [f"conv_partial_nx1_{file}", ZEROING],
            state,
            work,
            f"height{amp_height}",
        )


def horizontal_mac(random: Random) -> Cases:
    for kind, partial in [("half", "half"), ("half", "float"), ("float", "float")]:
        outputs, channels = (2 if partial == "half" else 1), 8
        conv = Convolution.random(random, (kind, partial), (2, 1, 2, 2, outputs, channels), 1)
        lists, work = worklists([[n for run in rs for n in run] for rs in conv.runs(range(2))])
        state = [
            *conv.pointer_tables(),
            u32(conv.result().size),
            lists,
            u16(0),
            u32(channels, 0),
            u16(2, 3, 0, outputs, channels),
        ]
        vertex = f"poplin::ConvPartialHorizontalMac<{kind},{partial},true>"
        yield conv.case(vertex, [f"conv_hzmac_{kind}_{partial}", ZEROING], state, work)


def slic_case(
    random: Random, partial: str, chains: int, groups: int, channels: int, stride: int
) -> Case:
    height = 1 + stride
    width = (WIDTH - 1) * stride + 4
    field = whole(random, "half", 1, HEIGHT + height - 1, width, groups, channels)
    weights = whole(random, "half", height, 4, groups, channels, channels)
    patches = windows(field, (height, 4), stride)
    sums = np.einsum("byxgcij,ijgoc->byxgo", patches, exact(weights)) + 0.0
    result = sums.astype(TYPES[partial])
    shares = SHARES_WITHOUT_FIVE if groups > 4 else SHARES
    lists, work = worklists(
        [
            [n for y, x, run in share for n in ((y + i) * width + x * stride, y * WIDTH + x, run)]
            for i, share in product(range(height), shares)
        ]
    )
    state = [
        ptr(pointers("in", field)),
        ptr(pointers("weights", weights)),
        ptr(pointers("out", result)),
        ptr("spare"),
        lists,
        u8(channels.bit_length() - 1, 0 if height % 2 else 4),
        u16(height - 1, 0),
    ]
    buffers = {
        "in": data(field),
        "weights": data(weights),
        "out": blank(result.dtype, result.size, align=16, interleaved=True),
        "spare": blank(np.uint8, 208 + result.nbytes, align=16, interleaved=True),
        "work": work,
    }
    main = "ConvPartial1x4SLIC_half_float_8_and_half_half_16"
    if groups * channels > 4:
        units = [f"{main}_cgpg_gt4"]
    elif (partial, chains) == ("half", 2):
        units = ["ConvPartial1x4SLIC_half_half_8", main]
    else:
        units = [main]
    arguments = f"half,{partial},{stride},true,4,{chains},{groups * channels},false"
    about = f"A {height} x 4 convolution in {groups} groups of {channels}, with stride {stride}."
    vertex = f"poplin::ConvPartial1xNSLIC<{arguments}>"
    return Case(vertex, units, about, state, buffers, {"out": data(result)})


def slic(random: Random) -> Cases:
    for partial, chains, groups, channels, stride in [
        ("float", 2, 1, 4, 1),
        ("float", 2, 2, 2, 2),
        ("half", 2, 4, 1, 1),
        ("half", 2, 1, 4, 2),
        ("half", 4, 2, 2, 1),
        ("half", 4, 4, 1, 2),
        ("half", 4, 8, 1, 2),
        ("half", 4, 16, 1, 1),
    ]:
        yield slic_case(random, partial, chains, groups, channels, stride)


def outer_product(random: Random) -> Cases:
    for kind in TYPES:
        field, weights = normal(random, kind, 7), normal(random, kind, 2, 8)
        result = field[None, :, None] * weights[:, None, :]
        yield Case(
            f"poplin::OuterProduct<{kind}>",
            ["OuterProduct"],
            "The outer products of 7 inputs with 2 groups of 8 weights.",
            [{"span": "in"}, ptr("weights"), {"span": pointers("out", result)}, u32(8)],
            {"in": data(field), "weights": data(weights), "out": blank(result.dtype, result.size)},
            {"out": data(result)},
        )


def reduce_add(random: Random) -> Cases:
    for out_kind, kind in product(TYPES, TYPES):
        partials = whole(random, kind, 3, 64)
        result = exact(partials).sum(0)[:63].astype(TYPES[out_kind])
        yield Case(
            f"poplin::ReduceAdd<{out_kind},{kind},false,false>",
            ["ReduceAdd"],
            "The sum of 3 rows of 63 partial results.",
            [ptr(pointers("partials", partials)), ptr("out"), u16(3, 63)],
            {"partials": data(partials), "out": blank(result.dtype, result.size)},
            {"out": data(result)},
            multi=True,
        )


FAMILIES = [amp_1x1, amp_nx1, horizontal_mac, slic, outer_product, reduce_add]
