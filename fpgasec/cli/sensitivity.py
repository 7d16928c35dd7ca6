"""`fpgasec sensitivity`."""

from typing import Any

import click

from fpgasec.cli.studying import run_study, study_options


@click.command()
@study_options
def command(**arguments: Any) -> int:
    """Show how the result depends on each number.

    For each numeric rule: the derivatives of the cheapest cost, the range over which the attack stays the
    cheapest, and the value at which the verdict flips. Exits as 'solve' does.
    """
    from fpgasec.report.studies.sensitivity import document
    from fpgasec.studies.sensitivity import sensitivity

    return run_study(sensitivity, document, **arguments).exit_status
