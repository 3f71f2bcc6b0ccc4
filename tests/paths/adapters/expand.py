"""Expands an XNNPACK template to standard output: expand.py TEMPLATE NAME=NUMBER...

A line that starts with `$` is Python, and governs the lines indented under it. In other lines,
`${...}` is a Python expression.
"""

import re
import sys
from pathlib import Path


def to_python(template: str) -> str:
    program = []
    open_blocks: list[int] = []
    for line in filter(str.strip, template.splitlines()):
        text = line.lstrip()
        indent = len(line) - len(text)
        open_blocks = [block for block in open_blocks if block < indent]
        margin = " " * len(open_blocks)
        if text.startswith("$") and not text.startswith("${"):
            program.append(margin + text[1:])
            if text.endswith(":"):
                open_blocks.append(indent)
        else:
            parts = re.split(r"\$\{(.*?)\}", text)
            parts[::2] = map(repr, parts[::2])
            program.append(f"{margin}print({', '.join(parts)}, sep='')")
    return "\n".join(program)


if __name__ == "__main__":
    pairs = (setting.split("=") for setting in sys.argv[2:])
    settings = {name: int(value) for name, value in pairs}
    # The template language is Python, so expanding a template is running it.
    exec(to_python(Path(sys.argv[1]).read_text()), settings)  # noqa: S102
