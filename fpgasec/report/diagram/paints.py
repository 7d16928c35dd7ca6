"""How each role in a diagram is painted. In SVG a role is a class, so the stepper only swaps classes."""

import itertools
from collections import Counter
from typing import NamedTuple

from fpgasec.report.theme import SERIES
from fpgasec.results.structure import THE_OUTSIDE, Structure


class Paint(NamedTuple):
    """Colours are the theme's names."""

    fill: str | None = None
    stroke: str | None = None
    width: float = 1
    dashes: tuple[float, ...] = ()


PAINTS = {
    "slot": Paint("panel", "faint"),
    "outside": Paint("paper", "muted", 1.2, (5, 3)),
    "idle": Paint(None, "faint", 1, (2, 3)),
    "loaded": Paint("paper", "ink", 1.2),
    "controlled": Paint("bad-wash", "bad", 1.8),
    "secret": Paint("paper", "muted", 1.2),
    "stolen": Paint("series-1", "series-1"),
    "leaked": Paint("bad", "bad"),
    "intact": Paint(),
    "tampered": Paint("bad"),
    "attack": Paint(None, "bad", 2.6),
    "io": Paint(None, "faint", 1.4),
    "configures": Paint(None, "muted", 1.4, (1.5, 3.5)),
    **{f"network-{colour}": Paint(None, colour, 1.6) for colour in SERIES},
    **{f"channel-{colour}": Paint(None, colour, 1.6, (6, 4)) for colour in SERIES},
    **{f"residue-{colour}": Paint(None, colour, 1.6, (9, 3, 2, 3)) for colour in SERIES},
}
PAINTS |= {
    f"rail-{role}": paint._replace(width=3)
    for role, paint in PAINTS.items()
    if paint.stroke and not paint.fill
}
PAINTS |= {f"fill-{colour}": Paint(colour) for colour in ("paper", "faint", "muted", "ink", "bad", *SERIES)}


def wire_roles(structure: Structure, weights: Counter[str] | None = None) -> dict[str, str]:
    """By the name of a wire. Where colours must repeat, the names of most weight get different ones."""
    kinds = {"network": structure.networks, "channel": structure.side_channels, "residue": structure.residues}
    named = [(kind, each.name) for kind, declared in kinds.items() for each in declared]
    named.sort(key=lambda pair: -weights[pair[1]] if weights else 0)
    return {
        THE_OUTSIDE: "io",
        **{name: f"{kind}-{colour}" for (kind, name), colour in zip(named, itertools.cycle(SERIES))},
        **{module.name: "configures" for module in structure.modules if module.configures},
    }


def solid(role: str) -> str:
    """The role of the arrowheads and the caption of a line."""
    return f"fill-{PAINTS[role].stroke}"
