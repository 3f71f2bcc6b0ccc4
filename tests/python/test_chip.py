"""Tiles that exchange data."""

import numpy as np
import pytest

import ipusim

PAIR = """
        .supervisor
sender: sync 3
        delay DELAY
        send 2, 0, 1
        br $lr
taker:  put $INCOMING_DELTA, $mzero
        sync 3
        delayxpic 69, 0, 0
        delayxpic 2, 0, 0x640
        delay 53
        br $lr
"""
BASES = {"INCOMING_BASE": "&x", "OUTGOING_BASE": "&x"}
WORDS = np.array([1, 2, 3], np.uint32)


def pair(delay: int) -> ipusim.Result:
    tiles = [
        {"id": 0, "entry": "sender", "buffers": {"x": WORDS}},
        {"logical": 2, "entry": "taker", "buffers": {"x": WORDS * 0}, "expect": {"x": WORDS}},
    ]
    return ipusim.assemble_text(PAIR, defines={"DELAY": delay}).run(tiles=tiles, csr=BASES)


def test_a_run_takes_a_list_of_tiles() -> None:
    result = pair(99).raise_for_status()
    assert [tile.id for tile in result.tiles] == [0, 64]
    assert result.buffers["x"].tolist() == [[1, 2, 3]] * 2
    (finding,) = pair(98).findings
    assert (finding.kind, finding.tile, finding.related[0].tile) == ("lost-word", 0, 64)


def test_a_chip_is_read_and_written_between_runs() -> None:
    program, chip = ipusim.assemble_text(PAIR, defines={"DELAY": 99}), ipusim.Chip(check=True)
    chip.load(0, program, "sender", buffers={"x": WORDS}, csr=BASES)
    chip.load(ipusim.Chip.physical_id(2), program, "taker", buffers={"x": WORDS}, csr=BASES)
    for words in ([4, 5, 6], [7, 8, 9]):
        chip[0].write("x", words)
        chip.run().raise_for_status()
        assert chip[64].read("x").tolist() == words
    with pytest.raises(ipusim.Error, match="no tile 1472"):
        chip.load(1472, program, "sender")


def test_a_tile_takes_bytes_at_addresses() -> None:
    sync, back = 0x41800003, 0x43A00000
    code = np.array([sync, back], "<u4").tobytes()
    chip = ipusim.Chip()
    for tile in (5, 1471):
        chip.load(tile, ipusim.image({0x60000: code, 0x90000: b"data"}, entry=0x60000))
    assert [tile.id for tile in chip.run().raise_for_status().tiles] == [5, 1471]
    assert chip[5].read_bytes(0x90000, 4) == b"data"
