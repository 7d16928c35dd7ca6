"""The search's inner loops, compiled as they stand. Run as a program, this fills the cache."""

import functools
from types import SimpleNamespace
from typing import Any, assert_never, get_args

import filelock

from fpgasec.jit.kernels import compile_plain, entry_point, is_cached, signature_of
from fpgasec.resources import cache_folder
from fpgasec.search.tiers import Group, pack


def _empty(*kinds: Any) -> list[Any]:
    return [pack(kind._make([] for _ in kind._fields)) for kind in kinds]


@functools.cache
def _signatures(group: Group) -> dict[Any, tuple[Any, ...]]:
    match group:
        case "general":
            from fpgasec.search.general import lmcut

            rules, space, parts = _empty(lmcut.Rules, lmcut.Workspace, lmcut.Parts)
            return {
                compile_plain(lmcut.lm_cut, lmcut): signature_of(rules, space, parts, 0.0, 0),
                compile_plain(lmcut.choose_makers, lmcut): signature_of(rules, space, parts, 0.0),
                compile_plain(lmcut.list_relevant, lmcut): signature_of(rules, space, parts, 0.0, False),
            }
        case "anneal":
            from fpgasec.search.fabric.anneal import board, moves, repair, timeline

            arguments = *_empty(board.Board), 0, 0.0, 0.0
            return {compile_plain(moves.anneal, timeline, repair, moves): signature_of(*arguments)}
        case "cuts":
            from fpgasec.search.fabric.bound import flows

            return {compile_plain(flows.find_cuts, flows): signature_of(*_empty(flows.Graph, flows.Scratch))}
    assert_never(group)


def are_cached(group: Group) -> bool:
    return all(is_cached(kernel, signature) for kernel, signature in _signatures(group).items())


def load(group: Group) -> SimpleNamespace:
    kernels = _signatures(group).items()
    return SimpleNamespace(
        **{kernel.__name__: entry_point(kernel, signature) for kernel, signature in kernels}
    )


def fill_cache(*groups: Group) -> None:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(cache_folder() / "search.lock"):
        for group in groups:
            load(group)


if __name__ == "__main__":
    fill_cache(*get_args(Group))
