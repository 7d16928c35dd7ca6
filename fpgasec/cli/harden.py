"""`fpgasec harden`."""

from typing import Any

import click

from fpgasec.cli.studying import run_study, study_options


@click.command()
@click.option(
    "--budget",
    metavar="B",
    help="Instead, make the weakest scenario's cheapest attack dearest for this price.",
)
@study_options
def command(budget: str | None, **arguments: Any) -> int:
    """Find the cheapest mitigations that meet every requirement.

    The attacker re-plans against each set. For a model without mitigations, it ranks the single things worth
    closing. Exits with 0 when a set is found, 1 when it is proved that none exists, and 3 when that is
    undecided within the limits. With --budget, 1 means that the best set leaves a requirement violated.
    Where one stays violated, it also shows the affordable set that meets the most, if that is another.
    """
    from fpgasec.model.fragments import parse_number
    from fpgasec.report.studies.harden import document
    from fpgasec.studies.harden import harden

    amount = None if budget is None else parse_number(budget, "--budget")
    return run_study(harden, document, budget=amount, **arguments).exit_status
