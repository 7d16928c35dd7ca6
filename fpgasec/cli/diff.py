"""`fpgasec diff`."""

from pathlib import Path
from typing import Any

import click

from fpgasec.cli import options
from fpgasec.cli.interrupt import stop_on_interrupt
from fpgasec.cli.outputs import Outputs, output_options
from fpgasec.cli.progress import SEARCHES, live_progress


@click.command()
@click.argument("old", type=click.Path(path_type=Path, readable=False))
@click.argument("new", type=click.Path(path_type=Path, readable=False))
@options.scenario_option
@options.time_limit_option
@options.memory_option("For all searches together.")
@options.jobs_option
@output_options("json", "html", "markdown")
def command(old: Path, new: Path, outputs: Outputs, **settings: Any) -> int:
    """Say which attacks got cheaper between two models, and what was edited.

    Compares each scenario's goal, and each secret alone. OLD and NEW may also be results saved as .json.
    Exits with 1 if anything got cheaper, or a requirement is newly violated, lowered, removed or moved to a
    goal that does not cover the old one. Otherwise it exits with 3 if it cannot tell, since bounds overlap,
    a scenario was removed or the unit changed.
    """
    from fpgasec.model.design import Design
    from fpgasec.report.diff import document
    from fpgasec.results.saved import read_report
    from fpgasec.studies.diff import diff

    sides = [
        read_report(path) if path.suffix.lower() == ".json" else options.open_model(path)
        for path in (old, new)
    ]
    outputs.check([old, new, *options.source_paths(*(side for side in sides if isinstance(side, Design)))])
    with stop_on_interrupt() as stop, live_progress(SEARCHES) as on_progress:
        result = diff(*sides, **settings, on_progress=on_progress, stop=stop)
    outputs.deliver(result, lambda: document(result))
    return result.exit_status
