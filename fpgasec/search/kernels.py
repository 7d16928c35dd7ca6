"""The search's inner loops, compiled as they stand. Run as a program, this fills the cache."""

import functools
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import filelock
import numba

from fpgasec.jit.kernels import helper, lean_kernel
from fpgasec.resources import cache_folder
from fpgasec.search.anneal import moves, repair, timeline
from fpgasec.search.anneal.board import Board, set_up
from fpgasec.search.bound import flows
from fpgasec.search.problem import Problem
from fpgasec.search.tiers import pack


class Kernels(NamedTuple):
    anneal: Callable[[Board, int, float, float], None]
    find_cuts: Callable[[flows.Graph, flows.Scratch], int]


def _compile(entry: Callable[..., Any], *modules: ModuleType) -> Any:
    """Copy each function into a name space where it sees the compiled form of the others."""
    compiled: dict[object, Any] = {}
    for module in modules:
        names = dict(vars(module))
        for name, value in vars(module).items():
            if isinstance(value, FunctionType):
                if value not in compiled:
                    mark = lean_kernel if value is entry else helper
                    compiled[value] = mark(FunctionType(value.__code__, names))
                names[name] = compiled[value]
    return compiled[entry]


@functools.cache
def _signatures() -> dict[Any, tuple[Any, ...]]:
    board = pack(set_up(Problem((), (), (), (), (), ()), (), 0, 0))
    graph, scratch = (pack(kind._make([] for _ in kind._fields)) for kind in (flows.Graph, flows.Scratch))
    return {
        _compile(moves.anneal, timeline, repair, moves): tuple(map(numba.typeof, (board, 0, 0.0, 0.0))),
        _compile(flows.find_cuts, flows): tuple(map(numba.typeof, (graph, scratch))),
    }


def are_cached() -> bool:
    return all(
        kernel._cache._path(signature, kernel.targetctx).is_file()
        for kernel, signature in _signatures().items()
    )


def load() -> Kernels:
    # The entry points skip Numba's dispatch, which is slow to type a tuple of arrays.
    return Kernels(*(kernel.compile(signature) for kernel, signature in _signatures().items()))


if __name__ == "__main__":
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(cache_folder() / "search.lock"):
        load()
