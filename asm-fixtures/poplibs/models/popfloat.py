"""Casts to and from "gfloats", floats with any split of exponent and fraction.

A cast reads its constants from a block that another vertex works out, so each case runs both.
"""

from collections.abc import Callable
from dataclasses import dataclass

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
    ptr,
    u8,
    u16,
    u32,
)

# A multiple of 4, because CastGf8ToHalf mishandles a shorter tail.
LENGTH = 100
DENORMALS, INFINITIES = 1, 2
SPACE = "popfloat::experimental::"

ROUNDINGS: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "RN": ("to nearest even", np.rint),
    "RA": ("to nearest, ties away", lambda x: np.trunc(x + np.copysign(0.5, x))),
    "RU": ("up", np.ceil),
    "RD": ("down", np.floor),
}


@dataclass
class Gfloat:
    """A format with denormals, whose top exponent is kept for infinities."""

    exponent_bits: int
    fraction_bits: int
    bias: int
    via: int
    """The width of the native float that PopLibs works in."""

    def __str__(self) -> str:
        return f"1-{self.exponent_bits}-{self.fraction_bits}"

    @property
    def top_exponent(self) -> int:
        return (1 << self.exponent_bits) - 2 - self.bias

    def quantise(self, values: Array, to_whole: Callable[[Array], Array]) -> Array:
        exponents = np.maximum(np.frexp(exact(values))[1] - 1, 1 - self.bias)
        step = 2.0 ** (exponents - self.fraction_bits)
        largest = (2 - 2.0**-self.fraction_bits) * 2.0**self.top_exponent
        rounded: Array = np.clip(to_whole(exact(values) / step) * step, -largest, largest)
        return rounded.astype(values.dtype)

    def samples(self, random: Random, kind: str) -> Array:
        """From the smallest denormal to the top binade, with two bits more, so that many tie."""
        bits = self.fraction_bits + 2
        exponents = random.integers(
            1 - self.bias - self.fraction_bits, self.top_exponent + 1, LENGTH
        )
        significands = 1 + random.integers(1 << bits, size=LENGTH) / (1 << bits)
        values: Array = random.choice([-1, 1], LENGTH) * significands * 2.0**exponents
        return values.astype(TYPES[kind])

    def case(self, vertex: str, unit: str, about: str, source: Array, result: Array) -> Case:
        words, remainder = divmod(LENGTH, lanes("half" if self.via == 16 else "float"))
        shares = [u16(words // WORKERS), u8(words % WORKERS, remainder)]
        no_noise = ptr([{"u64": [0]}])
        buffers = {
            "param": blank(np.uint32, 29),
            "in": data(source),
            "out": blank(result.dtype, LENGTH),
        }
        state = [ptr("param"), ptr("in"), ptr("out"), *shares, no_noise]
        case = Case(SPACE + vertex, [unit], about, state, buffers, {"out": data(result)})
        packed = bytes([self.fraction_bits, self.exponent_bits, self.bias, DENORMALS | INFINITIES])
        description = ptr([u32(int.from_bytes(packed, "little"))])
        first = f"CastToGfloat{self.via}Param"
        setup = [description, {"span": "param"}]
        return case.after(SPACE + first, first, setup)


def quantise(random: Random) -> Cases:
    # The other modes have faults of their own in PopLibs, which docs/poplibs.md lists.
    for kind, form, modes in [
        ("half", Gfloat(5, 2, 15, via=16), ["RN"]),
        ("float", Gfloat(6, 9, 31, via=32), ["RN", "RA", "RU", "RD"]),
    ]:
        for mode in modes:
            name, to_whole = ROUNDINGS[mode]
            values = form.samples(random, kind)
            unit = f"CastToGfloat{form.via}"
            vertex = f"{unit}Supervisor<{kind},{kind},false,{SPACE}RoundType::{mode}>"
            about = f"Rounds {name}, to the values that {form} can hold."
            yield form.case(vertex, unit, about, values, form.quantise(values, to_whole))


def pack(random: Random) -> Cases:
    """These two formats are the upper half of a native float."""
    for kind, form, name, size in [
        ("half", Gfloat(5, 2, 15, via=16), "ONE_FIVE_TWO_GF8", 8),
        ("float", Gfloat(8, 7, 127, via=32), "BFLOAT16", 16),
    ]:
        values = form.quantise(form.samples(random, kind), np.trunc)
        packed = values.view(f"<u{size // 8}")[1::2]
        native, template = kind.title(), f"Supervisor<{SPACE}FormatType::{name}>"
        yield form.case(
            f"Cast{native}ToGf{size}{template}",
            f"Cast{native}ToGF{size}",
            f"Packs {kind} values as {form}.",
            values,
            packed,
        )
        yield form.case(
            f"CastGf{size}To{native}{template}",
            f"CastGF{size}To{native}",
            f"Unpacks {form} to {kind} values.",
            packed,
            values,
        )


FAMILIES = [quantise, pack]
