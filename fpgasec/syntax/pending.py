"""Refuses what parses but has no meaning in the checker yet, so that nothing is ignored in silence."""

from collections.abc import Sequence

from fpgasec.syntax import tree
from fpgasec.syntax.log import Log
from fpgasec.syntax.tokens import Token

_UNCHECKED = {"UNIT", "SECRET", "RESIDUE", "CAPABILITY", "AMEND", "NEED", "CUT", "EACH", "RELAYS", "INSTANCE"}
_UNCHECKED |= {"ACQUIRE", "ACQUIRED", "REACH"}


def refuse_unchecked(declarations: Sequence[tree.Declaration], tokens: Sequence[Token], log: Log) -> None:
    found = [token for token in tokens if token.type in _UNCHECKED]
    inside = False
    for token in tokens:
        inside = token.type == "LPAR" or (inside and token.type != "RPAR")
        found += [token] if inside and token.type == "IN" else []
    for node in declarations:
        match node:
            case tree.Slots():
                found += node.tags
            case tree.Modules():
                found += node.slots[1:]
            case tree.Scenario():
                found += [
                    line.because for line in node.body if isinstance(line, tree.Require) and line.because
                ]
    if found:
        log.abandon("this is not supported yet", found[0].span)
