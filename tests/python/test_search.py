import shutil
from pathlib import Path

import pytest

import ipusim

RELU = Path(__file__).parents[2] / "docs/examples/relu"


def test_fuzz_gives_the_smallest_failure_and_saves_it_when_asked(tmp_path):
    found = ipusim.fuzz(RELU / "shapes.toml", trials=60, jobs=1, save=tmp_path)
    failure = found.failures[0]
    assert not found and (found.trials, failure.kind) == (60, "tail-clobber")
    assert failure.params == {"n": 2} and len(failure.run.buffers["y"]) == 2
    assert ipusim.run_case(failure.saved, strict=True).findings[0].kind == "tail-clobber"
    with pytest.raises(ipusim.RunFailed, match="with n=2"):
        found.raise_for_status()


def test_fuzz_says_what_it_never_reached_and_refuses_bad_input():
    found = ipusim.fuzz(RELU / "shapes.toml", params={"n": 8}, time=0.2).raise_for_status()
    assert any(gap.endswith("never ran") for gap in found.never_reached)
    with pytest.raises(ipusim.Error, match="parameter"):
        ipusim.fuzz(RELU / "shapes.toml", params={"m": 8})
    with pytest.raises(ValueError, match="above 0"):
        ipusim.fuzz(RELU / "shapes.toml", trials=0)


def test_diff_compares_cycles_and_outputs(tmp_path):
    old, new = shutil.copy(RELU / "relu.S", tmp_path), tmp_path / "new.S"
    text = Path(old).read_text()
    new.write_text(text.replace("exitz", "nop\n    exitz"))
    slower = ipusim.diff(RELU, old, new, params={"n": 8}, random=5).raise_for_status()
    assert slower.new.cycles > slower.old.cycles and slower.cycles["slower"] == 2

    new.write_text(text.replace("max", "min"))
    wrong = ipusim.diff(RELU / "case.toml", old, new, save=tmp_path / "saved")
    assert not wrong and (wrong.verdict, wrong.differences[0].name) == ("different", "y")
    assert ipusim.run_case(wrong.saved).status == "mismatch"
    with pytest.raises(ipusim.RunFailed, match="different: y"):
        wrong.raise_for_status()
