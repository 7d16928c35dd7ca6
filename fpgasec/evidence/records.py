"""Records of attempts, read from CSV as spreadsheets save it."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fpgasec.errors import InputError, refusal
from fpgasec.model.actions import Kind
from fpgasec.model.design import Design
from fpgasec.results.wording import printable
from fpgasec.syntax.diagnostics import listed, quoted
from fpgasec.syntax.log import nearest

MAX_BYTES = 50_000_000
MAX_COUNT = 10**9
_MOST_TITLE_ROWS = 100
_MOST_MISTAKES = 20

_Rows = Iterator[tuple[int, list[str]]]
_KINDS = tuple(Kind)
_COLUMNS = ("action", "successes", "attempts", "outcome")
# "pass" and "ok" are left out: a test that passed may well be an attack that failed.
_OUTCOMES = {
    **dict.fromkeys(("success", "succeeded", "successful", "yes", "y", "true", "1"), 1),
    **dict.fromkeys(("failure", "failed", "fail", "unsuccessful", "blocked", "no", "n", "false", "0"), 0),
}
ACTION = re.compile(
    rf"(?P<kind>{'|'.join(Kind)})\((?:(?P<secret>[^ ()]+) in )?(?P<subject>[^ ()]+)"
    r"(?: -> [^ ()]+)?(?: via (?P<route>[^ ()]+))?\)"
)


class Counts(NamedTuple):
    successes: int = 0
    attempts: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(self.successes + other.successes, self.attempts + other.attempts)


class _Mistake(Exception):
    """What is wrong with one row."""


def read_records(
    path: Path,
    design: Design,
    *,
    allow_foreign: bool = False,
    on_warning: Callable[[str], None] | None = None,
) -> dict[str, Counts]:
    """The totals of each action that was tried, by its printed form.

    With `allow_foreign`, the records may be of another design, so an action need only be well formed.
    `on_warning` hears of columns that are not read.
    """
    known = {action.name for action in design.actions}

    def check_name(name: str) -> None:
        if name not in known and not (allow_foreign and ACTION.fullmatch(name)):
            guess = nearest(name[:1000], sorted(known))
            hint = f"did you mean {quoted(guess)}?" if guess else "write it as 'fpgasec solve' prints it"
            raise _Mistake(f"unknown action {quoted(name)}; {hint}")

    try:
        header, totals = _totals(path, _text_of(path), check_name)
    except csv.Error as error:
        raise refusal(f"{path} is not a CSV table: {error}") from None
    if not totals:
        raise refusal(f"{path} records no attempts")
    ignored = [quoted(name) for name in dict.fromkeys(header) if name and name not in _COLUMNS]
    if ignored and on_warning:
        columns = f"columns {listed(ignored)} are" if ignored[1:] else f"column {ignored[0]} is"
        on_warning(printable(f"warning: in {path}, the {columns} ignored: only success rates are learnt"))
    return dict(sorted(totals.items()))


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size <= MAX_BYTES and path.is_file():
            return path.read_text(encoding="utf-8-sig")
        cause = f"it is not a regular file of up to {MAX_BYTES:,} bytes"
    except OSError as error:
        cause = str(error.strerror).lower()
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text; save it as 'CSV UTF-8'"
    raise refusal(f"cannot read {path}: {cause}")


def _totals(path: Path, text: str, check_name: Callable[[str], None]) -> tuple[list[str], dict[str, Counts]]:
    """The header, and the totals below it."""
    delimiter, header, rows = _find_header(path, text)
    totals: dict[str, Counts] = {}
    mistakes: list[str] = []
    for number, cells in rows:
        try:
            if any(cells[len(header) :]):
                raise _Mistake(f"it has more cells than the header; put quotes around a '{delimiter}'")
            row = dict(zip(header, cells, strict=False))
            if _is_record(row):
                check_name(name := _printed_form(row.get("action", "")))
                if (counts := _counts(row, delimiter)).attempts:
                    totals[name] = counts.plus(totals.get(name, Counts()))
        except _Mistake as mistake:
            mistakes.append(printable(f"{path}:{number}: error: row {number}: {mistake}"))
            if len(mistakes) == _MOST_MISTAKES:
                break
    if mistakes:
        raise InputError("\n".join(mistakes))
    return header, totals


def _rows(text: str, delimiter: str) -> _Rows:
    """Those that are not blank, numbered as a spreadsheet numbers them."""
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(rows, 1):
        if not any(cells):
            continue
        # An unclosed quote swallows the rows below it, and with them perhaps the one success.
        below = (line for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
        if any(delimiter in line and ACTION.search(line) for line in below):
            raise csv.Error(f"a quote that opens in row {number} is not closed")
        yield number, [cell.strip() for cell in cells]


def _find_header(path: Path, text: str) -> tuple[str, list[str], _Rows]:
    """The delimiter, the header and the rows below it."""
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for number, cells in itertools.islice(rows, _MOST_TITLE_ROWS):
            header = [cell.casefold() for cell in cells]
            if "action" in header and ("outcome" in header or {"successes", "attempts"} <= set(header)):
                if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                    raise InputError(f"{path}:{number}: error: two columns are called `{twice[0]}`")
                return delimiter, header, rows
    needs = "`action`, `successes` and `attempts`, or `action` and `outcome`"
    raise refusal(f"{path} has no header row with the columns {needs}")


def _is_record(row: dict[str, str]) -> bool:
    """Not an empty row, a note, a total or the header again."""
    action = row.get("action", "").casefold()
    if action.rstrip(":") in ("action", "total", "totals", "sum") or action.startswith("#"):
        return False
    return action.startswith(_KINDS) or any(row.get(column) for column in _COLUMNS[1:])


@lru_cache(maxsize=4096)
def _printed_form(cell: str) -> str:
    if not cell:
        raise _Mistake("`action` is empty")
    words = " ".join(unicodedata.normalize("NFC", cell).replace("→", "->").replace("->", " -> ").split())
    # `extract(M in M)` is printed as `extract(M)`.
    return re.sub(r"\(([^ ()]+) in \1(?=[ )])", r"(\1", re.sub(r" ?([()@]) ?", r"\1", words))


def _counts(row: dict[str, str], delimiter: str) -> Counts:
    outcome = _OUTCOMES.get(row.get("outcome", "").casefold())
    if "outcome" in row and not row.get("successes"):
        if outcome is None:
            raise _Mistake(f"`outcome` must be `success` or `failure`, not {quoted(row['outcome'] or ' ')}")
        if _count("attempts", row.get("attempts") or "1", delimiter) != 1:
            raise _Mistake("an `outcome` is of one attempt; for several, give `successes`")
        return Counts(outcome, 1)
    counts = Counts(*(_count(column, row.get(column, ""), delimiter) for column in Counts._fields))
    if counts.successes > counts.attempts:
        raise _Mistake(f"there are more successes ({counts.successes}) than attempts ({counts.attempts})")
    if outcome and not counts.successes:
        raise _Mistake("`outcome` is a success, but `successes` is 0")
    return counts


def _count(column: str, cell: str, delimiter: str) -> int:
    if not cell:
        raise _Mistake(f"`{column}` is empty")
    if re.fullmatch(r"[1-9]\d{0,2}\.000" if delimiter == "," else r"[1-9]\d{0,2}[.,]000", cell):
        whole = cell[:-4]
        raise _Mistake(f"`{column}` is {quoted(cell)}, which is ambiguous; write {whole} or {whole}000")
    count = None
    if found := re.fullmatch(r"\+?([1-9]\d{0,2}(?:[\s.,_'’]\d{3}){1,3}|\d{1,10})(?:[.,]0+)?", cell):
        count = Decimal(re.sub(r"\D", "", found[1]))
    elif re.fullmatch(r"\+?\d(?:[.,]\d+)?[eE][-+]?\d{1,3}", cell):
        count = Decimal(cell.replace(",", "."))
    if count is None or count > MAX_COUNT or count != int(count):
        raise _Mistake(f"`{column}` must be a whole number from 0 to {MAX_COUNT:,}, not {quoted(cell)}")
    return int(count)
