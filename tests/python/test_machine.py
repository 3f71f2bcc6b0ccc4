"""A tile that lasts from call to call, and the keys of a case as arguments."""

import numpy as np
import pytest

import ipusim
from ipusim import _native, _program

ADD = ipusim.assemble_text("""
add: ld32  $m2, $m0, $mzero, 0
     add   $m2, $m2, $m1
     st32  $m2, $m0, $mzero, 0
     exitz $mzero
""")


def test_a_machine_takes_calls_writes_and_steps():
    machine = ADD.machine(buffers={"sum": {"dtype": "u32", "len": 1}}, check=True)
    machine.write("sum", [10])
    assert machine.call(
        "add", registers={"m0": "&sum", "m1": 3}, expect={"sum": np.uint32([13])}
    ).passed
    machine.start("add", registers={"m0": "&sum", "m1": 4})
    assert machine.step().line == 2
    assert machine.register("worker 0", "m2") == 13
    machine.set_register("worker 0", "m2", 100)
    assert machine.finish().cycles == 24
    assert machine.read("sum").tolist() == [104]
    assert machine.read_bytes(machine.address("sum"), 1) == bytes([104])
    with pytest.raises(ipusim.Error, match="did you mean `registers`"):
        machine.start("add", register={})


def test_steps_and_parameters_are_arguments():
    step = {"entry": "add", "registers": {"m1": "2 * n"}}
    result = ADD.run(
        params={"n": [5, 6]},
        buffers={"sum": np.uint32([1])},
        registers={"m0": "&sum"},
        steps=[step | {"expect": {"sum": np.uint32([11])}}, step],
    ).raise_for_status()
    assert result.buffers["sum"].tolist() == [21]
    assert (result.params, [it.cycles for it in result.steps]) == ({"n": 5}, [24, 24])


def test_python_takes_every_key_of_a_case():
    groups = [_program.ProgramRunKeys, _program.CaseFileKeys]
    taken = {name for group in groups for name in group.__annotations__}
    assert set(_native.case_keys()) - taken == set()


def test_doubtful_input_is_a_python_warning():
    with pytest.warns(UserWarning, match="no source mentions `TYPO`"):
        ipusim.assemble_text("nop", defines={"TYPO": True})
