"""Kernels whose bug an ordinary run passes. They are here because the wheel is an optimised build."""

import os
from pathlib import Path

import pytest

import ipusim

TESTS = Path(__file__).parents[1]
SHARED = Path(os.environ.get("IPUSIM_SHARED", TESTS.parents[1] / "shared"))
OWN = sorted((TESTS / "hunts").glob("*.toml"))
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")


def first_failure(case, saved, **keys):
    """Counts trials and not seconds, so that a slow host finds the same."""
    budgets = (100, 500, 2000, 8000, 32000)
    searches = (ipusim.fuzz(case, trials=n, save=saved, **keys) for n in budgets)
    failure = next(found for found in searches if not found.passed).failures[0]
    assert ipusim.run_case(failure.saved, strict=True).status == failure.run.status
    return failure


@pytest.mark.parametrize("case", OWN, ids=lambda case: case.stem)
def test_our_hunts(case, tmp_path):
    ipusim.run_case(case, defines={"BUG": 1}).raise_for_status()
    first_failure(case, tmp_path, defines={"BUG": 1})
    ipusim.fuzz(case, defines={"BUG": 0}, trials=200).raise_for_status()


@needs_shared
@pytest.mark.parametrize(
    "case", sorted(SHARED.glob("hunts/*/case.toml")), ids=lambda it: it.parent.name
)
def test_the_reference_hunts(case, tmp_path):
    first_failure(case, tmp_path, sources=case.with_name("buggy.S"))
    ipusim.fuzz(case, sources=case.with_name("fixed.S"), trials=200).raise_for_status()


@needs_shared
def test_the_real_softmax_fails_when_its_masked_build_has_nothing_to_mask(tmp_path):
    source = SHARED / "seeds/attention_softmax.S"
    params = first_failure(TESTS / "hunts/real/softmax.toml", tmp_path, sources=source).params
    assert params["keys"] == params["columns"] == 16


@needs_shared
def test_the_real_cast_computes_on_what_follows_its_input(tmp_path):
    source = SHARED / "seeds/CastHalfToGF8.S"
    failure = first_failure(TESTS / "hunts/real/cast.toml", tmp_path, sources=source)
    assert failure.kind == "fp-overread"
