"""What `harden`, `sensitivity` and `sweep` share, and the options for long work, which `analyse` has too."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from fpgasec.cli import options
from fpgasec.cli.interrupt import stop_on_interrupt
from fpgasec.cli.outputs import Outputs, output_options
from fpgasec.cli.progress import STUDY, live_progress

if TYPE_CHECKING:
    from fpgasec.report.outline import Document
    from fpgasec.results.studies import Study

Result = TypeVar("Result", bound="Study")

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address, such as tcp://HOST:8786."
)
resume_option = click.option(
    "--resume",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    help="Save each finished piece here, and carry on from those that are there.",
)


def study_options(command: options.Command) -> options.Command:
    for add in (
        output_options("json", "html", "markdown"),
        options.jobs_option,
        options.memory_option("For all searches together."),
        options.time_limit_option,
        options.scenario_option,
        options.model_argument,
    ):
        command = add(command)
    return command


def run_study(
    study: Callable[..., Result],
    document: Callable[[Result], "Document"],
    file: Path | None,
    outputs: Outputs,
    **settings: Any,
) -> Result:
    """Run a study on the model, and deliver its result in the forms that were asked for."""
    file = options.find_model(file)
    design = options.open_model(file)
    outputs.check([file, *options.source_paths(design)])
    with stop_on_interrupt() as stop, live_progress(STUDY) as on_progress:
        result = study(design, **settings, on_progress=on_progress, stop=stop)
    outputs.deliver(result, lambda: document(result))
    return result
