"""Running many cases."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypedDict

from . import _native
from ._errors import RunFailed
from ._program import RUN_DEFAULTS, CaseFileKeys, Path, build_options, split, warn
from ._result import Result, result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SuiteOptions(TypedDict, total=False):
    """How `test` runs each case."""

    check: bool
    strict: bool
    max_cycles: int | None
    jobs: int | None


class SuiteKeys(CaseFileKeys, SuiteOptions):
    pass


@dataclass(frozen=True, eq=False)
class CaseResult(Result):
    """The result of one combination of one case. Its `buffers` are not kept."""

    case: str = ""
    """Its name, such as `softmax[rows=7,keys=729]`."""


@dataclass(frozen=True, eq=False)
class SuiteResult:
    """A sequence of the results of the tests that ran. `str()` sums up the failures."""

    results: list[CaseResult] = field(repr=False)
    failures: list[str]
    """A line for each case that failed: "relu: fails for n % 4 == 2; smallest n = 2"."""
    skipped: dict[str, str] = field(repr=False)
    """Why each of the other tests was passed over, by its name."""

    @property
    def passed(self) -> bool:
        """Whether every test that ran passed."""
        return not self.failures

    def raise_for_status(self) -> SuiteResult:
        """Raises `RunFailed` unless all passed. Returns this result."""
        __tracebackhide__ = True
        first = next((each for each in self if not each.passed), None)
        if first:
            raise RunFailed(f"{self}\n\n{first.case}: {first}")
        return self

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[CaseResult]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> CaseResult:
        return self.results[index]

    def __str__(self) -> str:
        passed = sum(each.passed for each in self)
        return "\n".join([f"{passed} of {len(self)} passed", *self.failures])


def test(
    paths: Path | Iterable[Path] = ".",
    *,
    filter: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    coverage: Path | None = None,
    baseline: Path | None = None,
    tolerance: float = 0,
    **keys: Unpack[SuiteKeys],
) -> SuiteResult:
    """Runs every combination of every case under `paths`, sanitizers on, as `ipusim test` does.

    `sources`, `params`, `defines`, `include` and `arch` override the cases. The other options are
    `check`, `strict`, `max_cycles` and `jobs`. A case that is refused raises `Error`.
    """
    overrides, options = split(keys, CaseFileKeys, SuiteOptions)
    given = {
        "paths": [paths] if isinstance(paths, str | os.PathLike) else list(paths),
        "filter": [filter] if isinstance(filter, str) else list(filter),
        "skip": [skip] if isinstance(skip, str) else list(skip),
        "coverage": coverage,
        "baseline": baseline,
        "tolerance": tolerance,
    }
    options = RUN_DEFAULTS | {"check": True} | options
    tests, failures, warnings = _native.test(given, build_options(overrides), options)
    warn("\n".join(warnings))
    results = [CaseResult(**vars(result(raw)), case=name) for name, _, raw in tests if raw]
    return SuiteResult(results, failures, {name: why for name, why, raw in tests if not raw})


# Or pytest would collect it from a module that imports it.
test.__test__ = False  # type: ignore[attr-defined]
