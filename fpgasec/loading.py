"""From a file to a design, and from names to its scenarios."""

import os
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from fpgasec.errors import InputError
from fpgasec.model.design import Design
from fpgasec.model.load import check_file
from fpgasec.model.scenario import Scenario
from fpgasec.results.wording import printable
from fpgasec.syntax.diagnostics import Diagnostic, listed


def load(path: str | os.PathLike[str], on_warning: Callable[[Diagnostic], None] | None = None) -> Design:
    """Read a `.fsml` model, or a module that `fpgasec compile` wrote. A mistake raises `InputError`."""
    path = Path(path)
    if path.suffix == ".py":
        from fpgasec.mdp.compiled import load_compiled

        return load_compiled(path)
    model = check_file(path)
    design = model.design_or_raise()
    if on_warning:
        for warning in model.diagnostics:
            on_warning(warning)
    return design


def as_design(design: Design | str | os.PathLike[str]) -> Design:
    return design if isinstance(design, Design) else load(design)


def select_scenarios(design: Design, names: str | Iterable[str] = ()) -> tuple[Scenario, ...]:
    """The named scenarios in the model's order, or all of them when none is named."""
    wanted = [unicodedata.normalize("NFC", name) for name in ([names] if isinstance(names, str) else names)]
    known = [scenario.name for scenario in design.scenarios]
    for name in wanted:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, known, n=1)
            hint = f"did you mean '{close[0]}'?" if close else f"it has {listed(known, most=12)}"
            raise InputError(printable(f"error: {design.sources[0].path} has no scenario '{name}'; {hint}"))
    return tuple(scenario for scenario in design.scenarios if not wanted or scenario.name in wanted)
