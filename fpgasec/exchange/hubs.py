"""Replaces the n² transfers of a large mesh by one from each slot to a hub, and a free one back to each."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from fpgasec.exchange.forms import Recognised, Send
from fpgasec.mdp.layout import LEAKED

SMALLEST_MESH = 9


def through_hubs(actions: list[Recognised], places: Sequence[str]) -> tuple[list[Recognised], list[str]]:
    """The actions, and the places with the hubs added. A hub serves slots that reach the same slots."""
    kept, alike = [], defaultdict[object, dict[Send, Recognised]](dict)
    for action in actions:
        if isinstance(action.form, Send) and action.form.destination != LEAKED:
            alike[action.form.origin, action.cost, action.gains].setdefault(action.form, action)
        else:
            kept.append(action)
    meshes = [frozenset(end for send in sends for end in send) for sends in alike.values()]
    large = [mesh for mesh, senders in Counter(meshes).items() if senders >= SMALLEST_MESH]
    hub_of = {mesh: hub for hub, mesh in enumerate(large, len(places))}
    places = [*places, *(f"in hub {number + 1}" for number in range(len(large)))]

    def named(verb: str, send: Send) -> str:
        return f"{verb}({' -> '.join(places[end].removeprefix('in ') for end in send)})"

    for mesh, sends in zip(meshes, alike.values(), strict=True):
        if mesh in hub_of:
            (origin, _), action = sends.popitem()
            send = Send(origin, hub_of[mesh])
            sends = {send: action._replace(name=named("send", send), form=send)}
        kept += sends.values()
    onward = (Send(hub, end) for mesh, hub in hub_of.items() for end in sorted(mesh))
    return kept + [Recognised(named("deliver", send), 0, (), send) for send in onward], places
