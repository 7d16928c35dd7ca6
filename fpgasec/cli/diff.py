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
@output_options("json", "markdown")
def command(old: Path, new: Path, outputs: Outputs, **settings: Any) -> int:
    """Say which attacks got cheaper between two models.

    Compares each scenario's goal, and each secret alone. Exits with 1 if anything got cheaper, or a
    requirement is newly violated, lowered or removed. Otherwise it exits with 3 if it cannot tell, since
    bounds overlap or a scenario was removed.
    """
    from fpgasec.report.diff import diff_document
    from fpgasec.studies.diff import diff

    designs = options.open_model(old), options.open_model(new)
    outputs.check([old, new, *options.source_paths(*designs)])
    with stop_on_interrupt() as stop, live_progress(SEARCHES) as on_progress:
        result = diff(*designs, **settings, on_progress=on_progress, stop=stop)
    outputs.deliver(result, lambda: diff_document(result))
    return result.exit_status
