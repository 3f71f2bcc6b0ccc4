"""Random numbers, bit for bit: each case runs SetSeed and then a vertex that draws."""

from collections.abc import Callable, Iterator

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
    lanes,
    normal,
    ptr,
    scalar,
    u16,
    u32,
)

LENGTH = 103
WARM_UP = 15
MASK = (1 << 64) - 1

Draws = Iterator[tuple[int, int]]


def rotate(word: int, places: int) -> int:
    return (word << places | word >> 64 - places) & MASK


def xoroshiro128aox(low: int, high: int) -> Iterator[int]:
    while True:
        mixed, carry = low ^ high, low & high
        yield mixed ^ (rotate(carry, 1) | rotate(carry, 2))
        low, high = rotate(low, 55) ^ mixed ^ (mixed << 14 & MASK), rotate(mixed, 36)


class Generators:
    """The six workers' generators after SetSeed. An instruction takes two outputs."""

    def __init__(self, random: Random) -> None:
        self.seed = random.integers(1 << 32, size=2)
        self.user, self.tile = int(random.integers(1 << 32)), int(random.integers(1472)) << 3

    def draws(self, worker: int) -> Draws:
        low = int(self.seed[1]) << 32 | int(self.seed[0])
        outputs = xoroshiro128aox(low, self.user << 32 | self.tile | worker)
        pairs = zip(outputs, outputs, strict=False)
        for _ in range(WARM_UP):
            next(pairs)
        return pairs

    def fill(self, word: Callable[[Draws], Array]) -> Array:
        """Workers take turns to make 64 bits of the output."""
        workers = [self.draws(worker) for worker in range(WORKERS)]
        return np.concatenate([word(workers[n % WORKERS]) for n in range(LENGTH)])[:LENGTH]

    def integers(self, kind: str) -> Array:
        """Raw bits, in pieces as wide as `kind`."""
        piece = f"<u{TYPES[kind].itemsize}"
        return self.fill(lambda draws: np.array([next(draws)[0]], "<u8").view(piece))

    def kept(self, kind: str, probability: int) -> Array:
        return np.asarray((self.integers(kind) & 0xFFFF) < probability)

    def gaussians(self, kind: str) -> Array:
        def word(draws: Draws) -> Array:
            outputs = [bits for _ in range(lanes(kind) // 2) for bits in next(draws)]
            sums = [sum(bits >> 5 * field & 31 for field in range(12)) for bits in outputs]
            return np.asarray((np.array(sums) - 186) / 32)

        return self.fill(word).astype(TYPES[kind])

    def case(
        self, vertex: str, about: str, state: list[Table], result: Array, **inputs: Table
    ) -> Case:
        unit = vertex.split("<")[0]
        buffers = {"seed": data(self.seed, np.uint32), **inputs, "out": blank(result.dtype, LENGTH)}
        expect = {"out": data(result)}
        case = Case(f"poprand::{vertex}", [unit], about, state, buffers, expect, multi=True)
        seeding = [ptr("seed"), u32(self.user, self.tile)]
        return case.after("poprand::SetSeed", "Seeds", seeding, multi=True)


def affine(offset: float, scale: float) -> list[Table]:
    return [{"span": "out"}, scalar(offset, np.float32), scalar(scale, np.float32)]


def uniform(random: Random) -> Cases:
    for kind, dtype in TYPES.items():
        generators = Generators(random)
        centred = (generators.integers(kind) + 0.5) / 2 ** (8 * dtype.itemsize) - 0.5
        result = centred.astype(dtype) * dtype.type(5) + dtype.type(0.75)
        about = "Uniform values from -1.75 to 3.25."
        yield generators.case(f"Uniform<{kind}>", about, affine(0.75, 5), result)


def uniform_integers(random: Random) -> Cases:
    generators, least, count = Generators(random), -40, 1000
    # This kernel takes the upper half of each draw first.
    bits = generators.fill(lambda draws: np.array(divmod(next(draws)[0], 1 << 32)))
    result = least + np.floor(bits.astype(np.float32) * np.float32(count / 2**32)).astype(np.int32)
    state = [{"span": "out"}, u32(least, count)]
    yield generators.case("Uniform<int>", f"Whole numbers: {count} from {least} up.", state, result)


def gaussian(random: Random) -> Cases:
    for kind, dtype in TYPES.items():
        generators = Generators(random)
        result = generators.gaussians(kind) * dtype.type(0.3) + dtype.type(-2)
        about = "Normal values with mean -2 and standard deviation 0.3."
        yield generators.case(f"Normal<{kind}>", about, affine(-2, 0.3), result)


def bernoulli(random: Random) -> Cases:
    for kind, dtype in TYPES.items():
        generators = Generators(random)
        result = generators.kept(kind, 20000).astype(dtype)
        about = "Ones with probability 20000 / 65536."
        yield generators.case(f"Bernoulli<{kind}>", about, [{"span": "out"}, u32(20000)], result)


def dropout(random: Random) -> Cases:
    for kind, dtype in TYPES.items():
        generators, values = Generators(random), normal(random, kind, LENGTH)
        result = np.where(generators.kept(kind, 49152), values * dtype.type(4 / 3), dtype.type(0))
        state = [ptr("x"), ptr("out"), u32(LENGTH), scalar(4 / 3, dtype), u16(49152)]
        about = "Keeps three values in four, and scales them up to match."
        yield generators.case(f"Dropout<{kind}>", about, state, result, x=data(values))


FAMILIES = [uniform, uniform_integers, gaussian, bernoulli, dropout]
