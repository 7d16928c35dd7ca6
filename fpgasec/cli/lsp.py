"""`fpgasec lsp`: the language server."""

import click

from fpgasec.errors import ExitStatus


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Many clients pass it unasked.
def command() -> ExitStatus:
    """Run the language server for an editor, over standard input and output.

    The exit status is 1 if the editor leaves without asking for a shutdown.
    """
    from fpgasec.editor.server import serve

    return ExitStatus.DONE if serve() else ExitStatus.VIOLATED
