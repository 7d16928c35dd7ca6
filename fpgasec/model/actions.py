"""The attacker's actions by name and operands. What they do is in `fpgasec.mdp.ground`."""

from dataclasses import dataclass
from enum import StrEnum

OUTSIDE = -1
STORAGE = -2


class Kind(StrEnum):
    RECONFIGURE = "reconfigure"
    TAMPER_BITSTREAM = "tamper_bitstream"
    TAMPER_MODULE = "tamper_module"
    EXTRACT = "extract"
    EAVESDROP = "eavesdrop"
    RECOVER = "recover"
    TRANSFER = "transfer"
    LEAK = "leak"
    ACQUIRE = "acquire"


@dataclass(frozen=True, slots=True)
class Action:
    """One action. Its operands are indices into the design's tuples.

    ================  ==========  ===============  ==================  ======
    kind              subject     target           via                 secret
    ================  ==========  ===============  ==================  ======
    reconfigure       event
    tamper_bitstream  module                       module or STORAGE
    tamper_module     module                       network or OUTSIDE
    extract           holder                                           yes
    eavesdrop         holder      slot or OUTSIDE  side channel        yes
    recover           holder      slot or OUTSIDE  residue             yes
    transfer          slot        slot             network
    leak              module
    acquire           capability
    ================  ==========  ===============  ==================  ======
    """

    name: str
    kind: Kind
    subject: int
    target: int | None = None
    via: int | None = None
    secret: int | None = None
