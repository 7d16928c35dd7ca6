"""The cheapest costs that the folders of `tests/designs` record."""

import json
import math
from pathlib import Path

DESIGNS = Path(__file__).parent / "designs"


def known_costs(*folders):
    """The path, name and cost of each scenario. The cost is infinite where the goal is unreachable."""
    return [
        (DESIGNS / folder / file, scenario, math.inf if cost is None else cost)
        for folder in folders
        for file, costs in json.loads((DESIGNS / folder / "expected.json").read_text("utf-8")).items()
        for scenario, cost in costs.items()
    ]
