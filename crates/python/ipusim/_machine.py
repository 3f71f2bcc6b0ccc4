"""A tile that lasts from call to call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native, _values
from ._result import Location, Result, result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack


class CallKeys(TypedDict, total=False):
    """The keys of a case that describe one call."""

    registers: Mapping[str, int | str | Mapping[str, Any]]
    vertex: Sequence[Mapping[str, Any]]
    csr: Mapping[str, int | str]
    expect: Mapping[str, ArrayLike | Mapping[str, Any]]
    context: Literal["supervisor", "worker", "all-workers"] | None


class Machine:
    """One tile, made by `Program.machine`. It can stop anywhere, be read and written, and go on."""

    def __init__(self, native: _native.Machine) -> None:
        self._native = native

    def call(self, entry: str, **keys: Unpack[CallKeys]) -> Result:
        """Runs `entry` to its end. The result is about this call alone.

        `registers`, `vertex`, `csr`, `expect` and `context` mean what they do in a case file.
        """
        self.start(entry, **keys)
        return self.finish()

    def start(self, entry: str, **keys: Unpack[CallKeys]) -> None:
        """Stops at the entry of a call, which takes the place of any that has not ended."""
        self._native.start(_values.case({"entry": entry, **keys}))

    def step(self) -> Location | None:
        """Executes one instruction or bundle and says which, or None if the call has ended."""
        raw = self._native.step()
        return Location(*raw) if raw else None

    def advance(self, cycles: int) -> bool:
        """Runs for about this many cycles more. Says whether the call is still running."""
        return self._native.advance(cycles)

    def finish(self) -> Result:
        """Runs the rest of the call, and judges it."""
        return result(self._native.finish())

    @property
    def upcoming(self) -> Location | None:
        """What `step` would execute."""
        raw = self._native.upcoming()
        return Location(*raw) if raw else None

    @property
    def cycles(self) -> int:
        """The cycles that the latest call has taken so far."""
        return self._native.cycles()

    def address(self, name: str) -> int:
        """The address of a buffer or symbol."""
        return self._native.address(name)

    def read(self, name: str) -> NDArray[Any]:
        """A copy of a buffer. A symbol of the program is read as bytes."""
        return _values.array(self._native.read(name))

    def write(self, name: str, values: ArrayLike) -> None:
        """Puts values at the start of a buffer, converted to its type, or of a symbol."""
        import numpy as np

        self._native.write(name, _values.plain(np.asarray(values)))

    def read_bytes(self, address: int, length: int) -> bytes:
        """The bytes at an address."""
        return self._native.read_bytes(address, length)

    def write_bytes(self, address: int, data: bytes) -> None:
        """Puts bytes at an address."""
        self._native.write_bytes(address, bytes(data))

    def register(self, context: str, name: str) -> int:
        """The bits of a register such as "m2", in a context such as "worker 0" or "supervisor"."""
        return self._native.register(context, name)

    def set_register(self, context: str, name: str, bits: int) -> None:
        """Sets a register."""
        self._native.set_register(context, name, bits)
