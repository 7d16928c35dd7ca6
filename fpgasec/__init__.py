"""Design-time security analysis of partially reconfigurable FPGAs.

>>> report = fpgasec.solve(fpgasec.load("gateway.fsml"))
>>> report.scenarios[0].cost
82.0
"""

import importlib
from typing import TYPE_CHECKING

from fpgasec.errors import ExitStatus as ExitStatus
from fpgasec.errors import InputError as InputError
from fpgasec.version import VERSION

if TYPE_CHECKING:
    from fpgasec.loading import load as load
    from fpgasec.model.design import Design as Design
    from fpgasec.model.load import design_from_text as design_from_text
    from fpgasec.report.csv import render_csv as render_csv
    from fpgasec.report.html import render_html as render_html
    from fpgasec.report.json import render_json as render_json
    from fpgasec.report.markdown import render_markdown as render_markdown
    from fpgasec.report.sarif import render_sarif as render_sarif
    from fpgasec.results.attack import situations as situations
    from fpgasec.results.report import Report as Report
    from fpgasec.results.saved import read_report as read_report
    from fpgasec.run.analysis import analyse as analyse
    from fpgasec.run.learning import RunProgress as RunProgress
    from fpgasec.run.solving import solve as solve
    from fpgasec.run.stages import Progress as Progress
    from fpgasec.studies.diff import compare as compare
    from fpgasec.studies.diff import diff as diff
    from fpgasec.studies.harden import harden as harden
    from fpgasec.studies.review import review as review
    from fpgasec.studies.sensitivity import sensitivity as sensitivity
    from fpgasec.studies.sweep import sweep as sweep

__version__ = VERSION

# Every command imports this package, so the work behind these names is imported on first use.
_HOMES = {
    "load": "loading",
    "design_from_text": "model.load",
    "Design": "model.design",
    "solve": "run.solving",
    "analyse": "run.analysis",
    "Progress": "run.stages",
    "RunProgress": "run.learning",
    "review": "studies.review",
    "harden": "studies.harden",
    "sensitivity": "studies.sensitivity",
    "sweep": "studies.sweep",
    "diff": "studies.diff",
    "compare": "studies.diff",
    "Report": "results.report",
    "read_report": "results.saved",
    "situations": "results.attack",
    "render_json": "report.json",
    "render_csv": "report.csv",
    "render_markdown": "report.markdown",
    "render_sarif": "report.sarif",
    "render_html": "report.html",
}

if not TYPE_CHECKING:
    __all__ = ["ExitStatus", "InputError", "__version__", *_HOMES]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(importlib.import_module(f"fpgasec.{_HOMES[name]}"), name)
        if name == "gym":
            return importlib.import_module("fpgasec.gym")
        raise AttributeError(f"module 'fpgasec' has no attribute {name!r}")
