"""A state as a row of zeros and ones, for networks and for Gymnasium."""

from typing import Any

import numpy as np

from fpgasec.jit.kernels import inlined
from fpgasec.learn.dynamics import Records, Words, read
from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.mdp.table import Task
from fpgasec.mdp.variables import Fact, Variable

_FEATURE = np.dtype([("offset", "u4"), ("mask", "u4"), ("value", "u4"), ("equal", "?")], align=True)


def features(task: Task, thrifty: bool) -> dict[str, Fact]:
    """By name. A thrifty attacker wipes no copy, so it need not know which of them lies where."""
    design, layout = task.mdp.design, task.mdp.layout
    checks = {}
    for index, module in enumerate(design.modules):
        checks[f"loaded({module.name})"] = layout.is_loaded(index)
        checks[f"controlled({module.name})"] = layout.is_controlled(index)
        checks[f"tampered({module.name})"] = Fact(layout.tampered[index], 1)
    for index, slot in enumerate(design.slots):
        checks[f"carrying({slot.name})"] = Fact(
            Variable("held", index, "carrying", layout.bits + index, 1), 1
        )
    for secret, place in enumerate(layout.copy):
        name = design.secrets[secret].name
        checks[f"taken({name})"] = Fact(place, NOWHERE, equal=False)
        checks[f"leaked({name})"] = Fact(place, LEAKED)
        for digit in range(0 if thrifty else place.width):
            checks[f"place({name}) bit {digit}"] = Fact(
                Variable("copy", secret, "digit", place.offset + digit, 1), 1
            )
    return checks


def pack_features(task: Task, thrifty: bool) -> Records:
    checks = features(task, thrifty).values()
    rows = [(field.offset, (1 << field.width) - 1, value, equal) for field, value, equal in checks]
    return np.array(rows, _FEATURE)


@inlined
def observe(packed: Records, state: Words, row: Any) -> None:
    for index in range(len(packed)):
        feature = packed[index]
        row[index] = (read(state, feature.offset, feature.mask) == feature.value) == feature.equal
