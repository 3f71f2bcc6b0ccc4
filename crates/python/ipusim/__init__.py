"""Assemble and run Graphcore IPU tile code, bit for bit, without an IPU.

Assemble once with `assemble`, then call `Program.run` with numpy arrays as often as you like::

    program = ipusim.assemble("double.S")
    result = program.run("double", buffers={"x": x}, registers={"m0": "&x"}, check=True)
    result.raise_for_status()
    result.buffers["x"], result.cycles

`run_case` runs a case file instead, and `test` many. `Program.debug` and `debug_case` step
through a run, and `Program.machine` keeps a tile from call to call. `fuzz` looks for an instance of
a case that fails, and `diff` for one on which two versions disagree.
A `Chip` has tiles that exchange data.
"""

from ._chip import Chip, image
from ._debugger import Debugger, Stop
from ._errors import Error, RunFailed
from ._machine import Machine
from ._native import VERSION as __version__
from ._program import Program, assemble, assemble_text, debug_case, run_case
from ._result import (
    Caveat,
    Difference,
    Finding,
    IssueGroups,
    Location,
    Mismatch,
    Printed,
    Result,
    RuntimeUse,
    StackUse,
    StepOutcome,
    TileLocation,
    TileOutcome,
    ToleranceUse,
)
from ._search import DiffResult, Failure, FuzzResult, diff, fuzz
from ._suite import CaseResult, SuiteResult, test
from ._tune import Tuning, tune

__all__ = [
    "CaseResult",
    "Caveat",
    "Chip",
    "Debugger",
    "DiffResult",
    "Difference",
    "Error",
    "Failure",
    "Finding",
    "FuzzResult",
    "IssueGroups",
    "Location",
    "Machine",
    "Mismatch",
    "Printed",
    "Program",
    "Result",
    "RunFailed",
    "RuntimeUse",
    "StackUse",
    "StepOutcome",
    "Stop",
    "SuiteResult",
    "TileLocation",
    "TileOutcome",
    "ToleranceUse",
    "Tuning",
    "__version__",
    "assemble",
    "assemble_text",
    "debug_case",
    "diff",
    "fuzz",
    "image",
    "run_case",
    "test",
    "tune",
]
