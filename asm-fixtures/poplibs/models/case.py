"""A case file, and the pieces that it is made of."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Table: TypeAlias = dict[str, Any]
Random: TypeAlias = np.random.Generator
Cases: TypeAlias = Iterator["Case"]

WORKERS = 6
TYPES: dict[str, np.dtype[Any]] = {"half": np.dtype(np.float16), "float": np.dtype(np.float32)}


@dataclass
class Case:
    """One call of a vertex."""

    vertex: str
    """As Poplar writes it, such as `popops::Fill<half>`."""
    units: list[str]
    """The PopLibs files to link, without `.S`. The first holds the vertex and names the folder."""
    about: str
    state: list[Table]
    buffers: dict[str, Table]
    expect: dict[str, Table]
    multi: bool = False
    """Whether this is a MultiVertex, which all six workers run."""
    variant: str = ""
    """Tells apart the cases of one vertex."""
    before: "Case | None" = None
    """A call that goes first, on the same buffers."""
    allow: list[Table] = field(default_factory=list)

    def after(self, vertex: str, unit: str, state: list[Table], multi: bool = False) -> "Case":
        """This case with another vertex run first."""
        first = Case(vertex, [unit], "", state, {}, {}, multi)
        return replace(self, units=[*self.units, unit], before=first)

    def call(self) -> list[str]:
        context = ['context = "all-workers"'] if self.multi else []
        fields = [f"  {toml(entry)}," for entry in self.state]
        return [f'entry = "{symbol(self.vertex)}"', *context, "vertex = [", *fields, "]"]

    def write(self, root: Path) -> None:
        library = self.vertex.split("::")[0]
        words = self.vertex.replace("<", ",").removesuffix(">").split(",")
        name = "-".join([word.split("::")[-1].replace(" ", "_") for word in words])
        path = root / library / self.units[0] / f"{name}{self.variant and '-'}{self.variant}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text())

    def text(self) -> str:
        sources = " ".join(f"{unit}.S" for unit in dict.fromkeys(self.units))
        lines = [f"# {self.vertex}", f"# {self.about}", f"# From PopLibs: {sources}"]
        if self.allow:
            lines.append(f"allow = {toml(self.allow)}")
        if self.before:
            lines += ["", "[[steps]]", *self.before.call(), "", "[[steps]]"]
        lines += self.call()
        tables = {"buffers": self.buffers, "expect": self.expect}
        for title, table in tables.items():
            if table:
                lines += ["", f"[{title}]", *(f"{key} = {toml(it)}" for key, it in table.items())]
        return "\n".join(lines) + "\n"


def symbol(vertex: str) -> str:
    """Poplar's mangling of a vertex's name."""
    for old, new in [("_", "___"), ("<", "___"), ("::", "__"), (",", "_"), (" ", "_"), (">", "")]:
        vertex = vertex.replace(old, new)
    return f"__runCodelet_{vertex}"


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(it)}" for key, it in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    if isinstance(value, np.ndarray):
        lines = textwrap.wrap(", ".join(map(toml, value.ravel())), 98, break_on_hyphens=False)
        return "[\n  " + "\n  ".join(lines) + "\n]" if len(lines) > 1 else f"[{''.join(lines)}]"
    if isinstance(value, np.floating):
        # The shortest text that rounds back to the value in its own type.
        return str(value) if str(value) == "-0.0" else str(value).removesuffix(".0")
    return str(value) if isinstance(value, np.integer) else json.dumps(value)


def type_name(dtype: DTypeLike) -> str:
    return f"{np.dtype(dtype).kind}{8 * np.dtype(dtype).itemsize}"


def data(values: ArrayLike, dtype: DTypeLike | None = None, **options: object) -> Table:
    """The contents of a buffer or an expectation, rounded to `dtype` if there is one."""
    array = np.asarray(values).astype(dtype or np.asarray(values).dtype)
    return {"dtype": type_name(array.dtype), **options, "values": array}


def blank(dtype: DTypeLike, length: int, **options: object) -> Table:
    return {"dtype": type_name(dtype), "len": length, **options}


def scalar(value: float, dtype: DTypeLike) -> Table:
    return {type_name(dtype): np.array(value, dtype)[()]}


def u8(*values: int) -> Table:
    return {"u8": np.array(values) & 0xFF}


def u16(*values: int) -> Table:
    return {"u16": np.array(values) & 0xFFFF}


def u32(*values: int) -> Table:
    return {"u32": np.array(values) & 0xFFFFFFFF}


def ptr(target: str | list[Table]) -> Table:
    return {"ptr": target}


def pointers(buffer: str, array: Array, order: Sequence[int] | None = None) -> list[Table]:
    """A pointer to each item along the first axis of `array`, which `buffer` holds."""
    return [ptr(f"{buffer}+{index * array[0].nbytes}") for index in order or range(len(array))]


def slices(buffer: str, lengths: Sequence[int], itemsize: int, key: str = "buffer") -> list[Table]:
    """Consecutive parts of `buffer`, as the rows of a vector list, or with `key` a span."""
    starts = accumulate(lengths, initial=0)
    return [
        {key: buffer, "offset": start * itemsize, "len": length}
        for start, length in zip(starts, lengths, strict=False)
    ]


def worklists(lists: Sequence[Sequence[int]]) -> tuple[Table, Table]:
    """Lists of 16-bit numbers: a vector list field, and the buffer `work` that it points into."""
    flat = np.array([number & 0xFFFF for numbers in lists for number in numbers])
    rows = slices("work", [len(numbers) for numbers in lists], 2)
    return {"deltan_elements": rows}, data(flat, np.uint16)


def normal(random: Random, kind: str, *shape: int) -> Array:
    return (2 * random.standard_normal(shape)).astype(TYPES[kind])


def whole(random: Random, kind: str, *shape: int) -> Array:
    """Small whole numbers, whose sums of products are exact in any order, even in halves."""
    return random.integers(-4, 5, shape).astype(TYPES[kind])


def exact(array: Array) -> Array:
    """As doubles, to be rounded once at the end."""
    return array.astype(np.float64)


def lanes(kind: str) -> int:
    """The elements in a 64-bit load."""
    return 8 // TYPES[kind].itemsize
