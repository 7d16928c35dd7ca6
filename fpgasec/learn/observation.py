"""A state as a row of zeros and ones, for networks and for Gymnasium."""

from dataclasses import replace
from typing import Any

import numpy as np

from fpgasec.jit.kernels import inlined
from fpgasec.learn.dynamics import Records, Words, carrying, read, record_type
from fpgasec.mdp.layout import LEAKED, NOWHERE, place_of
from fpgasec.mdp.table import Task
from fpgasec.mdp.variables import Fact

_FEATURE = record_type(u4="offset mask value", b1="equal")


def features(task: Task, with_places: bool) -> dict[str, Fact]:
    """The facts of an observation, by name. Only `with_places` do they say which copy lies where."""
    design, layout = task.mdp.design, task.mdp.layout
    facts = {}
    for index, module in enumerate(design.modules):
        facts[f"loaded({module.name})"] = layout.is_loaded(index)
        facts[f"controlled({module.name})"] = layout.is_controlled(index)
        facts[f"tampered({module.name})"] = Fact(layout.tampered[index], 1)
    for index, slot in enumerate(design.slots):
        facts[f"carrying({slot.name})"] = Fact(carrying(layout, place_of(index)), 1)
    for secret, copy in zip(design.secrets, layout.copy, strict=True):
        facts[f"taken({secret.name})"] = Fact(copy, NOWHERE, equal=False)
        facts[f"leaked({secret.name})"] = Fact(copy, LEAKED)
        for bit in range(copy.width if with_places else 0):
            facts[f"place({secret.name}) bit {bit}"] = Fact(
                replace(copy, offset=copy.offset + bit, width=1), 1
            )
    return facts | {flag.name: Fact(flag, 1) for flag in layout.acquired}


def pack_features(task: Task, with_places: bool) -> Records:
    facts = features(task, with_places).values()
    rows = [(variable.offset, (1 << variable.width) - 1, value, equal) for variable, value, equal in facts]
    return np.array(rows, _FEATURE)


@inlined
def observe(packed: Records, state: Words, row: Any) -> None:
    for index in range(len(packed)):
        feature = packed[index]
        row[index] = (read(state, feature.offset, feature.mask) == feature.value) == feature.equal
