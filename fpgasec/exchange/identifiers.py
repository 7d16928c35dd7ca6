"""Names and comments for other tools' languages, which know only ASCII and may ignore case."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from fpgasec.errors import InputError, refusal
from fpgasec.mdp.table import Task

MOST_TERMS = 2_000_000
T = TypeVar("T")


class Identifiers:
    """A distinct identifier for each text. Each starts with a word of ours, so none is a keyword."""

    def __init__(self) -> None:
        self._given: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def __call__(self, text: str) -> str:
        if text not in self._given:
            plain = re.sub(r"[^\x00-\x7f]", lambda found: f"u{ord(found[0]):04x}", text.replace("->", "to"))
            name = "_".join(re.findall("[A-Za-z0-9]+", plain))
            self._uses[name.lower()] += 1
            # No other name has two underscores in a row.
            uses = self._uses[name.lower()]
            self._given[text] = name if uses == 1 else f"{name}__{uses}"
        return self._given[text]


def comment(text: str) -> str:
    """The text in ASCII, on one line."""
    return text.encode("unicode_escape").decode()


def within_limit(task: Task, items: Iterable[T], terms_of: Callable[[T], int]) -> Iterator[T]:
    """Pass the items on, and refuse the export once their terms are too many."""
    terms = 0
    for item in items:
        if (terms := terms + terms_of(item)) > MOST_TERMS:
            raise cannot_export(task, f"its actions would take more than {MOST_TERMS:,} terms to write out")
        yield item


def cannot_export(task: Task, cause: str) -> InputError:
    return refusal(f"cannot export {task.mdp.design.sources[0].path}: {cause}")
