"""Products Q = R S of a sparse matrix and a dense one, and the transpose that goes with them.

R is X by Y and S is Y by Z. The models multiply dense matrices; the rest encodes R's pattern.
"""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from .case import (
    TYPES,
    WORKERS,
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
    ptr,
    u16,
    u32,
    whole,
)

# The columns of S that each worker takes. The kernels have separate paths for short runs.
SHARES = [1, 2, 0, 3, 5, 1]
Z = sum(SHARES)
WORK = [n for pair in zip(accumulate(SHARES, initial=0), SHARES, strict=False) for n in pair]

BLOCK_PATTERN = [[0, 1], [1]]
ELEMENT_PATTERN = [[0], [1, 4], [0, 2, 5], [1, 2, 3, 6], [0, 1, 3, 4, 6], [2, 3, 4, 5, 6, 7]] * 2
SUB_GROUP, END = 7, 0

# The files that hold the code which the block kernels zero Q with.
ZEROING = "Block4x4SparseDenseMatMul_float_float"
STATIC_ZEROING = "StaticBlock4x4SparseDenseMatMul_half_half"


@dataclass
class Product:
    pattern: list[list[int]]
    """For each row of blocks, the columns that are not zero."""
    blocks: Array
    s: Array
    q: Array

    @classmethod
    def random(
        cls, random: Random, kind: str, partial: str, pattern: list[list[int]], size: int
    ) -> "Product":
        places = [(x, y) for x, columns in enumerate(pattern) for y in columns]
        blocks = whole(random, kind, len(places), size, size)
        r = np.zeros((len(pattern), size, max(map(max, pattern)) + 1, size))
        for (x, y), block in zip(places, blocks, strict=True):
            r[x, :, y, :] = block
        r2 = r.reshape(len(pattern) * size, -1)
        s = whole(random, kind, r2.shape[1], Z)
        return cls(pattern, blocks, s, (r2 @ exact(s) + 0.0).astype(TYPES[partial]))

    def about(self) -> str:
        count, size, _ = self.blocks.shape
        filled = f"{count} blocks of {size} x {size}" if size > 1 else f"{count} elements"
        return f"{len(self.q)} x {len(self.s)} with {filled}, times {len(self.s)} x {Z}."


def buffers(r: Array, meta: list[int], s: Array, q: Array) -> dict[str, Table]:
    return {
        "r": data(r),
        "meta": data(meta, np.uint16),
        "s": data(s),
        "q": blank(q.dtype, q.size, align=16, interleaved=True),
    }


def bucket(meta: list[int], words: int) -> list[Table]:
    """The state that the dynamic vertices start with: one bucket, and how much of Q to zero."""
    return [
        ptr([ptr("r")]),
        {"short_span": [ptr("meta")]},
        ptr("s"),
        ptr("q"),
        u16(meta[0], words),
    ]


