"""The commands that help to decide what to fix."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import fpgasec
from fpgasec.cli import options
from fpgasec.cli.options import PATH
from fpgasec.cli.outputs import REPORT_FORMS, STUDY_FORMS, Outputs, output_options, print_outline
from fpgasec.cli.watch import Watch
from fpgasec.errors import refusal
from fpgasec.files import check_outputs, write_whole

_study_options = options.together(
    options.model, options.scenarios, options.limits(), output_options(*STUDY_FORMS)
)


def _price(text: str) -> float:
    from fpgasec.model.fragments import parse_number

    return parse_number(text, "--budget")


def _run_study(study: Callable[..., Any], file: Path, outputs: Outputs, **settings: Any) -> int:
    """Run a study on the model, deliver its result, and return its exit status."""
    design = outputs.open_model(file)
    with Watch("study") as watch:
        result = study(design, **settings, **watch.hooks)
    outputs.deliver(result, file.parent)
    return int(result.exit_status)


@click.command()
@options.model
@options.scenarios
@click.option(
    "--budget", type=_price, metavar="B", help="Choose the best mitigations for this price, as 'harden' does."
)
@options.limits(time="For all of the work.")
@click.option(
    "--alternatives", default=2, show_default=True, metavar="K", help="Next-cheapest attacks to list."
)
@output_options(*REPORT_FORMS)
def review_command(**arguments: Any) -> int:
    """Write one dossier for a review board.

    Runs solve, harden, sensitivity and, where a number is uncertain, sweep. Exits as solve does: with 0 when
    every requirement is met, 1 when one is violated, and 3 when one is undecided within the limits.
    """
    return _run_study(fpgasec.review, **arguments)


@click.command()
@click.option(
    "--budget",
    type=_price,
    metavar="B",
    help="Instead, make the weakest scenario's cheapest attack dearest for this price.",
)
@_study_options
def harden_command(**arguments: Any) -> int:
    """Find the cheapest mitigations that meet every requirement.

    The attacker re-plans against each set. For a model without mitigations, it ranks the single things worth
    closing. Exits with 0 when a set is found, 1 when it is proved that none exists, and 3 when that is
    undecided within the limits. With --budget, 1 means that the best set leaves a requirement violated.
    Where one stays violated, it also shows the affordable set that meets the most, if that is another.
    """
    return _run_study(fpgasec.harden, **arguments)


@click.command()
@_study_options
def sensitivity_command(**arguments: Any) -> int:
    """Show how the result depends on each number.

    For each numeric rule: the derivatives of the cheapest cost, the range over which the attack stays the
    cheapest, and the value at which the verdict flips. Exits as 'solve' does.
    """
    return _run_study(fpgasec.sensitivity, **arguments)


@click.command()
@click.option("--samples", type=int, metavar="N", help="How many draws.  [default: 1000]")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same draws.  [default: 0]")
@click.option(
    "--vary",
    multiple=True,
    metavar="RULE",
    help="Run a grid instead, such as 'success tamper_bitstream = 0.001, 0.01, 0.2'. Repeatable.",
)
@_study_options
@options.long_work
def sweep_command(samples: int | None, seed: int | None, **arguments: Any) -> int:
    """Solve many draws of the uncertain numbers.

    Draws once for each '~' rule and sample. Exits with 1 when a requirement is violated in some draw, and
    otherwise with 3 when one is undecided within the limits.
    """
    given = {name: value for name, value in (("samples", samples), ("seed", seed)) if value is not None}
    if given and arguments["vary"]:
        click.echo("warning: --vary runs a grid, so --samples and --seed have no effect", err=True)
    arguments.update(given)
    return _run_study(fpgasec.sweep, **arguments)


@click.command(short_help="Say which attacks got cheaper between two models.")
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@options.scenarios
@options.limits()
@output_options(*STUDY_FORMS)
def diff_command(old: Path, new: Path, outputs: Outputs, **settings: Any) -> int:
    """Say which attacks got cheaper between two models, and what was edited.

    Compares each scenario's goal, and each secret alone. OLD and NEW may also be results saved as .json.
    Exits with 1 if anything got cheaper, or a requirement is newly violated, lowered, removed or moved to a
    goal that does not cover the old one. Otherwise it exits with 3 if it cannot tell, since bounds overlap,
    a scenario was removed or the unit changed.
    """
    before, after = (
        fpgasec.read_report(path) if path.suffix.lower() == ".json" else options.open_model(path)
        for path in (old, new)
    )
    designs = [side for side in (before, after) if isinstance(side, fpgasec.Design)]
    outputs.check(old, new, *(path for design in designs for path in options.source_paths(design)))
    with Watch("searches") as watch:
        result = fpgasec.diff(before, after, **settings, **watch.hooks)
    outputs.deliver(result, new.parent)
    return result.exit_status


@click.command()
@click.argument("file", type=PATH)
@click.argument("records", type=PATH)
@click.option("--scenario", "names", metavar="NAME", multiple=True, help="The scenario that was tested.")
@options.path_option("-o", "--output", required=True, help="Where the copy goes.")
def calibrate_command(file: Path, records: Path, names: tuple[str, ...], output: Path) -> None:
    """Learn success rates from records of attempts.

    RECORDS is a CSV file with the columns action, successes and attempts, or with action and outcome. OUT is
    a copy of the model with two more scenarios: one with the posterior means, and one with the posteriors,
    for 'sweep'. Each assumption that the records contradict is flagged. An action gets harder only where its
    own records contradict its value.
    """
    from fpgasec.evidence.records import read_records
    from fpgasec.loading import select_scenarios
    from fpgasec.syntax.diagnostics import listed

    if file.suffix == ".py":
        raise refusal(f"{file} is a compiled module; calibrate its .fsml model")
    design = options.open_model(file)
    scenario, *others = scenarios = select_scenarios(design, names)
    if others:
        choices = listed([each.name for each in scenarios], "or", most=12)
        raise refusal(f"name the one scenario that the records are of with --scenario: {choices}")
    check_outputs([output], [records, *options.source_paths(design)], are_models=True)
    counts = read_records(records, design, on_warning=lambda text: click.echo(text, err=True))

    from fpgasec.evidence.calibration import calibrate
    from fpgasec.evidence.writing import calibrated_model
    from fpgasec.report.calibration import document

    calibration = calibrate(design, scenario, counts)
    model = calibrated_model(design, calibration, records, output)
    write_whole(output, model.text)
    print_outline(document(design, calibration, model, output))
