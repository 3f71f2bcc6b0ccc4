"""Tuning. The fields are those of `ipusim tune --json`."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._program import CaseFileKeys, Path, build_options, split, warn
from ._result import Record, Result, result

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Tuning(Record):
    """What `tune` made of a codelet. It has "failed" if the original does not pass; see `old`."""

    status: Literal["faster", "unchanged", "failed"]
    old: Result = field(repr=False)
    params: str | None = field(repr=False)
    """Those of `old`, if it is with other parameters than the case's that the original fails."""
    new: Result | None = field(repr=False)
    saved: int
    """The cycles that the new source takes less."""
    source: str | None = field(repr=False)
    """The text of the new source, which can replace the case's."""
    changes: list[dict[str, Any]] = field(repr=False)
    dropped: list[dict[str, Any]] = field(repr=False)
    untouched: list[dict[str, Any]] = field(repr=False)
    defines: list[dict[str, str]]
    """Each set of defines that the new source is for."""
    uncovered: int = field(repr=False)
    proof: dict[str, int] | None


def tune(
    path: Path,
    *,
    random: int | None = None,
    seed: int = 0,
    max_cycles: int | None = None,
    **keys: Unpack[CaseFileKeys],
) -> Tuning:
    """Reschedules the sources of a case file, as `ipusim tune` does. It writes no file.

    `sources`, `entry`, `params`, `defines`, `include` and `arch` override the case. The result is
    compared with the original on `random` inputs, by default 100, which `seed` chooses.
    """
    (overrides,) = split(keys, CaseFileKeys)
    text, old, new, source, warnings = _native.tune(
        path, build_options(overrides), random, seed, max_cycles
    )
    warn(warnings)
    parts = {"old": result(old), "new": new and result(new), "source": source}
    return Tuning(**json.loads(text) | parts)
