"""`fpgasec export`."""

from collections.abc import Mapping
from pathlib import Path

import click

from fpgasec.cli import options
from fpgasec.errors import InputError
from fpgasec.exchange.pddl import task_to_pddl
from fpgasec.exchange.prism import task_to_prism
from fpgasec.files import check_outputs, write_whole
from fpgasec.loading import select_scenarios
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.results.wording import number, printable


@click.command()
@options.model_argument
@click.option(
    "--to",
    "form",
    type=click.Choice(["prism", "pddl", "dot"], case_sensitive=False),
    required=True,
    help="For PRISM or Storm, for a planner such as Fast Downward, or for Graphviz.",
)
@click.option("--scenario", "names", metavar="NAME", multiple=True, help="[default: the first]")
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=click.Path(path_type=Path, readable=False),
    required=True,
    help="A file or, for PDDL, a folder that gets domain.pddl and problem.pddl.",
)
def command(file: Path | None, form: str, names: tuple[str, ...], output: Path) -> None:
    """Write the model for PRISM, a PDDL planner or Graphviz.

    PRISM and PDDL get one scenario, so that another tool can check its cheapest cost. DOT gets the design's
    structure, which is the same in every scenario.
    """
    if len(set(names)) > 1:
        raise click.UsageError("an export has one scenario; give --scenario once")
    file = options.find_model(file)
    design = options.open_model(file)
    inputs = [file, *options.source_paths(design)]
    scenario, *others = select_scenarios(design, names)
    if form == "dot":
        from fpgasec.exchange.dot import design_to_dot

        _write({output: design_to_dot(design)}, inputs, "the design's structure")
        return
    task = ground_scenario(ground(design), scenario)
    contents = f"scenario {scenario.name}"
    if others:
        contents += f" (the first of {len(others) + 1}; choose with --scenario)"
    if form == "prism":
        _write({output: task_to_prism(task)}, inputs, contents)
        return
    domain, problem, scale = task_to_pddl(task)
    contents += f", costs times {scale}"
    if scale.error:
        contents += f", each rounded by up to {number(scale.error, digits=2)} before scaling"
    _make_folder(output)
    _write({output / "domain.pddl": domain, output / "problem.pddl": problem}, inputs, contents)


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = (
            "PDDL goes in a folder, and this is a file"
            if isinstance(error, FileExistsError)
            else error.strerror
        )
        raise InputError(printable(f"error: cannot write {path}: {cause}")) from None


def _write(files: Mapping[Path, str], inputs: list[Path], contents: str) -> None:
    check_outputs(files, inputs)
    for path, text in files.items():
        write_whole(path, text)
    click.echo(printable(f"Wrote {' and '.join(map(str, files))}: {contents}"))
