"""Names for the draft. Scenarios use them, so none may pass to another part when the hardware changes."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from hashlib import sha256
from typing import NamedTuple

from fpgasec.model.design import START_EVENT
from fpgasec.syntax.keywords import RESERVED_WORDS

_LONGEST = 200
# `mesh` is not reserved, but cannot start a link.
_TAKEN = RESERVED_WORDS | {START_EVENT, "mesh"}


class Claim(NamedTuple):
    """The name that a part would like, and what sets the part apart from all others."""

    wish: str
    origin: str
    gives_way: bool = False
    """The importer made the name up, so a part of the hardware that wants it comes first."""


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text.strip("/"), flags=re.ASCII)
    return f"{name}_" if name in _TAKEN else name if name.isidentifier() else f"_{name}"


def has_token(text: str, token: str) -> bool:
    return f"_{token}_" in f"_{text}_"


def settle(claims: Iterable[Claim]) -> dict[Claim, str]:
    """Give each claim a name of its own.

    A name that two parts want goes to neither, so a scenario that uses it fails and never means another.
    """
    wishes = {claim: identifier(claim.wish) for claim in claims}
    taken = {wish for claim, wish in wishes.items() if not claim.gives_way}
    wishes |= {claim: spare(wish, taken) for claim, wish in wishes.items() if claim.gives_way}
    demand = Counter(wishes.values())
    return {
        claim: wish if demand[wish] == 1 and len(wish) <= _LONGEST else f"{wish[:_LONGEST]}_{_digest(claim)}"
        for claim, wish in wishes.items()
    }


def spare(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _digest(claim: Claim) -> str:
    return sha256(ascii(claim.origin).encode()).hexdigest()[:8]
