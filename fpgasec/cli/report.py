"""`fpgasec report`."""

from pathlib import Path

import click

from fpgasec.cli.outputs import REPORT_FORMS, Outputs, deliver_report, output_options


def _print_schema(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from fpgasec.report.json import render_json
        from fpgasec.results.saved import json_schema

        click.echo(render_json(json_schema()), nl=False)
        context.exit()


@click.command()
@click.argument("results", type=click.Path(path_type=Path, readable=False))
@output_options(*REPORT_FORMS)
@click.option(
    "--schema",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_schema,
    help="Print the JSON Schema of saved results, and exit.",
)
def command(results: Path, outputs: Outputs) -> None:
    """Render saved results again.

    RESULTS holds what 'solve', 'analyse' or 'review' saved with --save. The model is not needed. Exits with 0
    whatever the verdicts are.
    """
    from fpgasec.results.saved import read_report

    report = read_report(results)
    outputs.check([results, results.parent / report.provenance.file])
    deliver_report(outputs, report, results.parent)
