"""The commands that hand results and models over to readers and to other tools."""

import re
from pathlib import Path

import click

import fpgasec
from fpgasec.cli import options
from fpgasec.cli.options import PATH
from fpgasec.cli.outputs import REPORT_FORMS, Outputs, output_options, say
from fpgasec.errors import refusal
from fpgasec.files import check_outputs, make_folder, write_whole
from fpgasec.results.wording import counted, number


def _print_schema(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from fpgasec.results.saved import json_schema

        click.echo(fpgasec.render_json(json_schema()), nl=False)
        context.exit()


@click.command()
@click.argument("results", type=PATH)
@output_options(*REPORT_FORMS)
@click.option(
    "--schema",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_schema,
    help="Print the JSON Schema of saved results, and exit.",
)
def report_command(results: Path, outputs: Outputs) -> None:
    """Render saved results again.

    RESULTS holds what 'solve', 'analyse' or 'review' saved with --save. The model is not needed. Exits with 0
    whatever the verdicts are.
    """
    report = fpgasec.read_report(results)
    outputs.check(results, results.parent / report.provenance.file)
    outputs.deliver(report, results.parent)


@click.command()
@options.model
@options.path_option("-o", "--output", help="The file to write.  [default: NAME_mdp.py beside NAME.fsml]")
def compile_command(file: Path, output: Path | None) -> None:
    """Write the decision process as a Python module.

    The module needs only the standard library, and gives each scenario's start state, applicable actions,
    transition probabilities, rewards and terminal test. It carries the model's text, comments included, and
    'fpgasec solve' and 'fpgasec analyse' take it in the model's place.
    """
    from fpgasec.mdp.generate import generate_module

    design = options.open_model(file)
    output = output or file.with_name(re.sub(r"\W", "_", file.stem) + "_mdp.py")
    check_outputs([output], [file, *options.source_paths(design)])
    if output.suffix != ".py":
        raise refusal(f"cannot write {output}: the name of a module must end in .py")
    write_whole(output, generate_module(design))
    contents = f"{counted(len(design.actions), 'action')}, {counted(len(design.scenarios), 'scenario')}"
    say(f"Wrote {output}: {contents}")


@click.command()
@options.model
@click.option(
    "--to",
    "form",
    type=click.Choice(["prism", "pddl", "dot"], case_sensitive=False),
    required=True,
    help="For PRISM or Storm, for a planner such as Fast Downward, or for Graphviz.",
)
@click.option("--scenario", "names", metavar="NAME", multiple=True, help="[default: the first]")
@options.path_option(
    "-o",
    "--output",
    required=True,
    help="A file or, for PDDL, a folder that gets domain.pddl and problem.pddl.",
)
def export_command(file: Path, form: str, names: tuple[str, ...], output: Path) -> None:
    """Write the model for PRISM, a PDDL planner or Graphviz.

    PRISM and PDDL get one scenario, so that another tool can check its cheapest cost. DOT gets the design's
    structure, which is the same in every scenario.
    """
    from fpgasec.loading import select_scenarios
    from fpgasec.mdp.ground import ground, ground_scenario

    if len(set(names)) > 1:
        raise click.UsageError("an export has one scenario; give --scenario once")
    design = options.open_model(file)
    scenario, *others = select_scenarios(design, names)
    contents = f"scenario {scenario.name}"
    if others:
        contents += f" (the first of {len(others) + 1}; choose with --scenario)"
    if form == "dot":
        from fpgasec.exchange.dot import design_to_dot

        files, contents = {output: design_to_dot(design)}, "the design's structure"
    elif form == "prism":
        from fpgasec.exchange.prism import task_to_prism

        files = {output: task_to_prism(ground_scenario(ground(design), scenario))}
    else:
        from fpgasec.exchange.pddl import task_to_pddl

        domain, problem, scale = task_to_pddl(ground_scenario(ground(design), scenario))
        files = {output / "domain.pddl": domain, output / "problem.pddl": problem}
        contents += f", costs times {scale}"
        if scale.error:
            contents += f", each rounded by up to {number(scale.error, digits=2)} before scaling"
        make_folder(output, "write", if_a_file="PDDL goes in a folder, and this is a file")
    check_outputs(files, [file, *options.source_paths(design)])
    for path, text in files.items():
        write_whole(path, text)
    say(f"Wrote {' and '.join(map(str, files))}: {contents}")
