"""Worker processes. Every process that fpgasec starts is a `Worker`.

`multiprocessing` would run the user's script again in each worker, pass Ctrl-C on to it, and leave it behind
after a kill. A `Worker` imports only what its calls need, is outside the terminal's process group, and ends
when this process does, however that happens.
"""

import atexit
import copyreg
import io
import logging
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any, Self, TypeVar, cast

from fpgasec.threads import POLL_SECONDS, in_background

Result = TypeVar("Result")
_BROKEN = (OSError, EOFError, ValueError, pickle.UnpicklingError)
_STOP = b""
running_workers: set[int] = set()
"""The process ids of the workers that have not been ended."""


class WorkerGone(Exception):
    """The process ended before it answered."""


class Callback:
    """A function that stays in this process. Calling it in a worker calls it here, and returns nothing."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def __call__(self, *arguments: object) -> None:
        self._function(*arguments)


class Worker:
    """A Python process that runs one call at a time. Starting it can raise `OSError`."""

    def __init__(self) -> None:
        import subprocess

        python, environment, flags = sys.executable, {"PYTHONPATH": os.pathsep.join(sys.path)}, 0
        if sys.platform == "win32":
            # A venv's python.exe only launches the real one. This goes round it, as `multiprocessing` does.
            python, environment["__PYVENV_LAUNCHER__"] = sys._base_executable, sys.executable
            # No console: under Wine, that of a worker killed as it starts lives on and keeps its pipes open.
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.DETACHED_PROCESS
        self._process = subprocess.Popen(
            # -P keeps the Python files of the current folder from being imported.
            [python, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | environment,
            start_new_session=True,
            creationflags=flags,
        )
        self._messages: SimpleQueue[bytes | None] = SimpleQueue()
        self._calling = threading.Lock()
        in_background(self._listen)
        running_workers.add(self._process.pid)
        atexit.register(self.end)

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Return or raise what `function(*arguments)` does in the worker, or raise `WorkerGone`.

        The call is pickled. A `threading.Event` in it is set in the worker once it is set here, and a
        `Callback` in it is called on this thread.
        """
        request, stops, callbacks = _pickled(partial(function, *arguments))
        with self._calling:
            self._send(request)
            while True:
                if any(stop.is_set() for stop in stops):
                    self._send(_STOP)
                    stops.clear()
                try:
                    message = self._messages.get(timeout=POLL_SECONDS)
                except Empty:
                    continue
                if message is None:
                    self._messages.put(None)
                    raise WorkerGone
                kind, value = pickle.loads(message)
                if kind == "return":
                    return cast(Result, value)
                if kind == "raise":
                    raise value
                callbacks[kind](*value)

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Make the `call` on a thread of its own."""
        return in_background(partial(self.call, function, *arguments))

    def end(self) -> None:
        """Kill the process, from any thread, and wait until it is gone."""
        atexit.unregister(self.end)
        running_workers.discard(self._process.pid)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            cast(IO[bytes], self._process.stdin).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def _send(self, message: bytes) -> None:
        # `_listen` notices a process that is gone.
        with suppress(*_BROKEN):
            _write(cast(IO[bytes], self._process.stdin), message)

    def _listen(self) -> None:
        with suppress(*_BROKEN), cast(IO[bytes], self._process.stdout) as answers:
            while True:
                self._messages.put(pickle.load(answers))
        self._messages.put(None)


def take_standard_streams() -> tuple[io.BufferedReader, io.BufferedWriter]:
    """Return standard input and output for a protocol's sole use, and leave the null device in their place.

    A stray `print` then does no harm. On Windows it also lets NumPy be imported, which otherwise blocks for
    as long as another thread waits on a piped standard input.
    """
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    os.close(nowhere)
    return streams


def _pickled(call: Callable[[], object]) -> tuple[bytes, list[threading.Event], list[Callback]]:
    """The call as bytes, and the events and callbacks that it has stand-ins for."""
    stops: list[threading.Event] = []
    callbacks: list[Callback] = []

    def reduce_stop(stop: threading.Event) -> tuple[Any, ...]:
        stops.append(stop)
        return _stop_in_worker, ()

    def reduce_callback(callback: Callback) -> tuple[Any, ...]:
        callbacks.append(callback)
        return partial, (_call_back, len(callbacks) - 1)

    pickler = pickle.Pickler(request := io.BytesIO())
    pickler.dispatch_table = copyreg.dispatch_table | {
        threading.Event: reduce_stop,
        Callback: reduce_callback,
    }
    pickler.dump(call)
    return request.getvalue(), stops, callbacks


def _write(stream: IO[bytes], message: bytes) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


# The rest runs in the worker.

_stop = threading.Event()
_answers: SimpleQueue[bytes] = SimpleQueue()


def _stop_in_worker() -> threading.Event:
    return _stop


def _call_back(position: int, *arguments: object) -> None:
    _answers.put(pickle.dumps((position, arguments)))


def _serve() -> None:
    incoming, outgoing = take_standard_streams()
    logging.getLogger("fpgasec").addHandler(logging.NullHandler())
    requests: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        while True:
            if (request := pickle.load(incoming)) == _STOP:
                _stop.set()
            else:
                _stop.clear()
                requests.put(request)

    def write() -> None:
        while True:
            _write(outgoing, _answers.get())

    # Either one ends only when the parent is gone, which must end a call that is under way too.
    for loop in (read, write):
        in_background(loop).add_done_callback(lambda _: os._exit(0))
    while True:
        try:
            _answers.put(pickle.dumps(("return", pickle.loads(requests.get())())))
        except Exception as fault:
            fault.add_note(f"In a worker process:\n{traceback.format_exc()}")
            _answers.put(pickle.dumps(("raise", fault)))
