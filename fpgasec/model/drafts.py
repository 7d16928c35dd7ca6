"""What a draft by `fpgasec import` says about itself, in comments that the language otherwise ignores."""

import re
from collections.abc import Iterable

from msgspec import Struct

from fpgasec.syntax.source import Source

DRAFTED = "Drafted by `fpgasec import`"
DOUBT = "Could not tell:"
NO_DOUBT = "nothing"
REMEDY = "To settle it:"

_HEADING = re.compile(rf"^// {DRAFTED}", re.MULTILINE)
_DOUBT = re.compile(
    rf"^// {DOUBT}(?P<text>.*(?:\n//  .*)*)(?:\n// {REMEDY}(?P<remedies>.*(?:\n//  .*)*))?", re.MULTILINE
)


class Doubt(Struct, frozen=True):
    """Something about the hardware that the importer's input did not show."""

    text: str
    """Completes "Could not tell ...", and says what was assumed."""
    remedies: tuple[str, ...] = ()
    """Lines of FPGASecML that would settle it, for the file that imports the draft."""


def is_draft(source: Source) -> bool:
    return bool(_HEADING.search(source.text))


def doubts_in(sources: Iterable[Source]) -> tuple[Doubt, ...]:
    """The doubts of every draft among a design's sources, in their order."""
    matches = (match for source in filter(is_draft, sources) for match in _DOUBT.finditer(source.text))
    doubts = (Doubt(" ".join(_lines(match["text"])), _lines(match["remedies"] or "")) for match in matches)
    return tuple(doubt for doubt in doubts if doubt.text != NO_DOUBT)


def _lines(comment: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, comment.split("\n//"))))
