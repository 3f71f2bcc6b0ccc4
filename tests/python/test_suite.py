from pathlib import Path

import pytest

import ipusim

RELU = Path(__file__).parents[2] / "docs/examples/relu"


def test_a_suite_runs_every_combination_and_sums_up(tmp_path):
    suite = ipusim.test(RELU, coverage=tmp_path / "c.info")
    assert len(suite) == 201 and not suite.passed
    failed = [each for each in suite if not each.passed]
    assert [each.params["n"] for each in failed] == list(range(2, 200, 4))
    assert failed[0].case.endswith("shapes.toml[n=2]")
    with pytest.raises(ipusim.RunFailed, match="fails for n % 4 == 2; smallest n = 2"):
        suite.raise_for_status()
    assert "BRDA:" in (tmp_path / "c.info").read_text()


def test_overrides_and_filters_choose_and_bad_input_raises():
    assert len(ipusim.test(RELU, params={"n": 3}, filter="shapes").raise_for_status()) == 1
    with pytest.raises(ipusim.Error, match="624 KiB"):
        ipusim.test(RELU, params={"n": 10**6})
