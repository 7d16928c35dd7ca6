"""Design-time security analysis of partially reconfigurable FPGAs.

>>> report = fpgasec.solve(fpgasec.load("gateway.fsml"))
>>> report.scenarios[0].cost
82.0
"""

import importlib
from typing import TYPE_CHECKING

from fpgasec.errors import InputError
from fpgasec.version import VERSION as __version__

if TYPE_CHECKING:
    from fpgasec.loading import load
    from fpgasec.run.analysis import analyse
    from fpgasec.run.solving import solve
    from fpgasec.studies.harden import harden
    from fpgasec.studies.sensitivity import sensitivity
    from fpgasec.studies.sweep import sweep

__all__ = ["InputError", "__version__", "analyse", "harden", "load", "sensitivity", "solve", "sweep"]

# Every command imports this package, so the work behind these names is imported on first use.
_HOMES = {
    "analyse": "fpgasec.run.analysis",
    "load": "fpgasec.loading",
    "solve": "fpgasec.run.solving",
    "harden": "fpgasec.studies.harden",
    "sensitivity": "fpgasec.studies.sensitivity",
    "sweep": "fpgasec.studies.sweep",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "gym":
            return importlib.import_module("fpgasec.gym")
        if name not in _HOMES:
            raise AttributeError(f"module 'fpgasec' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)
