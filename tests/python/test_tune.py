"""Tuning, from Python."""

import numpy as np
import pytest

import ipusim

SOURCE = """
main:
    ld32step $a0, $mzero, $m0+=, 1
    f32add $a1, $a0, $a0
    nop
    st32step $a1, $mzero, $m1+=, 1
    brnzdec $m2, main
    exitz $mzero
"""
CASE = """
sources = ["k.S"]
params = { n = [9, 1, 4] }
registers = { m0 = "&x", m1 = "&y", m2 = "n - 1" }
buffers.x = { dtype = "f32", len = "n", random = "normal" }
buffers.y = { dtype = "f32", len = "n" }
"""


@pytest.fixture
def case(tmp_path):
    (tmp_path / "k.S").write_text(SOURCE)
    (tmp_path / "case.toml").write_text(CASE)
    return tmp_path / "case.toml"


def test_the_tuned_source_is_faster_and_still_doubles(case):
    tuning = ipusim.tune(case, params={"n": 4}, random=4)
    assert (tuning.status, tuning.old.cycles) == ("faster", 6 * (5 * 4 + 1))
    assert tuning.saved == tuning.old.cycles - tuning.new.cycles >= 6 * 4
    x = np.float32([1, -2.5, 7])
    ran = ipusim.assemble_text(tuning.source).run(
        buffers={"x": x, "y": np.zeros_like(x)}, registers={"m0": "&x", "m1": "&y", "m2": 2}
    )
    assert ran.buffers["y"].tolist() == [2, -5, 14]


def test_an_original_that_fails_is_not_tuned(case):
    tuning = ipusim.tune(case, max_cycles=10)
    assert (tuning.status, tuning.old.status, tuning.source) == ("failed", "cycle-limit", None)
