"""The keywords by the part they play. A keyword's terminal is its spelling in capitals."""

from collections.abc import Iterator, Sequence

from fpgasec.syntax.tokens import Token


def _terminals(words: str) -> frozenset[str]:
    return frozenset(words.upper().split())


DECLARATIONS = _terminals(
    "design import unit slot module io secret network sidechannel residue event capability amend need "
    "learning scenario mitigation"
)
STATEMENTS = _terminals("cost success deny allow need cut assume apply goal reward require learning")
TOP_LEVEL = DECLARATIONS - STATEMENTS
"""The declarations that cannot stand in a body too."""
OPENERS = DECLARATIONS | STATEMENTS
BEFORE_A_SELECTOR = _terminals("cost success deny allow for")
RESERVED = OPENERS - _terminals("unit secret residue capability amend need cut") | _terminals(
    "all any via outside storage stateless"
)
"""The other keywords are names wherever a name can stand."""
RESERVED_WORDS = frozenset(terminal.lower() for terminal in RESERVED)


def openers(tokens: Sequence[Token], start: int = 0, end: int | None = None) -> Iterator[int]:
    """The index of each keyword that opens a declaration or statement, the last first."""
    for index in reversed(range(start, len(tokens) if end is None else end)):
        if tokens[index].type in OPENERS and not (index and tokens[index - 1].type in ("AMEND", "REQUIRE")):
            yield index
