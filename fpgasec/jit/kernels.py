"""How every Numba kernel is compiled.

Mark what Python calls with `@lean_kernel`, and what only kernels call with `@helper` or `@inlined`. All run
without the GIL, and check neither bounds nor division. A kernel is compiled at its first call, and cached.

Numba would optimise each helper and make machine code of it, and then do so again in each of its callers.
Here a helper stays as it was translated, and LLVM works once, on the whole kernel.
"""

import contextlib
import os
import pkgutil
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from fpgasec.jit.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])
Signature = tuple[Any, ...]

_PASS = "numba:run_pass"
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def lean_kernel(function: Function) -> Function:
    """A cached entry point. Call it with fixed dtypes, since each set of types is compiled anew.

    It must make no arrays, so that it and its helpers can do without reference counts.
    """
    dispatcher = numba.njit(function, pipeline_class=_KernelCompiler, _nrt=False, **_OPTIONS)
    dispatcher._cache = Cache(cast(FunctionType, function))
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compiled with the kernels that call it, and never recursive. From Python, call its `py_func`."""
    return cast(Function, numba.njit(function, **_HELPER_OPTIONS))


def inlined(function: Function) -> Function:
    """A helper that is always inlined. LLVM does so, which compiles much faster than Numba's inlining."""
    return cast(Function, numba.njit(function, forceinline=True, **_HELPER_OPTIONS))


def uncached_kernel(function: Callable[..., Any], signature: Signature) -> Any:
    """Numba's result of compiling a lean kernel that Python does not call."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _KernelCompiler}
    return numba.njit([signature], _nrt=False, **options)(function).overloads[signature]


def signature_of(*arguments: object) -> Signature:
    return tuple(map(numba.typeof, arguments))


def is_cached(entry: Any, signature: Signature) -> bool:
    return signature in entry.overloads or entry._cache.path(signature, entry.targetctx).is_file()


def entry_point(entry: Any, signature: Signature) -> Any:
    """The kernel for arguments of just these types. It skips Numba's look at them, which can be slow."""
    return entry.compile(signature)


def address_of(entry: Any, signature: Signature) -> int:
    """Where other kernels can call this one, with `intrinsics.call_at`."""
    entry.compile(signature)
    compiled = entry.overloads[signature]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


_compiling = threading.Lock()


def compile_side_by_side(kernels: Sequence[tuple[Any, Signature]]) -> None:
    """Compile the kernels that the cache lacks: the first here, and each other in a process of its own."""
    with _compiling, contextlib.ExitStack() as workers:
        missing = [each for each in kernels if not is_cached(*each)]
        if len(missing) < 2 or os.cpu_count() == 1:
            return
        from fpgasec.processes import Worker
        from fpgasec.threads import POLL_SECONDS

        elsewhere = []
        for entry, signature in missing[1:]:
            # What a worker fails to do is done here, at the kernel's first call.
            with contextlib.suppress(OSError):
                name = f"{entry.__module__}:{entry.__name__}"
                elsewhere.append(workers.enter_context(Worker()).submit(_compile_named, name, signature))
        entry_point(*missing[0])
        for future in elsewhere:
            while not future.done():
                # Each wait counts as a pass, so that `compile_until` can stop it.
                with contextlib.suppress(TimeoutError), event.trigger_event(_PASS):
                    future.exception(POLL_SECONDS)


def _compile_named(name: str, signature: Signature) -> None:
    entry_point(pkgutil.resolve_name(name), signature)


class CompilationStopped(BaseException):
    """Not an `Exception`, which Numba would take for a failure to compile."""


@contextlib.contextmanager
def compile_until(stop: threading.Event) -> Iterator[None]:
    """Once `stop` is set, compiling in this thread raises `CompilationStopped` at its next pass."""
    with event.install_listener(_PASS, _Stopper(stop)):
        yield


class _Stopper(event.Listener):  # type: ignore[misc]
    def __init__(self, stop: threading.Event) -> None:
        self.stop, self.thread = stop, threading.current_thread()

    def on_start(self, _: object) -> None:
        if self.stop.is_set() and threading.current_thread() is self.thread:
            raise CompilationStopped

    def on_end(self, _: object) -> None:
        pass


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # LLVM may then change how a helper is called, and drops it once it is inlined everywhere.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class _HelperLibrary(_KernelLibrary):
    """Only ever linked into a kernel's, so it has no machine code, and no address to hold an environment."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _: str) -> int:
        return 0


class _KernelCompiler(Compiler):  # type: ignore[misc]
    library = _KernelLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _HelperCompiler(_KernelCompiler):
    library = _HelperLibrary


_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _HelperCompiler}
