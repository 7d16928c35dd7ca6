"""`fpgasec review`."""

from pathlib import Path
from typing import Any

import click

from fpgasec.cli import options
from fpgasec.cli.interrupt import stop_on_interrupt
from fpgasec.cli.outputs import REPORT_FORMS, Outputs, deliver_report, output_options
from fpgasec.cli.progress import STUDY, live_progress


@click.command()
@options.model_argument
@options.scenario_option
@click.option("--budget", metavar="B", help="Choose the best mitigations for this price, as 'harden' does.")
@click.option(
    "--time-limit",
    type=float,
    default=60.0,
    show_default=True,
    metavar="SECONDS",
    help="For all of the work.",
)
@options.memory_option("For all searches together.")
@options.jobs_option
@click.option(
    "--alternatives",
    type=int,
    default=2,
    show_default=True,
    metavar="K",
    help="Next-cheapest attacks to list.",
)
@output_options(*REPORT_FORMS)
def command(file: Path | None, budget: str | None, outputs: Outputs, **settings: Any) -> int:
    """Write one dossier for a review board.

    Runs solve, harden, sensitivity and, where a number is uncertain, sweep. Exits as solve does: with 0 when
    every requirement is met, 1 when one is violated, and 3 when one is undecided within the limits.
    """
    from fpgasec.model.fragments import parse_number
    from fpgasec.studies.review import review

    amount = None if budget is None else parse_number(budget, "--budget")
    file = options.find_model(file)
    design = options.open_model(file)
    outputs.check([file, *options.source_paths(design)])
    with stop_on_interrupt() as stop, live_progress(STUDY) as on_progress:
        result = review(design, **settings, budget=amount, on_progress=on_progress, stop=stop)
    deliver_report(outputs, result, file.parent)
    return result.exit_status
