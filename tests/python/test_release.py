"""What commit a0a041c released. These tests stay for good; additions must pass them as they are."""

import inspect
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ipusim

STORED = Path(__file__).parents[1] / "release/v1"
DOUBLED = [2, 5, -6, 65504]
OPTIONS = {"check": True, "exact": True, "max_cycles": 1000, "repeat": 2, "tiles": 2, "jobs": 1}
BUILD = {"defines": {"A": 1, "B": "text"}, "include": [STORED], "arch": "ipu2"}
FIELDS = {
    "Location": "context file line pc",
    "Finding": "context file line pc kind severity message related expanded_from notes text tile",
    "Difference": "index expected_bits actual_bits ulp",
    "Mismatch": "name dtype differing total max_ulp first text tile",
    "IssueGroups": "supervisor workers",
    "Caveat": "evidence name",
    "TileOutcome": "status cycles",
    "Result": "status cycles instructions seconds issue_groups findings mismatches caveats tiles"
    " buffers profile",
    "Stop": "reason location point findings result",
}


def case():
    return {
        "buffers": {"x": np.float16([1, 2.5, -3, 40000]), "y": {"dtype": "f16", "len": 4}},
        "registers": {"m0": "&x", "m1": "&y"},
    }


def fault(entry, **options):
    return ipusim.run_case(STORED / "faults.toml", entry=entry, **options)


def test_names_are_exported():
    others = (
        "Debugger Error Program RunFailed __version__ assemble assemble_text debug_case run_case"
    )
    for name in [*FIELDS, *others.split()]:
        assert name in ipusim.__all__ and hasattr(ipusim, name)
    assert isinstance(ipusim.__version__, str)
    assert (Path(ipusim.__file__).parent / "py.typed").exists()


@pytest.mark.parametrize("record", FIELDS)
def test_a_record_keeps_its_fields_in_order_and_needs_no_more(record):
    names = FIELDS[record].split()
    signature = inspect.signature(getattr(ipusim, record))
    assert signature.bind(*names).arguments == {name: name for name in names}


def test_a_program_takes_every_key():
    program = ipusim.assemble(sources=[STORED / "double.S"], **BUILD)
    result = program.run(
        entry="main",
        **case(),
        vertex=[{"ptr": "x"}, {"u16": 1}],
        csr={"FP_ICTL": 0},
        expect={"y": {"values": np.float16(DOUBLED), "ulp": 1}, "x": np.float16([1])},
        context="worker",
        placement_seed=1,
        leftovers_seed=2,
        **OPTIONS,
    )
    assert result.raise_for_status() is result and result.passed
    assert (result.status, result["cycles"], result.instructions) == ("passed", 24, 16)
    assert isinstance(result.seconds, float) and result.profile is None
    assert result.issue_groups == ipusim.IssueGroups(0, [4, 0, 0, 0, 0, 0])
    assert result.tiles == [ipusim.TileOutcome("passed", 24)] * 2
    assert result.buffers["y"].dtype == np.float16
    assert result.buffers["y"].tolist() == [DOUBLED] * 2


def test_text_and_a_lone_path_assemble():
    path = STORED / "double.S"
    for program in [
        ipusim.assemble(str(path)),
        ipusim.assemble_text(path.read_text()),
        ipusim.assemble_text(text=path.read_text(), name="k.S", **BUILD),
    ]:
        profile = program.run(**case(), profile=True).raise_for_status().profile
        assert {"certainty", "supervisor", "workers", "launches", "loops", "lines"} <= set(profile)


@pytest.mark.parametrize(
    "dtype",
    ["f2", "f4", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
    + [ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz],
)
def test_an_array_comes_back_with_its_type_and_shape(dtype):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    back = ipusim.assemble(STORED / "double.S").run("idle", buffers={"x": x}).buffers["x"]
    assert (back.dtype, back.shape, back.tobytes()) == (x.dtype, x.shape, x.tobytes())


@pytest.mark.parametrize("name", ["cases/keys", "cases/arrays", "objects/amp", "seeds/1"])
def test_a_stored_case_passes(name):
    ipusim.run_case(STORED / f"{name}.toml").raise_for_status()


def test_a_case_file_takes_every_override():
    overrides = {"sources": [STORED / "copy.S"], "entry": "main", **BUILD}
    result = ipusim.run_case(path=STORED / "case.toml", **overrides, **OPTIONS)
    found = result.mismatches[0]
    assert (result.status, found.name, found.dtype, found.tile) == ("mismatch", "y", "f16", 0)
    assert (found.differing, found.total, found["max_ulp"]) == (4, 4, 1024)
    assert found.first[0] == ipusim.Difference((0,), 0x4000, 0x3C00, 1024)
    assert str(found) == found.text and found.text in str(result)
    with pytest.raises(ipusim.RunFailed) as failure:
        result.raise_for_status()
    assert isinstance(failure.value, AssertionError)

    debugger = ipusim.debug_case(
        path=STORED / "case.toml", **overrides, check=True, max_cycles=1000, tile=0
    )
    assert debugger.resume().result.status == "mismatch"


def test_findings_and_caveats_are_records():
    found = fault("write_race", check=True).findings[0]
    assert (found.kind, found["severity"], found.tile) == ("write-race", "error", None)
    assert isinstance(found, ipusim.Location) and isinstance(found.related[0], ipusim.Location)
    assert Path(found.file).name == "faults.S" and found.message in str(found)
    assert fault("misaligned_access").findings[0].expanded_from[0].context == "worker 0"
    assert fault("bounded").caveats == [ipusim.Caveat("bounded", "inexact transcendentals")]
    assert fault("runaway_loop", max_cycles=100).status == "cycle-limit"


def test_refusals_keep_their_types():
    with pytest.raises(ipusim.Error) as refusal:
        ipusim.assemble_text("\nnot assembly", "k.S")
    assert (refusal.value.file, refusal.value.line) == ("k.S", 2)
    with pytest.raises(TypeError):
        ipusim.run_case(STORED / "case.toml", no_such_key=1)


def test_the_debugger_keeps_its_members():
    program = ipusim.assemble(STORED / "double.S")
    debugger = program.debug(entry="main", **case(), check=True, max_cycles=1000, tile=0)
    assert isinstance(debugger, ipusim.Debugger) and debugger.cycle == 0
    debugger.select(context="worker 0")
    assert debugger.step(count=1).reason == "step"
    assert debugger["$a0:1.f16"].tolist() == [1, 2.5, -3, 40000]
    debugger.step(backwards=True)
    assert debugger.cycle == 0

    point = debugger.break_at(location="store", context="worker 0", condition="$m0 != 0")
    stop = debugger.resume()
    assert (stop.reason, stop.point, stop.findings, stop.result) == ("breakpoint", point, [], None)
    assert stop.location == debugger.location and stop.location.line == 11
    debugger.delete(point=point)
    assert debugger.resume(backwards=True).reason == "start"

    debugger["x"] = [7, 7, 7, 7]
    point = debugger.watch(target="y", context="worker 0", condition="$m0 != 0")
    stop = debugger.resume()
    assert (stop.reason, stop.point, debugger["y[0]"]) == ("watchpoint", point, 14)
    assert debugger.command(line="print 1 + 2").endswith("= 3")
    stop = debugger.resume()
    assert stop.reason == "finished" and stop.result.passed


def test_the_module_is_the_command_too():
    command = [sys.executable, "-m", "ipusim", "run", STORED / "wrong.toml"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 1
