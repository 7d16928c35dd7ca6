"""The search's inner loops, in groups that are compiled together.

Run as a program, this fills the cache.
"""

import contextlib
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


def cached_code(group: Group) -> list[bytes] | None:
    code = [stored for kernel in _kernels(group) if (stored := kernel.cached_code())]
    return code if len(code) == len(_GROUPS[group]) else None


def machine_code(group: Group) -> list[bytes]:
    """From the cache, or compiled. Processes take turns, so that only one compiles."""
    import filelock

    with contextlib.ExitStack() as turn:
        with contextlib.suppress(OSError):
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            turn.enter_context(filelock.FileLock(cache_folder() / "search.lock"))
        return [kernel.cached_code() or kernel.compile() for kernel in _kernels(group)]


def load(group: Group, code: list[bytes] | None = None) -> SimpleNamespace:
    """The group's functions by name, and `pack` for their arguments."""
    pairs = zip(_kernels(group), code or machine_code(group), strict=True)
    return SimpleNamespace(
        pack=pack, **{kernel.function.__name__: kernel.load(each) for kernel, each in pairs}
    )


if __name__ == "__main__":
    for each in _GROUPS:
        machine_code(each)
