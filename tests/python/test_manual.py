"""The manual's examples run as they are written."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def test_the_examples_run():
    examples = re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text())
    assert examples
    exec("\n".join(examples), {})  # noqa: S102
