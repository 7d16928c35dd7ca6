"""Machine code for plain functions, which must load and agree with Python on every system."""

import math
import subprocess
import sys
from array import array
from dataclasses import dataclass
from typing import NamedTuple

import pytest

from fpgasec.jit import cache
from fpgasec.jit.plain import Kernel, pack


@dataclass
class Cell:
    is_open: bool
    weight: float
    visits: int = 0


class Sheet(NamedTuple):
    cells: list[Cell]
    picks: list[int]
    sums: list[float]


def _worth(cell: Cell, scale: float) -> float:
    cell.visits += 1
    return scale * math.log(cell.weight) if cell.is_open else 0.0


def visit(sheet: Sheet, scale: float, afresh: bool) -> int:
    for place in range(len(sheet.sums) * afresh):
        sheet.sums[place] = 0.0
    for pick in sheet.picks:
        sheet.sums[pick] += _worth(sheet.cells[pick], scale)
    return -len(sheet.picks)


def new_sheet(picks):
    return Sheet([Cell(True, 3.0), Cell(False, 5.0), Cell(True, 0.1)], picks, [1.0] * 3)


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr(cache, "cache_folder", lambda: folder)
        kernel = Kernel(visit)
        assert kernel.cached_code() is None
        assert kernel.compile() == kernel.cached_code()
        return kernel.cached_code()


@pytest.mark.parametrize(("picks", "afresh"), [([2, 0, 1, 2], True), ([0], False), ([], False)])
def test_machine_code_does_what_python_does(code, picks, afresh):
    plain, packed = new_sheet(picks), pack(new_sheet(picks))
    assert Kernel(visit).load(code)(packed, 1.5, afresh) == visit(plain, 1.5, afresh)
    assert list(packed.sums) == plain.sums
    assert [cell.visits for cell in packed.cells] == [cell.visits for cell in plain.cells]


def test_it_loads_without_numba_or_numpy(code):
    program = (
        f"import sys, {__name__} as t; from fpgasec.jit.plain import Kernel, pack;"
        "run = Kernel(t.visit).load(sys.stdin.buffer.read());"
        "print(run(pack(t.new_sheet([0, 2])), 1.0, True), {'numba', 'numpy'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", program], input=code, capture_output=True, check=True)
    assert done.stdout.split() == [b"-2", b"set()"]


def test_an_array_of_another_type_is_refused():
    with pytest.raises(TypeError, match="cannot stand for a list of float"):
        pack(Sheet([], [], array("q", [1])))
