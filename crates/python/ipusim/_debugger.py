"""Stepping through a run."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _native, _values
from ._result import Finding, Location, Result, finding, result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Reason = Literal[
    "step",
    "exit",
    "start",
    "breakpoint",
    "watchpoint",
    "exception",
    "finding",
    "cycle-limit",
    "finished",
    "culprit",
]


@dataclass(frozen=True)
class Stop:
    """Why the run stopped. The context that caused it is now selected."""

    reason: Reason
    location: Location
    point: int | None
    """The number of the breakpoint or watchpoint."""
    findings: list[Finding]
    """For "exception", "finding" and "cycle-limit"."""
    result: Result | None
    """For "finished"."""
    output: str = ""
    """What `dprintf` and `commands` wrote on the way, or what `culprit` found."""


class Debugger:
    """A run that is stopped, at first at its entry. Made by `Program.debug` or `debug_case`.

    `debugger["$m4"]` reads any expression of `ipusim debug` in the selected context: a register, a
    buffer such as "x" or "x[3]", a CSR. It gives a Python number or a new array. Assigning a
    number or an array converts it to the target's type, and discards the run's future.

    Locations and expressions that the debugger refuses raise `Error`.
    """

    def __init__(self, native: _native.Debugger) -> None:
        self._native = native

    def break_at(
        self, location: str, *, context: str | None = None, condition: str | None = None
    ) -> int:
        """Stops before a label, "FILE:LINE" or "*ADDRESS". Returns the breakpoint's number.

        `context`, such as "worker 3", and `condition`, such as "$m4 == 2", narrow it.
        """
        return self._native.break_at(location, context, condition)

    def watch(
        self, target: str, *, context: str | None = None, condition: str | None = None
    ) -> int:
        """Stops after memory is written or a register changes. Returns the watchpoint's number."""
        return self._native.watch(target, context, condition)

    def delete(self, point: int) -> None:
        """Removes a breakpoint or a watchpoint."""
        self.command(f"delete {point:d}")

    def resume(self, *, backwards: bool = False) -> Stop:
        """Runs until something stops it."""
        return self._stop(self._native.resume(backwards))

    def step(self, count: int = 1, *, backwards: bool = False) -> Stop:
        """Moves the selected context by `count` issue groups. The others keep pace."""
        return self._stop(self._native.step(count, backwards))

    def culprit(self, buffer: str | None = None) -> Stop:
        """Goes to just before the last store to the first wrong element, of `buffer` or of any.

        If nothing is wrong, the stop is the end of the run.
        """
        return self._stop(self._native.culprit(buffer))

    def select(self, context: str) -> None:
        """Selects "supervisor", or "worker 0" to "worker 5"."""
        self._native.select(context)

    def command(self, line: str) -> str:
        """Runs any command of `ipusim debug`, such as "info workers", and returns what it prints."""
        return self._native.command(line)

    @property
    def location(self) -> Location:
        """The selected context, and where it is."""
        return Location(*self._native.location())

    @property
    def cycle(self) -> int:
        """Cycles since the entry."""
        return self._native.cycle()

    def __getitem__(self, expression: str) -> Any:
        array = _values.array(self._native.read(expression))
        return array if array.ndim else array.item()

    def __setitem__(self, target: str, value: ArrayLike) -> None:
        import numpy as np

        array = np.asarray(value)
        self._native.write(target, _values.plain(array) if array.ndim else str(array.item()))

    def _stop(self, raw: _native.RawStop) -> Stop:
        reason, point, findings, report, output = raw
        found = [finding(each) for each in json.loads(findings)]
        outcome = result(report) if report else None
        return Stop(reason, self.location, point, found, outcome, output)
