"""The search's inner loops, in groups that are compiled together.

Run as a program, this fills the cache.
"""

import functools
import pkgutil
from types import SimpleNamespace

from fpgasec.jit.plain import Kernel, pack
from fpgasec.resources import cache_folder
from fpgasec.search.tiers import Group

_GROUPS: dict[Group, tuple[str, ...]] = {
    "general": (
        "general.lmcut:lm_cut",
        "general.derivations:choose_makers",
        "general.derivations:drop_needless",
        "general.derivations:list_relevant",
    ),
    "anneal": ("fabric.anneal.moves:anneal",),
    "cuts": ("fabric.bound.flows:find_cuts",),
}


@functools.cache
def _kernels(group: Group) -> list[Kernel]:
    return [Kernel(pkgutil.resolve_name(f"fpgasec.search.{name}")) for name in _GROUPS[group]]


def are_cached(group: Group) -> bool:
    return all(kernel.is_cached for kernel in _kernels(group))


def load(group: Group) -> SimpleNamespace:
    """The group's functions by name, and `pack` for their arguments."""
    return SimpleNamespace(
        pack=pack, **{kernel.function.__name__: kernel.load() for kernel in _kernels(group)}
    )


def fill_cache(*groups: Group) -> None:
    import filelock

    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(cache_folder() / "search.lock"):
        for group in groups:
            load(group)


if __name__ == "__main__":
    fill_cache(*_GROUPS)
