"""The keywords by the part they play. A keyword's terminal is its spelling in capitals."""


def _terminals(words: str) -> frozenset[str]:
    return frozenset(words.upper().split())


DECLARATIONS = _terminals(
    "design import unit slot module io secret network sidechannel residue event capability amend need "
    "learning scenario mitigation"
)
STATEMENTS = _terminals("cost success deny allow need cut assume apply goal reward require learning")
OPENERS = DECLARATIONS | STATEMENTS
RESERVED = OPENERS - _terminals("unit secret residue capability amend need cut") | _terminals(
    "all any via outside storage stateless"
)
"""The other keywords are names wherever a name can stand."""
RESERVED_WORDS = frozenset(terminal.lower() for terminal in RESERVED)