def dynamic_blocks(random: Random) -> Cases:
    for size in (4, 8, 16):
        for kind, partial in [("half", "half"), ("half", "float"), ("float", "float")]:
            if (kind, size) == ("float", 16):
                continue
            product = Product.random(random, kind, partial, BLOCK_PATTERN, size)
            rows = [
                number
                for x, columns in enumerate(product.pattern)
                for number in (x * size, len(columns) - 1, *(y * size for y in columns))
            ]
            header = [SUB_GROUP, 0, 0, product.blocks.size, 7 + len(rows)]
            meta = [*header, len(product.pattern) - 1, 0, *rows, END]
            s, q = product.s.T, product.q.T
            strides = u16(s.shape[1] // lanes(partial), s.shape[1] // lanes(kind))
            both_sets = "_2ampsets" if (partial, size) == ("half", 16) else ""
            yield Case(
                f"popsparse::SparseDenseMatMulBlock<{kind},{partial},{size},{size}>",
                [f"Block{size}x{size}SparseDenseMatMul_{kind}_{partial}{both_sets}", ZEROING],
                product.about(),
                [*bucket(meta, q.nbytes // 8), ptr([u16(*WORK)]), strides],
                buffers(product.blocks, meta, s, q),
                {"q": data(q)},
            )


def static_blocks(random: Random) -> Cases:
    for size in (4, 8, 16):
        for kind in TYPES:
            product = Product.random(random, kind, kind, BLOCK_PATTERN, size)
            step = Z // lanes(kind)
            meta = [*WORK, len(product.pattern) - 1]
            for x, columns in enumerate(product.pattern):
                meta += [x * step, len(columns) - 1, *(y * step for y in columns)]
            s, q = (m.reshape(-1, size, Z).transpose(0, 2, 1) for m in (product.s, product.q))
            # The kernel zeroes 16 bytes after S, since it reads that far.
            padded = np.append(s, np.ones(2 * lanes(kind), s.dtype))
            # A block of floats that is 16 wide goes through the AMP unit as two of 8.
            width = min(size, 4 * lanes(kind))
            r = product.blocks.reshape(-1, size, size // width, width).transpose(0, 2, 1, 3)
            zeroing = [STATIC_ZEROING] if kind == "float" and size > 4 else []
            yield Case(
                f"popsparse::StaticSparseDenseMatMulBlock<{kind},{kind},{size},{size}>",
                [f"StaticBlock{size}x{width}SparseDenseMatMul_{kind}_{kind}", *zeroing],
                product.about(),
                [ptr("r"), ptr("meta"), ptr("s"), ptr("q"), u16(q.nbytes // 8, s.nbytes // 8)],
                buffers(r, meta, padded, q),
                {"q": data(q)},
            )


def split_rows(rows: list[list[int]], pattern: list[list[int]]) -> list[tuple[int, int]]:
    """For workers that take two rows each: where their entries and their values start."""
    entries = list(accumulate(map(len, rows), initial=0))
    values = list(accumulate(map(len, pattern), initial=0))
    return [(entries[2 * worker], values[2 * worker]) for worker in range(WORKERS)]


def dynamic_elements(random: Random) -> Cases:
    for kind in TYPES:
        product = Product.random(random, kind, "float", ELEMENT_PATTERN, 1)
        rows = [
            [x, len(columns), *(y * product.s[0].nbytes for y in columns)]
            for x, columns in enumerate(product.pattern)
        ]
        body = []
        for worker, (entry, value) in enumerate(split_rows(rows, product.pattern)):
            body += [value, Z, 0, 1, 5 * (WORKERS - worker) + entry]
        body += [number for row in rows for number in row]
        header = [SUB_GROUP, 0, 0, product.blocks.size, 9 + len(body), Z, len(rows) - 1]
        meta = [*header, 9 + 5 * WORKERS, WORKERS, *body, END]
        yield Case(
            f"popsparse::SparseDenseMatMulElementWise<{kind},float>",
            [f"SparseDenseMatMulElementWise_{each}_float" for each in (kind, "half")],
            product.about(),
            bucket(meta, product.q.nbytes // 8),
            buffers(product.blocks, meta, product.s, product.q),
            {"q": data(product.q)},
        )


def static_elements(random: Random) -> Cases:
    for kind in TYPES:
        product = Product.random(random, kind, kind, ELEMENT_PATTERN, 1)
        rows = [
            [len(columns) - (kind == "half"), *(y * product.s[0].nbytes for y in columns)]
            for columns in product.pattern
        ]
        meta = []
        for worker, (entry, value) in enumerate(split_rows(rows, product.pattern)):
            meta += [2, 6 * WORKERS + entry, value, Z, 0, 2 * worker]
        meta += [number for row in rows for number in row]
        yield Case(
            f"popsparse::StaticSparseDenseElementWise<{kind},{kind}>",
            [f"StaticSparseDenseElementWise_{kind}_{kind}"],
            product.about(),
            [ptr("q"), ptr("s"), ptr("r"), ptr("meta"), u32(Z)],
            buffers(product.blocks, meta, product.s, product.q),
            {"q": data(product.q)},
            multi=True,
        )


def block_transpose(random: Random) -> Cases:
    for kind in TYPES:
        depth, count, size = 4 * lanes(kind), 7, 4
        matrix = normal(random, kind, 1, depth, count, size)
        result = matrix.transpose(2, 0, 3, 1)
        yield Case(
            f"popsparse::BlockTransposeGradW<{kind}>",
            [f"BlockTransposeGradW_{kind}"],
            f"Transposes {count} blocks of {depth} x {size}.",
            [ptr("in"), ptr("out"), u16(size, count, depth, -(-count // WORKERS))],
            {"in": data(matrix), "out": blank(matrix.dtype, matrix.size)},
            {"out": data(result)},
            multi=True,
        )


FAMILIES = [dynamic_blocks, static_blocks, dynamic_elements, static_elements, block_transpose]
