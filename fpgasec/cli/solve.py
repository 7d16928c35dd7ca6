"""`fpgasec solve`."""

from pathlib import Path
from typing import Any

import click

from fpgasec.cli import options
from fpgasec.cli.interrupt import stop_on_interrupt
from fpgasec.cli.outputs import REPORT_FORMS, Outputs, deliver_report, output_options
from fpgasec.cli.progress import SEARCHES, live_progress


@click.command()
@options.model_argument
@options.scenario_option
@options.time_limit_option
@options.memory_option("For this process and its workers together.")
@options.jobs_option
@options.alternatives_option
@options.each_secret_option
@options.verdict_only_option
@output_options(*REPORT_FORMS)
def command(file: Path | None, outputs: Outputs, **settings: Any) -> int:
    """Prove each scenario's cheapest attack.

    FILE is a model or a compiled module; without it, the one .fsml file in this folder. Exits with 0 when
    every requirement is met, 1 when one is violated, and 3 when one is undecided within the limits.
    """
    from fpgasec.run.solving import solve

    file = options.find_model(file)
    design = options.open_model(file)
    outputs.check([file, *options.source_paths(design)])
    with stop_on_interrupt() as stop, live_progress(SEARCHES) as on_progress:
        report = solve(design, **settings, on_progress=on_progress, stop=stop)
    deliver_report(outputs, report, file.parent)
    return report.exit_status
