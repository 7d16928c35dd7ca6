"""The templates that write the table out as source code."""

from collections.abc import Callable
from pathlib import Path

import jinja2


def source_template(path: Path, **filters: Callable[..., object]) -> jinja2.Template:
    """Load a template that escapes nothing, and fails on a missing variable."""
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters.update(filters)
    return environment.from_string(path.read_text(encoding="utf-8"))
