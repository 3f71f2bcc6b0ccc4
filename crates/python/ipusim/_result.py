"""What came of a run. The fields are those of `ipusim run --json`."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from . import _values
from ._errors import RunFailed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import RawReport

Status = Literal["passed", "mismatch", "exception", "finding", "cycle-limit"]
SHOWN = 10


class Record:
    """Lets code that was written for the JSON read fields as `record["name"]`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True)
class Location(Record):
    """Where a context was. `file` and `line` are None for code with no source."""

    context: str
    file: str | None
    line: int | None
    pc: int


@dataclass(frozen=True)
class TileLocation(Location):
    """A place that a finding about exchange names, on this tile or another."""

    tile: int


@dataclass(frozen=True)
class Finding(Location):
    """An exception, a cycle limit or a sanitizer's report. `str()` shows the source."""

    kind: str
    severity: Literal["error", "warning"]
    message: str
    related: list[Location]
    """Other places involved, such as the other side of a race."""
    expanded_from: list[Location]
    """The macro calls that led here, innermost first."""
    notes: list[str] = field(repr=False)
    text: str = field(repr=False)
    tile: int | None = None
    tiles: list[int] = field(default_factory=list, repr=False)
    """In a run of several, all the tiles that have it. `tile` is the first."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Difference(Record):
    """One element that is not as expected. `ulp` is None unless both values are finite."""

    index: tuple[int, ...]
    expected_bits: int
    actual_bits: int
    ulp: int | None


@dataclass(frozen=True)
class Mismatch(Record):
    """An expectation that was not met. `str()` gives a table of the first differences."""

    name: str
    dtype: str
    differing: int
    total: int
    max_ulp: int | None
    first: list[Difference]
    text: str = field(repr=False)
    tile: int | None = None
    stored_by: Location | None = None
    """The last store to the first wrong element, if there was one."""
    notes: list[str] = field(default_factory=list, repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class ToleranceUse(Record):
    """How near an expectation that was met came to its tolerance. `used` is from 0 to 1."""

    name: str
    max_ulp: int
    used: float


@dataclass(frozen=True)
class StackUse(Record):
    """The most bytes in use at once, by the keys of a case's `stack`."""

    supervisor: int
    worker: int
    scratch: int


@dataclass(frozen=True)
class IssueGroups(Record):
    """The instructions and bundles that each context issued."""

    supervisor: int
    workers: list[int]


@dataclass(frozen=True)
class Caveat(Record):
    """Behaviour that the run relied on and that the ISA only bounds, or leaves open."""

    evidence: Literal["bounded", "assumed"]
    name: str


@dataclass(frozen=True)
class TileOutcome(Record):
    """How one of many tiles fared."""

    status: Status
    cycles: int
    id: int = field(default=0, compare=False)
    """Its number or, among tiles that exchange data, its physical id."""


@dataclass(frozen=True)
class StepOutcome(Record):
    """What one step of a case took."""

    entry: str
    cycles: int
    issue_groups: IssueGroups


@dataclass(frozen=True)
class RuntimeUse(Record):
    """How a run used the routines that stand in for the SDK's runtime."""

    cycles: int
    """Of the context that spent the most in them."""
    routines: list[str]


@dataclass(frozen=True)
class Printed(Record):
    """A line that the program printed, without its newline."""

    context: str
    text: str
    tile: int | None = None


@dataclass(frozen=True, eq=False)
class Result(Record):
    """The outcome of a run. `str()` gives the verdict, the findings and the mismatches."""

    status: Status
    cycles: int
    """From entry to return, on the slowest tile."""
    instructions: int
    """The total over repeats and tiles. Each half of a bundle counts."""
    seconds: float
    issue_groups: IssueGroups
    findings: list[Finding]
    mismatches: list[Mismatch]
    caveats: list[Caveat]
    tiles: list[TileOutcome] = field(repr=False)
    """Empty unless `tiles` was given or some data is `per_tile`."""
    buffers: dict[str, NDArray[Any]] = field(repr=False)
    """A new array for each buffer, as the run left it. With `tiles`, the first axis is the tile."""
    profile: dict[str, Any] | None = field(repr=False)
    """With `profile=True`, the `profile` object of `ipusim profile --json`."""
    steps: list[StepOutcome] = field(default_factory=list, repr=False)
    """Empty unless the case has steps."""
    params: dict[str, int] = field(default_factory=dict, repr=False)
    """The values of the case's parameters, derived ones aside."""
    hazards: list[Finding] = field(default_factory=list, repr=False)
    """What did no harm here, but would in another run that the case allows. They fail `strict`."""
    exit_status: bool = field(default=True, repr=False)
    """False if a worker exited with a false status."""
    runtime: RuntimeUse | None = field(default=None, repr=False)
    """None unless the program called a routine that ipusim supplied."""
    printed: list[Printed] = field(default_factory=list, repr=False)
    tolerances: list[ToleranceUse] = field(default_factory=list, repr=False)
    stack: StackUse | None = field(default=None, repr=False)
    """The high-water marks, if the sanitizers were on."""

    @property
    def passed(self) -> bool:
        """Whether the status is "passed"."""
        return self.status == "passed"

    def raise_for_status(self) -> Result:
        """Raises `RunFailed`, which explains why, unless the run passed. Returns this result."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if not self.passed:
            raise RunFailed(str(self))
        return self

    def __str__(self) -> str:
        problems = [*self.findings, *self.mismatches, *self.hazards]
        shown = [str(problem) for problem in problems[:SHOWN]]
        more = [f"and {len(problems) - SHOWN} more"] if len(problems) > SHOWN else []
        return "\n\n".join([f"{self.status} after {self.cycles} cycles", *shown, *more])


def result(raw: RawReport, profile: str = "null") -> Result:
    text, buffers = raw
    report = json.loads(text)
    parts = {
        "issue_groups": IssueGroups(**report["issue_groups"]),
        "findings": [finding(each) for each in report["findings"]],
        "hazards": [finding(each) for each in report["hazards"]],
        "mismatches": [mismatch(each) for each in report["mismatches"]],
        "tolerances": [ToleranceUse(**each) for each in report.get("tolerances", [])],
        "stack": StackUse(**report["stack"]) if "stack" in report else None,
        "caveats": [Caveat(**each) for each in report["caveats"]],
        "tiles": [TileOutcome(**each) for each in report.get("tiles", [])],
        "steps": [step(each) for each in report.get("steps", [])],
        "runtime": RuntimeUse(**report["runtime"]) if "runtime" in report else None,
        "printed": [Printed(**each) for each in report.get("printed", [])],
        "buffers": {name: _values.array(array) for name, array in buffers},
        "profile": json.loads(profile),
    }
    return Result(**report | parts)


def step(fields: dict[str, Any]) -> StepOutcome:
    return StepOutcome(fields["entry"], fields["cycles"], IssueGroups(**fields["issue_groups"]))


def finding(fields: dict[str, Any]) -> Finding:
    for key in ("related", "expanded_from"):
        fields[key] = [(TileLocation if "tile" in it else Location)(**it) for it in fields[key]]
    return Finding(**fields)


def mismatch(fields: dict[str, Any]) -> Mismatch:
    first = [Difference(**each | {"index": tuple(each["index"])}) for each in fields.pop("first")]
    if "stored_by" in fields:
        fields["stored_by"] = Location(**fields["stored_by"])
    return Mismatch(first=first, **fields)
