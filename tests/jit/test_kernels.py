"""The kernel cache. Importing a module afresh stands for a new process."""

import importlib
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

from fpgasec import resources
from fpgasec.jit import cache, kernels
from fpgasec.jit.structs import Struct

CALLEE = """
from fpgasec.jit.kernels import helper
from scratch_constants import STEP

@helper
def bump(x):
    return x + STEP
"""
CALLER = """
from fpgasec.jit.kernels import lean_kernel
from scratch_callee import bump

@lean_kernel
def twice(x):
    return bump(bump(x))
"""


@pytest.fixture
def start(tmp_path, monkeypatch, caplog):
    """Import the kernel anew and call it. Gives its result, and what was said."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")

    def first_call(constants="STEP = 1", callee=CALLEE):
        for name, text in {"constants": constants, "callee": callee, "caller": CALLER}.items():
            (tmp_path / f"scratch_{name}.py").write_text(text)
            sys.modules.pop(f"scratch_{name}", None)
        importlib.invalidate_caches()
        for forget in (cache._say_once.cache_clear, cache._file_hash.cache_clear, caplog.clear):
            forget()
        return importlib.import_module("scratch_caller").twice(0), caplog.text

    return first_call


def test_only_a_first_run_compiles_and_it_writes_only_to_the_cache(start, tmp_path):
    result, said = start()
    assert result == 2 and "Compiling" in said
    assert start() == (2, "")
    assert [path.parent.name for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".py"] == [
        "kernels"
    ]


NAME_EVERY_KERNEL = """
import importlib, pathlib, fpgasec
from fpgasec.jit import cache
from fpgasec.search import kernels

root = pathlib.Path(fpgasec.__file__).parent
for file in sorted(root.rglob("*.py")):
    if "\\n@lean_kernel" in file.read_text("utf-8"):
        module = importlib.import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
        for value in vars(module).values():
            if isinstance(getattr(value, "_cache", None), cache.Cache):
                print(cache.path_for(value, ()).name)
for group in kernels._GROUPS:
    print(*(kernel._path.name for kernel in kernels._kernels(group)))
"""


def test_every_kernel_has_the_same_name_in_the_cache_in_another_process():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", NAME_EVERY_KERNEL], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).split()
        for seed in "12"
    )
    assert first == second
    assert {"_move", "learn_alone", "anneal"} <= {name.partition("-")[0] for name in first}


def test_an_edit_to_a_callee_or_a_constant_is_noticed(start):
    assert start()[0] == 2
    assert start(constants="STEP = 5")[0] == 10
    assert start(callee=CALLEE.replace("x + STEP", "x - STEP"))[0] == -2


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:999] + b"\0\1" + b[1001:]])
def test_a_damaged_entry_is_replaced(start, tmp_path, damage):
    start()
    [entry] = (tmp_path / "cache/kernels").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    result, said = start()
    assert result == 2 and "Compiling" in said
    assert start() == (2, "")


def test_a_cache_that_cannot_be_written_is_reported(start, tmp_path):
    (tmp_path / "cache").write_text("in the way")
    result, said = start()
    assert result == 2 and "will compile again" in said


def test_compiling_can_be_stopped_and_done_later(start):
    stop = threading.Event()
    stop.set()
    with pytest.raises(kernels.CompilationStopped), kernels.compile_until(stop):
        start()
    assert sys.modules["scratch_caller"].twice(0) == 2


class Inner(Struct):
    scale: float


class Outer(Struct):
    _note: str
    inner: Inner
    grid: np.ndarray
    offset: int


@kernels.lean_kernel
def scaled(outer, row):
    return outer.grid[row, 1] * outer.inner.scale + outer.offset


def test_a_kernel_reads_a_struct_as_it_is_now():
    outer = Outer("for Python alone", Inner(0.5), np.arange(6).reshape(3, 2), -1)
    assert scaled(outer, 2) == 1.5
    twin = pickle.loads(pickle.dumps(outer))
    outer.grid, outer.inner.scale = np.full((9, 4), 7), 2.0
    assert (scaled(outer, 8), scaled(twin, 2), len(scaled.signatures)) == (13, 1.5, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a variable move the cache of a worker")
def test_kernels_are_compiled_side_by_side(start, tmp_path, monkeypatch):
    start(
        callee=CALLEE
        + "\nfrom fpgasec.jit.kernels import lean_kernel\n@lean_kernel\ndef negated(x): return -x"
    )
    monkeypatch.setattr(cache, "cache_folder", resources.cache_folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "shared"))
    here, there = sys.modules["scratch_caller"].twice, sys.modules["scratch_callee"].negated
    signature = kernels.signature_of(0.5)
    kernels.compile_side_by_side([(here, signature), (there, signature)])
    assert signature in here.signatures and not there.signatures and kernels.is_cached(there, signature)
    assert there(0.5) == -0.5
