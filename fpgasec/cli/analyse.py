"""`fpgasec analyse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fpgasec.cli import options
from fpgasec.cli.interrupt import stop_on_interrupt
from fpgasec.cli.outputs import REPORT_FORMS, Outputs, deliver_report, output_options, show_proofs
from fpgasec.cli.progress import SEARCHES, live_progress, progress_hidden
from fpgasec.cli.studying import resume_option, scheduler_option
from fpgasec.files import write_whole

if TYPE_CHECKING:
    from fpgasec.results.report import Report


@click.command()
@options.model_argument
@options.scenario_option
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
@click.option(
    "--prior",
    type=click.Path(path_type=Path, readable=False),
    metavar="CSV",
    help="Records that the model-based attacker starts with.",
)
@options.time_limit_option
@options.memory_option("For each run's table. The searches share as much, and at least about 500MB.")
@options.jobs_option
@options.alternatives_option
@options.each_secret_option
@scheduler_option
@resume_option
@output_options(*REPORT_FORMS)
@click.option(
    "--policy",
    type=click.Path(path_type=Path, readable=False),
    metavar="OUT",
    help="Write each run's final greedy policy as CSV.",
)
def command(file: Path | None, outputs: Outputs, policy: Path | None, **settings: Any) -> int:
    """Prove each scenario's cheapest attack, and run Q-learning beside the proof.

    FILE is a model or a compiled module; without it, the one .fsml file in this folder. Exits with 0 when
    every requirement is met, 1 when one is violated, and 3 when one is undecided within the limits.
    """
    file = options.find_model(file)
    design = options.open_model(file)
    priors = [settings["prior"]] if settings["prior"] else []
    outputs.check([file, *priors, *options.source_paths(design)], [policy] if policy else [])
    with stop_on_interrupt() as stop, live_progress(SEARCHES) as on_progress:
        from fpgasec.run.analysis import analyse

        def on_solved(solved: "Report") -> None:
            # A run can still improve on an attack that is not proved.
            if all(scenario.proved for scenario in solved.scenarios) and not solved.interrupted:
                with progress_hidden():
                    show_proofs(outputs, solved)
                shown.append(solved)

        shown: list[Report] = []
        report = analyse(design, **settings, on_progress=on_progress, on_solved=on_solved, stop=stop)
    try:
        if policy:
            from fpgasec.report.csv import render_policy

            write_whole(policy, render_policy(report))
    finally:
        deliver_report(outputs, report, file.parent, proofs_shown=bool(shown))
    return report.exit_status
