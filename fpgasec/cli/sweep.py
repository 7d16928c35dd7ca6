"""`fpgasec sweep`."""

from typing import Any

import click

from fpgasec.cli.studying import resume_option, run_study, scheduler_option, study_options


@click.command()
@click.option("--samples", type=int, metavar="N", help="How many draws.  [default: 1000]")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same draws.  [default: 0]")
@click.option(
    "--vary",
    multiple=True,
    metavar="RULE",
    help="Run a grid instead, such as 'success tamper_bitstream = 0.001, 0.01, 0.2'. Repeatable.",
)
@study_options
@scheduler_option
@resume_option
def command(samples: int | None, seed: int | None, **arguments: Any) -> int:
    """Solve many draws of the uncertain numbers.

    Draws once for each '~' rule and sample. Exits with 1 when a requirement is violated in some draw, and
    otherwise with 3 when one is undecided within the limits.
    """
    from fpgasec.report.studies.sweep import document
    from fpgasec.studies.sweep import sweep

    given = {name: value for name, value in (("samples", samples), ("seed", seed)) if value is not None}
    if given and arguments["vary"]:
        click.echo("warning: --vary runs a grid, so --samples and --seed have no effect", err=True)
    arguments.update(given)
    return run_study(sweep, document, **arguments).exit_status
