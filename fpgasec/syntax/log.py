"""Collects the diagnostics of one model, so that each mistake gets one message."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from heapq import nsmallest
from itertools import pairwise
from typing import NoReturn

from fpgasec.syntax.diagnostics import Code, Diagnostic, ModelError, Note, quoted
from fpgasec.syntax.limits import MAX_MATCHES, MAX_MESSAGES
from fpgasec.syntax.source import Span
from fpgasec.syntax.tokens import Token

_MOST_NOTES = 4
_MOST_LETTERS_COMPARED = 300_000
_SHORTLIST = 24


class Abandoned(Exception):
    """A limit is passed, and the log says which. Nothing more is checked."""


class Log:
    def __init__(self) -> None:
        self.errors: dict[Span, Diagnostic] = {}
        self.warnings: list[Diagnostic] = []
        self.tokens_read = 0
        self._silenced: list[Span] = []
        self._matches = 0
        self._letters_compared = 0

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.errors.values(), *self.warnings]

    def error(
        self, code: Code, message: str, span: Span, *notes: Note, replacements: Iterable[str] = ()
    ) -> None:
        if span in self.errors or self.is_silenced(span):
            return
        if len(self.errors) == MAX_MESSAGES:
            self.abandon(f"more than {MAX_MESSAGES} errors, so checking stops here", span)
        self.errors[span] = Diagnostic("error", code, message, span, notes, tuple(replacements))

    def warn(self, code: Code, message: str, span: Span, *notes: Note) -> None:
        if len(self.warnings) < MAX_MESSAGES and not self.is_silenced(span):
            self.warnings.append(Diagnostic("warning", code, message, span, notes))

    def refuse_repeats(self, words: Iterable[Token], message: str) -> None:
        """Report each keyword or name that has come before. `{}` in the message stands for it."""
        firsts: dict[str, Token] = {}
        for word in words:
            first = firsts.setdefault(word.text if word.type == "NAME" else word.type, word)
            if first is not word:
                note = Note("the first is here", first.span)
                self.error("duplicate", message.format(quoted(word.text)), word.span, note)

    def add_note(self, reported: Span, note: Note) -> None:
        """Add a place to the error at `reported`, instead of repeating its message."""
        error = self.errors[reported]
        if len(error.notes) < _MOST_NOTES:
            self.errors[reported] = error._replace(notes=(*error.notes, note))

    def unknown(
        self, code: Code, message: str, token: Token, known: Collection[str], otherwise: str = ""
    ) -> None:
        """An error that suggests the nearest known word or, failing that, ends with `otherwise`."""
        word, span = token.name, token.span
        # Comparing is slow, and a generated model can have thousands of names, all misspelt.
        guess = nearest(word, known) if self._letters_compared <= _MOST_LETTERS_COMPARED else None
        self._letters_compared += sum(map(len, known))
        if guess is None:
            self.error(code, message + otherwise, span)
        else:
            cause = "case matters: " if guess.casefold() == word.casefold() else ""
            self.error(code, f"{message}; {cause}did you mean {quoted(guess)}?", span, replacements=[guess])

    def silence(self, span: Span) -> None:
        """Say nothing more of this stretch: what was read there is a guess."""
        self._silenced.append(span)

    def is_silenced(self, span: Span) -> bool:
        return any(
            each.source is span.source and each.start <= span.start <= each.end for each in self._silenced
        )

    def abandon(self, message: str, span: Span) -> NoReturn:
        self.errors[span] = Diagnostic("error", "limit", message, span)
        raise Abandoned

    def exceed(self, limit: int, things: str, span: Span) -> NoReturn:
        self.abandon(f"the model passes the limit of {limit:,} {things}", span)

    def count_matches(self, count: int, place: Span | Token) -> None:
        self._matches += count
        if self._matches > MAX_MATCHES:
            span = place if isinstance(place, Span) else place.span
            self.exceed(MAX_MATCHES, "actions and modules matched by its statements, tags and patterns", span)


@contextmanager
def raising() -> Iterator[Log]:
    """A log whose errors are raised as a `ModelError` when the block ends."""
    log = Log()
    with suppress(Abandoned):
        yield log
    if log.errors:
        raise ModelError(sorted(log.diagnostics, key=lambda found: found.span.start))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that this one is most likely a slip for."""
    from difflib import get_close_matches

    by_folded = {other.casefold(): other for other in known if other != word}
    folded = word.casefold()
    pairs = set(pairwise(f" {folded} "))

    def unshared_pairs(other: str) -> int:
        return len(pairs.symmetric_difference(pairwise(f" {other} ")))

    # A full comparison is quadratic in the length, and generated names are many, long and all alike.
    shortlist = nsmallest(_SHORTLIST, by_folded, key=unshared_pairs)
    close = get_close_matches(folded, shortlist, n=1, cutoff=0.65)
    return by_folded[close[0]] if close else None
