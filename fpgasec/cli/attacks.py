"""The commands that find attacks."""

from pathlib import Path
from typing import Any

import click

import fpgasec
from fpgasec.cli import options
from fpgasec.cli.outputs import REPORT_FORMS, Outputs, output_options, print_outline
from fpgasec.cli.watch import Watch

_beyond_the_verdict = options.together(
    click.option(
        "--alternatives",
        type=click.IntRange(min=0),
        default=0,
        metavar="K",
        help="Also find the K next-cheapest attacks that really differ.",
    ),
    click.option(
        "--each-secret", is_flag=True, help="Go on with a table of secrets that will not be finished."
    ),
)


@click.command()
@options.model
@options.scenarios
@options.limits(memory="For this process and its workers together.")
@_beyond_the_verdict
@click.option("--verdict-only", is_flag=True, help="Stop as soon as each requirement is decided.")
@output_options(*REPORT_FORMS)
def solve_command(file: Path, outputs: Outputs, **settings: Any) -> int:
    """Prove each scenario's cheapest attack.

    FILE is a model or a compiled module; without it, the one .fsml file in this folder. Exits with 0 when
    every requirement is met, 1 when one is violated, and 3 when one is undecided within the limits.
    """
    design = outputs.open_model(file)
    with Watch("searches") as watch:
        report = fpgasec.solve(design, **settings, **watch.hooks)
    outputs.deliver(report, file.parent)
    return report.exit_status


@click.command(short_help="Prove it, and run Q-learning beside the proof.")
@options.model
@options.scenarios
@click.option("--episodes", type=int, metavar="N", help="Episodes a run, in place of the model's setting.")
@click.option("--seed", type=int, metavar="N", help="The seed, in place of the model's setting.")
@click.option(
    "--effort", type=float, default=1.0, metavar="X", help="Give each run X times its budget of steps."
)
@click.option(
    "--learner",
    type=click.Choice(["table", "dqn", "actor-critic", "model-based", "warm-start"]),
    default="table",
    show_default=True,
    help="What learns beside the proof. dqn, actor-critic and warm-start need the rl extra.",
)
@click.option(
    "--gradient",
    type=click.Choice(["dpg", "maac"]),
    help="The actor-critic credits a rollout's first action (dpg), or all of them (maac, the default).",
)
@click.option("--rollout", type=int, metavar="K", help="The steps in each of the actor-critic's rollouts.")
@options.path_option("--prior", metavar="CSV", help="Records that the model-based attacker starts with.")
@options.limits(memory="For each run's table. The searches share as much, and at least about 500MB.")
@_beyond_the_verdict
@options.long_work
@output_options(*REPORT_FORMS, "policy")
def analyse_command(file: Path, outputs: Outputs, prior: Path | None, **settings: Any) -> int:
    """Prove each scenario's cheapest attack, and run Q-learning beside the proof.

    FILE is a model or a compiled module; without it, the one .fsml file in this folder. Exits with 0 when
    every requirement is met, 1 when one is violated, and 3 when one is undecided within the limits.
    """
    design = outputs.open_model(file, *([prior] if prior else []))
    shown = 0

    def show_proofs(solved: fpgasec.Report) -> None:
        nonlocal shown
        # A run can still improve on an attack that is not proved.
        if not outputs.json and not solved.interrupted and all(each.proved for each in solved.scenarios):
            shown = len(solved.scenarios)
            with watch.hidden():
                print_outline(solved, slice(shown))

    with Watch("searches") as watch:
        report = fpgasec.analyse(design, prior=prior, on_solved=show_proofs, **settings, **watch.hooks)
    outputs.deliver(report, file.parent, shown=shown)
    return report.exit_status
