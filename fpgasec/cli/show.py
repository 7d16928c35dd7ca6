"""`fpgasec show`."""

from pathlib import Path

import click

from fpgasec.cli import options
from fpgasec.cli.outputs import print_outline
from fpgasec.loading import select_scenarios


@click.command()
@options.model_argument
@options.scenario_option
def command(file: Path | None, scenarios: tuple[str, ...]) -> None:
    """Print what the tool understood of a model.

    That is its slots, links and events and, for each scenario, every action with its final cost and success
    and the lines that set them.
    """
    from fpgasec.report.design import design_document

    design = options.open_model(file)
    print_outline(design_document(design, select_scenarios(design, scenarios)))
