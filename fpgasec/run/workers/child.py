"""A worker process, which takes pickled pieces on its standard input.

`multiprocessing` would run the caller's script again in each worker, pass Ctrl-C on to them, and leave them
behind after a kill. This one is outside the terminal's process group, and ends when its input does.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, cast

from fpgasec.run.workers.pieces import Piece, Result, Texts, mdp_of


class ChildGone(Exception):
    """The process ended before it answered."""


class Child:
    def __init__(self, texts: Texts, on_ready: Callable[["Child"], None]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self.is_alive = True
        self._talking = threading.Lock()
        threading.Thread(target=partial(self._greet, texts, on_ready), daemon=True).start()

    def perform(self, piece: Piece[Result]) -> Result:
        answer = self._exchange(piece)
        if isinstance(answer, Exception):
            raise answer
        return cast(Result, answer)

    def end(self) -> None:
        self._process.kill()
        with self._talking, suppress(OSError), self._process:
            self.is_alive = False

    def _greet(self, texts: Texts, on_ready: Callable[["Child"], None]) -> None:
        with suppress(ChildGone):
            self._exchange(texts)
            on_ready(self)

    def _exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        with self._talking:
            try:
                _send(self._process.stdin, message)
                return pickle.load(self._process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                self.is_alive = False
                raise ChildGone from None


def _send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def answer(piece: Piece[object]) -> None:
        try:
            result = piece(mdp, threading.Event())
        except Exception as fault:
            result = fault
        with suppress(BrokenPipeError):
            _send(answers, result)

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        mdp = mdp_of(pickle.load(sys.stdin.buffer))
        _send(answers, "ready")
        while True:
            # This thread goes on reading, to notice at once that the parent is gone.
            threading.Thread(target=answer, args=[pickle.load(sys.stdin.buffer)]).start()
    os._exit(0)


if __name__ == "__main__":
    _serve()
