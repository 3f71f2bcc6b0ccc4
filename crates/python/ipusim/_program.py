"""Assembling and running."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native, _values
from ._debugger import Debugger
from ._machine import CallKeys, Machine
from ._result import Result, result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

Path = str | os.PathLike[str]

if sys.executable:
    _native.use_python(sys.executable)


class BuildKeys(TypedDict, total=False):
    """How to assemble."""

    defines: Mapping[str, int | str] | None
    include: Path | Iterable[Path] | None
    arch: Literal["ipu2", "ipu21"] | None


class MemoryKeys(TypedDict, total=False):
    """The keys of a case file that describe the tile before any call."""

    buffers: Mapping[str, ArrayLike | Mapping[str, Any]]
    params: Mapping[str, int | str | Sequence[int] | Mapping[str, int | str]]
    require: Sequence[str]
    seed: int | None
    apart: Sequence[Sequence[str]]
    overread: int | None
    stack: Mapping[str, int]
    allow: Sequence[Mapping[str, str]]
    prng_seed: int | None
    placement_seed: int | None
    leftovers_seed: int | None


class CaseKeys(MemoryKeys, CallKeys, total=False):
    """The keys of a case file, but for those of the build."""

    steps: Sequence[Mapping[str, Any]]


class MachineOptions(TypedDict, total=False):
    """How a `Machine` runs each call."""

    check: bool
    strict: bool
    exact: bool
    max_cycles: int | None


class RunKeys(TypedDict, total=False):
    """The options of `ipusim run`."""

    check: bool
    strict: bool
    exact: bool
    max_cycles: int | None
    repeat: int
    tiles: int | Sequence[Mapping[str, Any]] | None
    jobs: int | None
    profile: bool


class DebugKeys(TypedDict, total=False):
    """The options of `ipusim debug`."""

    check: bool
    max_cycles: int | None
    tile: int


class CaseFileKeys(BuildKeys, total=False):
    """What may override a case file."""

    sources: Path | Iterable[Path] | None
    entry: str | None
    params: Mapping[str, int] | None


class ProgramRunKeys(CaseKeys, RunKeys):
    pass


class MachineKeys(MemoryKeys, MachineOptions):
    pass


class CaseFileRunKeys(CaseFileKeys, RunKeys):
    pass


class ProgramDebugKeys(CaseKeys, DebugKeys, total=False):
    tiles: Sequence[Mapping[str, Any]]


class CaseFileDebugKeys(CaseFileKeys, DebugKeys):
    pass


RUN_DEFAULTS: RunKeys = {
    "check": False,
    "strict": False,
    "exact": False,
    "max_cycles": None,
    "repeat": 1,
    "tiles": None,
    "jobs": None,
}


class Program:
    """Linked tile code, made by `assemble`. Any number of threads can run it at once."""

    def __init__(self, native: _native.Program) -> None:
        self._native = native

    def run(self, entry: str = "main", **keys: Unpack[ProgramRunKeys]) -> Result:
        """Runs from `entry` on a fresh tile.

        `buffers`, `registers`, `vertex`, `csr`, `expect`, `steps` and the other keys
        mean what they do in a case file. A buffer or an expectation is an array,
        or a dict such as `{"values": array, "align": 16}` or `{"dtype": "f16", "len": 64}`.
        Arrays are copied, and never changed.

        `check`, `strict`, `exact`, `max_cycles`, `repeat`, `tiles` and `jobs` are the options of
        `ipusim run`. `profile=True` fills in `Result.profile`. `tiles` may also be a list of dicts,
        which are a case's `[[tiles]]`.

        A program that faults or fails gives a `Result` that says so. Bad input raises `Error`.
        """
        case, options = split(keys, CaseKeys, RunKeys)
        if isinstance(options.get("tiles"), Sequence):
            case["tiles"] = options.pop("tiles")
        return run(self._load(entry, case), options)

    def debug(self, entry: str = "main", **keys: Unpack[ProgramDebugKeys]) -> Debugger:
        """Like `run`, but stops at the entry. The options are `check`, `max_cycles` and `tile`."""
        case, options = split({k: v for k, v in keys.items() if k != "tiles"}, CaseKeys, DebugKeys)
        return debug(self._load(entry, {**case, "tiles": keys.get("tiles")}), options)

    def machine(self, **keys: Unpack[MachineKeys]) -> Machine:
        """An idle tile with this program and `buffers` in memory, which lasts from call to call.

        The options are `check`, `strict`, `exact` and `max_cycles`, which limits each call.
        """
        case, options = split(keys, MemoryKeys, MachineOptions)
        return Machine(self._native.machine(_values.case(case), RUN_DEFAULTS | options))

    def _load(self, entry: str, case: Mapping[str, Any]) -> _native.Loaded:
        unused = entry == "main" and case.get("steps")
        loaded = self._native.load(_values.case({"entry": None if unused else entry, **case}))
        warn(loaded.warnings, depth=2)
        return loaded


def assemble(sources: Path | Iterable[Path], **keys: Unpack[BuildKeys]) -> Program:
    """Assembles and links sources and objects, or raises `Error`.

    `defines` maps preprocessor names to values, `include` lists folders to search, and `arch` is
    "ipu21" (the default) or "ipu2". The assembler's warnings become Python warnings.
    """
    (build,) = split(keys, BuildKeys)
    native = _native.assemble(build_options({"sources": sources, **build}))
    warn(native.warnings)
    return Program(native)


def assemble_text(text: str, name: str = "<text>", **keys: Unpack[BuildKeys]) -> Program:
    """Like `assemble`, for assembly in a string. Messages call it `name`."""
    (build,) = split(keys, BuildKeys)
    native = _native.assemble_text(name, text, build_options(build))
    warn(native.warnings)
    return Program(native)


def run_case(path: Path, **keys: Unpack[CaseFileRunKeys]) -> Result:
    """Runs a case file, as `ipusim run` does.

    `sources`, `entry`, `params`, `defines`, `include` and `arch` override the case. `check`,
    `strict`, `exact`, `max_cycles`, `repeat`, `tiles`, `jobs` and `profile` are as for `Program.run`.
    """
    overrides, options = split(keys, CaseFileKeys, RunKeys)
    return run(load_case(path, overrides), options)


def debug_case(path: Path, **keys: Unpack[CaseFileDebugKeys]) -> Debugger:
    """Like `run_case`, but stops at the entry. The options are `check`, `max_cycles` and `tile`."""
    overrides, options = split(keys, CaseFileKeys, DebugKeys)
    return debug(load_case(path, overrides), options)


def load_case(path: Path, overrides: CaseFileKeys) -> _native.Loaded:
    loaded = _native.load_case(path, build_options(overrides))
    warn(loaded.warnings, depth=2)
    return loaded


def run(loaded: _native.Loaded, options: RunKeys) -> Result:
    if options.get("profile"):
        return result(*loaded.profile(RUN_DEFAULTS | options))
    return result(loaded.run(RUN_DEFAULTS | options))


def debug(loaded: _native.Loaded, options: DebugKeys) -> Debugger:
    return Debugger(loaded.debug(options.get("tile", 0), {**RUN_DEFAULTS, **options}))


def split(keys: Mapping[str, Any], *groups: type) -> list[Any]:
    """Sorts keyword arguments into a dict for each group, and refuses any that are in none."""
    known = [name for group in groups for name in group.__annotations__]
    for name in keys:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}; expected {', '.join(known)}")
    return [{k: v for k, v in keys.items() if k in group.__annotations__} for group in groups]


def build_options(keys: Mapping[str, Any]) -> dict[str, object]:
    def paths(key: str) -> list[str]:
        given = keys.get(key) or []
        several = [given] if isinstance(given, str | os.PathLike) else given
        return [os.fspath(path) for path in several]

    defines = (keys.get("defines") or {}).items()
    options = {
        "sources": paths("sources"),
        "include": paths("include"),
        "defines": {name: define(name, value) for name, value in defines},
        "arch": keys.get("arch"),
        "entry": keys.get("entry"),
        "params": keys.get("params") and _values.plain(keys["params"]),
    }
    return {key: value for key, value in options.items() if value is not None}


def define(name: str, value: object) -> str:
    value = _values.plain(value)
    if not isinstance(value, int | str):
        raise TypeError(f"the define {name} must be an integer or a string")
    return value if isinstance(value, str) else str(int(value))


def warn(text: str, depth: int = 1) -> None:
    """Blames the code that called into this module, `depth` calls ago."""
    if text:
        warnings.warn(text, stacklevel=2 + depth)
