"""Turns arguments into the plain values that the native module takes, and arrays back again.

numpy is imported on first use, since the command does not need it and should start quickly.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import RawArray

EIGHT_BIT_FLOATS = {"f143": "float8_e4m3fnuz", "f152": "float8_e5m2fnuz"}


def case(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The dict that the TOML of a case would be. A bare array stands for `{"values": array}`."""
    tables = {
        table: {
            name: data if isinstance(data, Mapping) else {"values": data}
            for name, data in keys[table].items()
        }
        for table in ("buffers", "expect")
        if isinstance(keys.get(table), Mapping)
    }
    parts = {key: [case(it) for it in keys[key]] for key in ("steps", "tiles") if keys.get(key)}
    given = {**keys, **tables}.items()
    return {
        key: plain(value)
        for key, value in given
        if value is not None and key not in ("steps", "tiles")
    } | parts


def plain(value: object) -> object:
    """A copy made of dicts, lists, numbers and strings, with a tuple for each array."""
    import numpy as np

    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, bytes | bytearray):
        value = np.frombuffer(value, np.uint8)
    elif isinstance(value, Sequence):
        return [plain(item) for item in value]
    elif not hasattr(value, "__array__"):
        raise TypeError(f"a case cannot hold a value of type {type(value).__name__}")
    array = np.asarray(value)
    # The types of ml_dtypes have no type string of their own.
    descr = array.dtype.name if array.dtype.isbuiltin == 2 else array.dtype.str
    return descr, array.shape, array.tobytes()


def array(raw: RawArray) -> NDArray[Any]:
    import numpy as np

    name, shape, data = raw
    if name in EIGHT_BIT_FLOATS:
        import ml_dtypes

        dtype = np.dtype(getattr(ml_dtypes, EIGHT_BIT_FLOATS[name]))
    else:
        dtype = np.dtype(f"<{name[0]}{int(name[1:]) // 8}")
    return np.frombuffer(data, dtype).reshape(shape)
