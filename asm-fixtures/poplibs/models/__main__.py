"""Writes every case: `python -m models [--out DIR] [--seed N]`."""

import argparse
import zlib
from pathlib import Path

import numpy as np

from . import popfloat, poplin, popnn, popops, poprand, popsparse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("--seed", type=int, default=0, help="other seeds give other values")
    arguments = parser.parse_args()
    for library in (popfloat, poplin, popnn, popops, poprand, popsparse):
        for family in library.FAMILIES:
            # A generator for each family, so that adding one leaves the others' values alone.
            random = np.random.default_rng([arguments.seed, zlib.crc32(family.__name__.encode())])
            for case in family(random):
                case.write(arguments.out)


if __name__ == "__main__":
    main()
