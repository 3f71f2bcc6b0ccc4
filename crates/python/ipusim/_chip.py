"""Tiles that share barriers and exchange data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._machine import CallKeys, Machine
from ._program import RUN_DEFAULTS, MachineOptions, MemoryKeys, Program, split
from ._result import Result, result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ChipOptions(MachineOptions, total=False):
    """How a `Chip` runs."""

    jobs: int | None


class TileKeys(MemoryKeys, CallKeys):
    pass


def image(
    pieces: Mapping[int, bytes], entry: int, arch: Literal["ipu2", "ipu21"] = "ipu21"
) -> Program:
    """A program made of bytes at addresses. The supervisor starts at `entry`, which is `main`.

    A linked ELF file goes to `assemble`.
    """
    placed = [(address, bytes(data)) for address, data in pieces.items()]
    return Program(_native.image(entry, placed, {"arch": arch}))


class Chip(Mapping[int, Machine]):
    """Tiles by physical id. Each is a `Machine`, and keeps its memory from run to run.

    Tiles that are not loaded count as having reached every barrier. The options are `check`,
    `strict`, `exact`, `jobs` and `max_cycles`, which limits each run.
    """

    def __init__(self, **options: Unpack[ChipOptions]) -> None:
        self._options: dict[str, Any] = {**RUN_DEFAULTS, **split(options, ChipOptions)[0]}
        self._machines: dict[int, Machine] = {}
        self._calls: dict[int, tuple[str, CallKeys]] = {}

    def load(
        self, id: int, program: Program, entry: str = "main", **keys: Unpack[TileKeys]
    ) -> None:
        """Gives a tile a program and buffers, in place of all that it had.

        Each run calls `entry`. The keys mean what they do in a case file.
        """
        memory, call = split(keys, MemoryKeys, CallKeys)
        options: Any = {key: self._options[key] for key in MachineOptions.__annotations__}
        machine = program.machine(**memory, **options)
        machine._native.join_chip(id)
        self._machines[id], self._calls[id] = machine, (entry, call)

    def run(self) -> Result:
        """Runs all tiles until none can go on. One that has been given a `start` makes that call."""
        for id, (entry, call) in self._calls.items():
            if self[id].upcoming is None:
                self[id].start(entry, **call)
        machines = [(id, self[id]._native) for id in self]
        return result(_native.run_machines(machines, self._options))

    @staticmethod
    def physical_id(logical: int) -> int:
        """The id of the tile that Poplar gives this number. Muxes take ids."""
        return _native.physical_id(logical)

    @staticmethod
    def logical_number(id: int) -> int:
        """Poplar's number for a tile."""
        return _native.logical_number(id)

    def __getitem__(self, id: int) -> Machine:
        return self._machines[id]

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._machines))

    def __len__(self) -> int:
        return len(self._machines)
