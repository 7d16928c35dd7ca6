"""What a number's spelling is worth, and the spellings that are never guessed at."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from fpgasec.syntax.diagnostics import listed, quoted
from fpgasec.syntax.grammar import grammar
from fpgasec.syntax.limits import MAX_NUMBER_LENGTH

_THOUSANDS = re.compile(r"(?<![^-/])[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?![^/%])")
_GROUPED_BY_COMMAS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9,])")


class BadNumber(ValueError):
    def __init__(self, message: str, *spellings: str) -> None:
        super().__init__(message)
        self.spellings = spellings
        """What may have been meant."""


# Each number is read twice, by the lexer and the checker, with all of a large model's others in between.
@lru_cache(maxsize=65_536)
def exact_value(text: str) -> Fraction:
    if len(text) > MAX_NUMBER_LENGTH:
        raise BadNumber(f"this number passes the limit of {MAX_NUMBER_LENGTH} characters")
    if thousands := _THOUSANDS.search(text):
        raise _ambiguous_point(text, thousands)
    if not _is_well_formed(text):
        raise BadNumber(
            f"{quoted(text)} is not a number; write one like 12, 0.5, 1e-3, 200_000, 1/1000 or 5%"
        )
    numerator, _, denominator = text.replace("%", "/100").partition("/")
    if not denominator:
        return _decimal(numerator, text)
    divisor = _decimal(denominator, text)
    if not divisor:
        raise BadNumber(f"{quoted(text)} divides by zero")
    value = _decimal(numerator, text) / divisor
    _check_size(math.inf if abs(value) > 1.7e308 else float(value), bool(value), text)
    return value


def ambiguous_comma(text: str, in_list: bool) -> BadNumber:
    """The complaint about numbers that commas join without white space."""
    readings = [text.replace(",", "_")] if _GROUPED_BY_COMMAS.search(text[:MAX_NUMBER_LENGTH]) else []
    if text.count(",") == 1:
        decimal = text.replace(".", "_").replace(",", ".")
        readings.append(_THOUSANDS.sub(r"\g<0>0", decimal))
    spellings = [reading for reading in readings if _is_well_formed(reading)]
    if in_list:
        spellings.append(text.replace(",", ", "))
    advice = listed([*map(quoted, spellings)], "or") or "`_` between thousands and `.` before decimals"
    return BadNumber(f"the comma in {quoted(text)} is ambiguous; write {advice}", *spellings)


def _is_well_formed(text: str) -> bool:
    return grammar().number.fullmatch(text) is not None


def _ambiguous_point(text: str, match: re.Match[str]) -> BadNumber:
    before, digits, after = text[: match.start()], match[0], text[match.end() :]
    whole, fraction = before + digits.replace(".", "_") + after, f"{before}{digits}0{after}"
    opening = f"the point in {quoted(text)} is ambiguous; write {quoted(whole)} for thousands"
    if digits.count(".") > 1:
        return BadNumber(opening, whole)
    return BadNumber(f"{opening} or {quoted(fraction)} for decimals", whole, fraction)


def _decimal(part: str, text: str) -> Fraction:
    # Going through a float first keeps 1e999999999 from being multiplied out.
    is_nonzero = bool(part.lower().partition("e")[0].strip("-0._"))
    _check_size(float(part), is_nonzero, text)
    return Fraction(Decimal(part)) if is_nonzero else Fraction()


def _check_size(rounded: float, is_nonzero: bool, text: str) -> None:
    if math.isinf(rounded):
        raise BadNumber(f"{quoted(text)} is too large: the limit is about 1e308")
    if is_nonzero and not rounded:
        raise BadNumber(f"{quoted(text)} is too small to tell from 0")
