"""The sanitizers, the profiler and the debugger, from Python."""

import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import ipusim

# Each worker adds its number to its own word of x, $m1 + 1 times.
PROGRAM = ipusim.assemble_text(
    """\
main:
    get   $m2, $WSR
    and   $m2, $m2, 7
.Lagain:
    ld32  $m3, $m0, $mzero, $m2
    add   $m3, $m3, $m2
    stm32 $m3, $m0, $m2
    brnzdec $m1, .Lagain
    exitz $mzero
""",
    "k.S",
)


def case(words=6, passes=3):
    return {
        "context": "all-workers",
        "buffers": {"x": np.zeros(words, np.uint32)},
        "registers": {"m0": "&x", "m1": passes - 1},
    }


def test_the_sanitizers_run_when_asked():
    assert PROGRAM.run(**case(words=5)).passed
    assert PROGRAM.run(**case(), check=True).passed
    result = PROGRAM.run(**case(words=5), check=True)
    found = result.findings[0]
    assert (result.status, found.kind) == ("finding", "store-past-buffer")
    assert (found.context, found.line) == ("worker 5", 7)


def test_a_profile_counts_each_line():
    assert PROGRAM.run(**case()).profile is None
    lines = PROGRAM.run(**case(), profile=True).profile["lines"]
    groups = {line["line"]: line["issue_groups"] for line in lines}
    assert groups == {2: 6, 3: 6, 5: 18, 6: 18, 7: 18, 8: 18, 9: 6}
    with pytest.raises(ipusim.Error, match="one tile"):
        PROGRAM.run(**case(), profile=True, tiles=2)


def test_stepping_leaves_the_result_alone():
    debugger = PROGRAM.debug(**case())
    point = debugger.break_at(".Lagain", context="worker 3", condition="$m1 == 1")
    stop = debugger.resume()
    assert (stop.reason, stop.point) == ("breakpoint", point)
    assert (stop.location.context, stop.location.line) == ("worker 3", 5)
    assert (debugger["$m2"], debugger["x[3]"]) == (3, 3)
    cycle = debugger.cycle
    assert debugger.step(3).location.line == 8
    assert (debugger["x[3]"], debugger.cycle) == (6, cycle + 18)
    assert debugger.resume(backwards=True).reason == "breakpoint"
    assert debugger.cycle == cycle
    debugger.delete(point)
    result = debugger.resume().result
    assert result.buffers["x"].tolist() == [0, 3, 6, 9, 12, 15]
    assert result.cycles == PROGRAM.run(**case()).cycles


def test_state_can_be_set():
    debugger = PROGRAM.debug(**case())
    debugger["x"] = np.arange(6) * 100
    debugger.select("worker 2")
    debugger["$m1"] = 0
    assert debugger.command("print $m1").endswith("= 0")
    assert debugger.resume().result.buffers["x"].tolist() == [0, 103, 202, 309, 412, 515]


def test_a_stop_carries_its_findings():
    debugger = PROGRAM.debug(**case())
    debugger["$m0"] = 4
    stop = debugger.resume()
    assert (stop.reason, stop.findings[0].kind) == ("exception", "invalid-address")
    assert PROGRAM.debug(**case(words=5), check=True).resume().reason == "finding"


def test_refusals_leave_the_debugger_usable():
    path = Path(__file__).parents[2] / "asm-fixtures/softmax/one-key/case.toml"
    debugger = ipusim.debug_case(path)
    for mistake in [
        lambda: debugger.break_at("nowhere"),
        lambda: debugger.select("worker 6"),
        lambda: debugger["$m99"],
        lambda: debugger.__setitem__("out", np.ones(3)),
        lambda: debugger.command("frobnicate"),
    ]:
        with pytest.raises(ipusim.Error):
            mistake()
    assert debugger.resume().result.passed


def test_ctrl_c_pauses_the_debugger():
    debugger = PROGRAM.debug(**case(passes=2**32), max_cycles=2**62)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        debugger.resume()
    signal.signal(signal.SIGINT, earlier)
    assert 0 < debugger.cycle
    assert debugger.step().reason == "step"


def test_the_debugger_prints_on_the_way_and_finds_a_wrong_store():
    debugger = ipusim.debug_case(Path(__file__).parents[1] / "debug/steps.toml")
    debugger.command(r'dprintf second, "%d ", y[0]')
    assert debugger.resume().output == "11 111 "
    stop = debugger.culprit()
    assert (stop.reason, stop.location.line, debugger["$m1"]) == ("culprit", 6, 21)
    assert "early[1] should be 22" in stop.output
    assert "step 1 of 3" in debugger.command("reload")
