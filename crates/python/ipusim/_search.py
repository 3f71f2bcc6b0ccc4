"""Searching a case for a failure, or for a difference between two versions."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native
from ._errors import RunFailed
from ._program import RUN_DEFAULTS, BuildKeys, CaseFileKeys, Path, build_options, split, warn
from ._result import Finding, Mismatch, Record, Result, finding, mismatch, result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SearchOptions(TypedDict, total=False):
    """How a search runs its trials."""

    max_cycles: int | None
    jobs: int | None


class FuzzKeys(CaseFileKeys, SearchOptions):
    pass


class DiffCaseKeys(BuildKeys, total=False):
    """What may override the cases of a `diff`."""

    params: Mapping[str, int] | None


class DiffKeys(DiffCaseKeys, SearchOptions):
    pass


@dataclass(frozen=True, eq=False)
class Failure(Record):
    """One cause of failure, at the smallest instance that shows it."""

    kind: str
    """That of the finding or hazard, or "mismatch"."""
    at: str
    """Its file and line, or the expectation."""
    params: dict[str, int]
    needs: list[str]
    """The contents, placement or leftovers that it could not do without."""
    found_in: int
    """The first trial that showed it."""
    saved: str | None
    run: Result = field(repr=False)

    def __str__(self) -> str:
        given = [*(f"{name}={value}" for name, value in self.params.items()), *self.needs]
        return f"{self.kind}: {self.at}" + (f", with {', '.join(given)}" if given else "")


@dataclass(frozen=True, eq=False)
class FuzzResult(Record):
    """What `fuzz` found. It is true if that is nothing."""

    status: Literal["passed", "failed"]
    trials: int
    seed: int
    failures: list[Failure]
    never_reached: list[str] = field(repr=False)
    """Lines and branch directions, such as "k.S:41-44: never ran"."""

    @property
    def passed(self) -> bool:
        """Whether no trial failed."""
        return not self.failures

    def raise_for_status(self) -> FuzzResult:
        """Raises `RunFailed` if a trial failed. Returns this result."""
        __tracebackhide__ = True
        if self.failures:
            raise RunFailed(f"{self}\n\n{self.failures[0].run}")
        return self

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        verdict = f"{self.status} after {self.trials} trials, seed {self.seed}"
        return "\n".join([verdict, *map(str, self.failures)])


@dataclass(frozen=True, eq=False)
class DiffResult(Record):
    """Whether the new version can replace the old. The fields are those of `ipusim diff --json`."""

    equal: bool
    verdict: Literal["equal", "different", "unsafe", "failed", "inconclusive"]
    reason: str
    case: str
    """The instance that the details are of: one that failed, or else slowed most, or the default."""
    old: Result = field(repr=False)
    new: Result = field(repr=False)
    differences: list[Mismatch] = field(repr=False)
    """Their expected values are the old version's."""
    regressions: list[Finding] = field(repr=False)
    """The findings and hazards that only the new version has."""
    ignored: int = field(repr=False)
    changes: dict[str, Any] = field(repr=False)
    cases: list[dict[str, Any]] = field(default_factory=list, repr=False)
    cycles: dict[str, int] | None = field(default=None, repr=False)
    random: dict[str, Any] | None = field(default=None, repr=False)
    saved: str | None = None

    def raise_for_status(self) -> DiffResult:
        """Raises `RunFailed` unless the versions are equal. Returns this result."""
        __tracebackhide__ = True
        if not self.equal:
            raise RunFailed(str(self))
        return self

    def __bool__(self) -> bool:
        return self.equal

    def __str__(self) -> str:
        details = map(str, [*self.differences, *self.regressions])
        return "\n\n".join([f"{self.verdict}: {self.reason} ({self.case})", *details])


def fuzz(
    path: Path,
    *,
    trials: int | None = None,
    time: float | None = None,
    seed: int = 0,
    save: Path | None = None,
    coverage: Path | None = None,
    **keys: Unpack[FuzzKeys],
) -> FuzzResult:
    """Looks for a failure among all that a case file allows, as `ipusim fuzz` does.

    It ends after `trials`, or `time` seconds, or with neither within about ten. Failures are saved
    as cases only if `save` names a folder. `sources`, `entry`, `params`, `defines`, `include` and
    `arch` override the case. The other options are `max_cycles` and `jobs`.
    """
    if (trials is not None and trials < 1) or (time is not None and time <= 0):
        raise ValueError("`trials` and `time` must be above 0")
    overrides, options = split(keys, CaseFileKeys, SearchOptions)
    given = {
        "path": path,
        "trials": trials,
        "time": time and timedelta(seconds=time),
        "seed": seed,
        "save": save,
        "coverage": coverage,
    }
    text, runs, warnings = _native.fuzz(given, build_options(overrides), RUN_DEFAULTS | options)
    warn(warnings)
    report = json.loads(text)
    failures = zip(report["failures"], runs, strict=True)
    report["failures"] = [Failure(**each | {"run": result(run)}) for each, run in failures]
    return FuzzResult(**{each.name: report[each.name] for each in fields(FuzzResult)})


def diff(
    path: Path,
    old: Path | Iterable[Path],
    new: Path | Iterable[Path],
    *,
    only: str | Sequence[str] = (),
    ulp: int | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    check: bool = True,
    random: int = 0,
    seed: int = 0,
    finite: bool = False,
    vary: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    save: Path | None = None,
    **keys: Unpack[DiffKeys],
) -> DiffResult:
    """Compares two versions on a case, or a folder of cases, as `ipusim diff` does.

    Each version is a source or several. A difference is saved as a case only if `save` names a
    folder. `params`, `defines`, `include` and `arch` override the cases. The other options are
    `max_cycles` and `jobs`.
    """
    overrides, options = split(keys, DiffCaseKeys, SearchOptions)
    lists = {"old": old, "new": new, "only": only, "vary": vary, "keep": keep}
    given = {
        **{key: [it] if isinstance(it, str | os.PathLike) else [*it] for key, it in lists.items()},
        "path": path,
        "ulp": ulp,
        "rtol": rtol,
        "atol": atol,
        "random": random,
        "seed": seed,
        "finite": finite,
        "save": save,
    }
    options = RUN_DEFAULTS | {"check": check} | options
    text, (before, after), warnings = _native.diff(given, build_options(overrides), options)
    warn(warnings)
    report = json.loads(text)
    parts = {
        "old": result(before),
        "new": result(after),
        "differences": [mismatch(each) for each in report["differences"]],
        "regressions": [finding(each) for each in report["regressions"]],
    }
    return DiffResult(**report | parts)
