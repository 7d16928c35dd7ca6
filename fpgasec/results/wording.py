"""Numbers, lists and users' text, as every report words them."""

import re

# Control codes, line separators, the marks that reorder text on screen, and lone surrogates.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """The text on one line, with what could drive a terminal or disguise the text written as an escape."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text.replace("\t", " "))


def number(value: float, digits: int = 6) -> str:
    """23,000 or 50.167: the whole part in full, where it is of a size that people read."""
    if 10**digits / 10 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"


def percent(chance: float) -> str:
    """Only a certainty is shown as 100%."""
    if chance == 0:
        return "under 1e-300"
    digits = 3
    while chance < 1 and float(f"{chance * 100:.{digits}g}") == 100 and digits < 17:
        digits += 1
    return f"{chance * 100:.{digits}g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
