"""Assembling and running from Python."""

import json
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ipusim

FIXTURES = Path(__file__).parents[2] / "asm-fixtures"
CASE = FIXTURES / "softmax/split-7x729/case.toml"
PROGRAM = ipusim.assemble_text(
    """\
double:
    ld64     $a0:1, $m0, $mzero, 0
    f16v4add $a0:1, $a0:1, $a0:1
    st64     $a0:1, $m0, $mzero, 0
idle:
    exitz    $mzero
spin:
    bri      spin
""",
    "k.S",
)


def double(x, **keys):
    return PROGRAM.run("double", buffers={"x": x}, **{"registers": {"m0": "&x"}} | keys)


def test_arrays_go_in_and_come_out_as_copies():
    x = np.array([[1, 2.5], [-3, 40000]], np.float16)
    result = double(x)
    assert (result.status, result.cycles, result.findings) == ("passed", 24, [])
    assert result.issue_groups.workers == result["issue_groups"]["workers"] == [4, 0, 0, 0, 0, 0]
    assert result.buffers["x"].tolist() == [[2, 5], [-6, 65504]]
    result.buffers["x"][:] = 0
    assert x.tolist() == [[1, 2.5], [-3, 40000]]


@pytest.mark.parametrize(
    "x",
    [
        np.array([1, 0, 2, 0, 3, 0, 4], np.float16)[::2],
        np.array([[1, 3], [2, 4]], ">f2").T,
        {"values": np.arange(1.0, 5.0), "dtype": np.float16},
        {"values": np.arange(1, 5).astype(ml_dtypes.bfloat16), "dtype": "f16"},
        {"values": range(1, 5), "dtype": "f16", "align": np.int64(64), "address": None},
    ],
)
def test_any_layout_gives_the_same_buffer(x):
    assert double(x).buffers["x"].ravel().tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize(
    "dtype",
    [
        *["f2", "f4", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"],
        ml_dtypes.float8_e4m3fnuz,
        ml_dtypes.float8_e5m2fnuz,
    ],
)
def test_every_type_keeps_its_bits(dtype):
    x = np.arange(256, dtype=np.uint8).view(dtype)
    out = PROGRAM.run("idle", buffers={"x": x}).buffers["x"]
    assert out.dtype == x.dtype and out.tobytes() == x.tobytes()


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.ones(4), "buffer `x`: it holds f64"),
        (np.ones(4, ml_dtypes.float8_e4m3fn), "`float8_e4m3fn` has no form on a tile"),
        (np.array([None]), "Python objects"),
        ({"values": np.array([300]), "dtype": "u8"}, "300 does not fit in u8"),
        ({"dtype": "f16", "lenn": 4}, "did you mean `len`"),
        (np.zeros(400_000, np.float16), "a tile holds"),
    ],
)
def test_bad_buffers_are_refused(x, message):
    with pytest.raises(ipusim.Error, match=message):
        double(x)


def test_mistyped_arguments_are_refused():
    with pytest.raises(TypeError, match="'chek'"):
        PROGRAM.run("idle", chek=True)
    with pytest.raises(TypeError, match="type set"):
        double({1, 2})


def test_an_assembler_error_carries_its_diagnostic(tmp_path):
    source = tmp_path / "bad.S"
    source.write_text("main:\n  f16v4ad $a0:1, $a0:1, $a0:1\n")
    with pytest.raises(ipusim.Error, match=r"(?s)2 \|   f16v4ad.*f16v4add") as raised:
        ipusim.assemble([source])
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.file, error.line) == (str(source), 2)


def test_assembler_warnings_are_python_warnings():
    with pytest.warns(UserWarning, match="careful"):
        ipusim.assemble_text("#warning careful\n")


def test_failures_are_results_until_asked_to_raise():
    x = np.ones(8, np.float16)
    result = double(x, registers={"m0": "&x+2"})
    (finding,) = result.findings
    assert (result.status, finding.kind) == ("exception", "misaligned-access")
    assert (finding.context, finding.file, finding.line) == ("worker 0", "k.S", 2)
    with pytest.raises(ipusim.RunFailed, match=r"ld64     \$a0:1"):
        result.raise_for_status()

    (mismatch,) = double(x, expect={"x": 2 * x}).mismatches
    assert mismatch.first[0] == ipusim.Difference((4,), 0x4000, 0x3C00, 1024)
    assert PROGRAM.run("spin", max_cycles=600).status == "cycle-limit"


def test_tiles_have_their_own_data():
    x = np.arange(12, dtype=np.float16).reshape(3, 4)
    result = double({"values": x, "per_tile": True}, jobs=2)
    assert result.tiles == [ipusim.TileOutcome("passed", 24)] * 3
    assert (result.buffers["x"] == 2 * x).all()


def test_a_case_file_gives_what_the_command_prints():
    command = [sys.executable, "-m", "ipusim", "run", CASE, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    result = ipusim.run_case(CASE, sources=[FIXTURES / "softmax/softmax.S"])
    assert (result.status, result.cycles) == ("passed", report["cycles"])
    assert report.keys() <= vars(result).keys()
    assert ipusim.run_case(CASE, defines={"ATTENTION_SCALE_BITS": 0}).status == "mismatch"


def test_a_result_has_what_was_printed_and_the_time_in_the_runtime():
    source = "main: setzi $m0, 65; call $lr, putchar; exitz $mzero"
    result = ipusim.assemble_text(source).run("main")
    assert result.printed == [ipusim.Printed("worker 0", "A")]
    assert result.runtime == ipusim.RuntimeUse(result.cycles - 18, ["putchar"])
    assert PROGRAM.run("idle").runtime is None


def test_threads_share_a_program():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(double, [np.full(4, n, np.float16) for n in range(20)])
    assert [result.buffers["x"][0] for result in results] == list(range(0, 40, 2))


def test_ctrl_c_ends_an_endless_run():
    # The timer's thread can only send the signal if the run has released the GIL.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        PROGRAM.run("spin", max_cycles=2**62)
    signal.signal(signal.SIGINT, earlier)
    assert PROGRAM.run("idle").passed
