"""The templates that write the table out as source code."""

from collections.abc import Callable

import jinja2

from fpgasec.version import VERSION


def source_template(package: str, name: str, /, **filters: Callable[..., object]) -> jinja2.Template:
    """Load a template that escapes nothing, and fails on a missing variable."""
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters.update(filters)
    environment.globals.update(version=VERSION)
    return jinja2.PackageLoader(package, ".").load(environment, name, environment.globals)
