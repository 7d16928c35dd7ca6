"""The live view of running searches."""

import time

from rich.console import Group
from rich.text import Text

from fpgasec.report.console import Cell, aligned, styled
from fpgasec.results.wording import number
from fpgasec.run.stages import Progress

_BAR = 16
_MOST_ROWS = 12


class SearchBoard:
    """One row a scenario. The bar fills as the lower bound closes in on the attack."""

    def __init__(self) -> None:
        self._latest: dict[str, Progress] = {}
        self._started = time.monotonic()

    def update(self, progress: Progress) -> None:
        self._latest[progress.scenario] = progress

    def rows(self, most_idle: int) -> list[Text]:
        """Scenarios with no search under way have a row only if there are at most `most_idle` in all."""
        everything = list(self._latest.copy().values())
        return aligned(
            (_row(each) for each in everything if each.doing or len(everything) <= most_idle), "<<<<<"
        )

    def __rich__(self) -> Group:
        footer = styled(
            f"{time.monotonic() - self._started:.0f} s; Ctrl-C stops and shows what there is", "dim"
        )
        return Group(*self.rows(_MOST_ROWS), footer)


def progress_bar(share: float, style: str) -> Text:
    filled = int(_BAR * share)
    return Text.assemble(("━" * filled, style), ("╌" * (_BAR - filled), "dim"))


def _row(progress: Progress) -> list[Cell]:
    outcome = progress.outcome
    share = 1 if outcome.proved else min(1 - 1 / _BAR, outcome.lower_bound / outcome.cost)
    bar = progress_bar(share, "green" if outcome.proved else "cyan")
    doing = styled(progress.doing, "dim")
    if outcome.status == "unreachable":
        return [progress.scenario, bar, "unreachable", "", doing]
    attack = f"attack {number(outcome.cost)}" if outcome.attack else "no attack yet"
    return [progress.scenario, bar, f"bound {number(outcome.lower_bound)}", attack, doing]
