"""`fpgasec calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fpgasec.cli import options
from fpgasec.cli.outputs import print_outline
from fpgasec.errors import InputError
from fpgasec.files import check_outputs, write_whole
from fpgasec.results.wording import printable
from fpgasec.syntax.diagnostics import listed

if TYPE_CHECKING:
    from fpgasec.model.design import Design
    from fpgasec.model.scenario import Scenario

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("file", type=_PATH)
@click.argument("records", type=_PATH)
@click.option("--scenario", "names", metavar="NAME", multiple=True, help="The scenario that was tested.")
@click.option("-o", "--output", type=_PATH, required=True, metavar="OUT", help="Where the copy goes.")
def command(file: Path, records: Path, names: tuple[str, ...], output: Path) -> None:
    """Learn success rates from records of attempts.

    RECORDS is a CSV file with the columns action, successes and attempts, or with action and outcome. OUT is
    a copy of the model with two more scenarios: one with the posterior means, and one with the posteriors,
    for 'sweep'. Each assumption that the records contradict is flagged. An action gets harder only where its
    own records contradict its value.
    """
    from fpgasec.evidence.records import read_records

    if file.suffix == ".py":
        raise InputError(printable(f"error: {file} is a compiled module; calibrate its .fsml model"))
    design = options.open_model(file)
    scenario = _tested(design, names)
    check_outputs([output], [records, *options.source_paths(design)], are_models=True)
    counts = read_records(records, design, on_warning=lambda text: click.echo(text, err=True))

    from fpgasec.evidence.calibration import calibrate
    from fpgasec.evidence.writing import calibrated_model
    from fpgasec.report.calibration import document

    calibration = calibrate(design, scenario, counts)
    model = calibrated_model(design, calibration, records, output)
    write_whole(output, model.text)
    print_outline(document(design, calibration, model, output))


def _tested(design: "Design", names: tuple[str, ...]) -> "Scenario":
    from fpgasec.loading import select_scenarios

    first, *others = scenarios = select_scenarios(design, names)
    if others:
        choices = listed([scenario.name for scenario in scenarios], "or", most=12)
        raise InputError(f"error: name the one scenario that the records are of with --scenario: {choices}")
    return first
