"""Calls the functions that cases name as references. `python.rs` has the protocol."""

from __future__ import annotations

import inspect
import json
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

EIGHT_BIT_FLOATS = {"f143": "float8_e4m3fnuz", "f152": "float8_e5m2fnuz"}
MOST_BYTES = 1 << 30

# By file: when it was changed, and what it defines.
loaded: dict[str, tuple[int, dict[str, Any]]] = {}


class Refused(Exception):
    """A message and its advice."""


def numpy_type(name: str) -> Any:
    import numpy as np

    if name in EIGHT_BIT_FLOATS:
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, EIGHT_BIT_FLOATS[name]))
    return np.dtype(f"<{name[0]}{int(name[1:]) // 8}")


def find(file: str, name: str) -> Callable[..., Any]:
    changed = os.stat(file).st_mtime_ns
    if file not in loaded or loaded[file][0] != changed:
        before = set(sys.modules)
        loaded[file] = changed, runpy.run_path(file, run_name="reference")
        # Another folder may have other modules of the same names.
        for module in set(sys.modules) - before:
            if os.path.dirname(getattr(sys.modules[module], "__file__", "") or "") == sys.path[0]:
                del sys.modules[module]
    names = loaded[file][1]
    function: Callable[..., Any] | None = names.get(name)
    if not callable(function):
        others = ", ".join(key for key, value in names.items() if inspect.isfunction(value))
        raise Refused(
            f"{os.path.basename(file)} has no function `{name}`",
            f"it has: {others}" if others else None,
        )
    return function


def arguments(request: dict[str, Any], data: list[bytes], function: Any) -> dict[str, Any]:
    import numpy as np

    params = dict(request["params"])
    buffers = {it["name"]: (it, data[index]) for index, it in enumerate(request["buffers"])}
    known = [*params, *buffers]
    wanted = []
    for it in inspect.signature(function).parameters.values():
        if it.kind == it.VAR_KEYWORD:
            wanted += known
        elif it.name in known:
            wanted.append(it.name)
        elif it.default is it.empty and it.kind != it.VAR_POSITIONAL:
            raise Refused(
                f"`{request['function']}` takes `{it.name}`, which is no parameter or buffer",
                f"the case has: {', '.join(known)}",
            )

    def value(name: str) -> Any:
        if name not in buffers:
            return params[name]
        buffer, contents = buffers[name]
        flat = np.frombuffer(bytearray(contents), numpy_type(buffer["dtype"]))
        return flat.reshape(buffer["shape"])

    return {name: value(name) for name in wanted}


def compute(request: dict[str, Any], data: list[bytes]) -> Any:
    import numpy as np

    sys.path[0] = os.path.dirname(request["file"])
    os.chdir(sys.path[0])
    name, dtype = request["function"], request["dtype"]
    function = find(request["file"], name)
    returned = function(**arguments(request, data, function))
    result = np.asarray(returned)
    if result.dtype.kind in "OUSMmc":
        raise Refused(f"`{name}` returned {returned!r:.60}, not an array of real numbers", None)
    if result.nbytes > MOST_BYTES:
        raise Refused(f"`{name}` returned more than {MOST_BYTES} bytes", None)
    with np.errstate(all="ignore"):
        if dtype not in EIGHT_BIT_FLOATS:
            return result.astype(numpy_type(dtype))
        # As in an array file, bytes are the bits of 8-bit floats.
        return result if result.dtype == np.uint8 else result.astype("<f8")


def failure(error: BaseException, file: str) -> dict[str, Any]:
    if isinstance(error, Refused):
        return {"error": error.args[0], "help": error.args[1]}
    frames = [it for it in traceback.extract_tb(error.__traceback__) if it.filename == file]
    place = f"{os.path.basename(file)}:{frames[-1].lineno}: " if frames else ""
    advice = None
    if isinstance(error, ModuleNotFoundError):
        advice = f"install it for {sys.executable}, or name another Python in IPUSIM_PYTHON"
    return {"error": f"{place}{type(error).__name__}: {error}", "help": advice}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The user's code may print or read, so the messages get descriptors of their own.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # A `random.py` in the working folder must not stand in for the library's.
    sys.path[:] = [os.devnull, *filter(None, sys.path)]
    for line in requests:
        request = json.loads(line)
        data = [requests.read(it["bytes"]) for it in request["buffers"]]
        try:
            result = compute(request, data)
            contents = result.tobytes()
            reply = {"descr": result.dtype.str, "shape": result.shape, "bytes": len(contents)}
        except BaseException as error:  # noqa: BLE001
            reply, contents = failure(error, request["file"]), b""
        replies.write(json.dumps(reply).encode() + b"\n" + contents)
        replies.flush()


main()
