"""A state as a row of zeros and ones, for networks and for Gymnasium."""

from typing import Any

import numpy as np

from fpgasec.jit.kernels import inlined
from fpgasec.learn.dynamics import Records, Words, read
from fpgasec.mdp.layout import LEAKED, NOWHERE, Field
from fpgasec.mdp.table import Check, Task

_FEATURE = np.dtype([("offset", "u4"), ("mask", "u4"), ("value", "u4"), ("equal", "?")], align=True)


def features(task: Task, thrifty: bool) -> dict[str, Check]:
    """By name. A thrifty attacker wipes no copy, so it need not know which of them lies where."""
    design, layout = task.mdp.design, task.mdp.layout
    checks = {}
    for index, module in enumerate(design.modules):
        loaded, position = layout.loaded[module.slot], layout.position[index]
        with_held_bit = Field(loaded.offset, loaded.width + 1)
        checks[f"loaded({module.name})"] = Check(loaded, position)
        checks[f"controlled({module.name})"] = Check(with_held_bit, position | 1 << loaded.width)
        checks[f"tampered({module.name})"] = Check(layout.tampered[index], 1)
    for index, slot in enumerate(design.slots):
        checks[f"carrying({slot.name})"] = Check(Field(layout.bits + index, 1), 1)
    for secret, place in layout.copy.items():
        name = design.modules[secret].name
        checks[f"taken({name})"] = Check(place, NOWHERE, equal=False)
        checks[f"leaked({name})"] = Check(place, LEAKED)
        for digit in range(0 if thrifty else place.width):
            checks[f"place({name}) bit {digit}"] = Check(Field(place.offset + digit, 1), 1)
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
