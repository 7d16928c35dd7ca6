"""The attacker's actions by name and operands. What they do is in `fpgasec.mdp.ground`."""

import re
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

OUTSIDE = -1
STORAGE = -2

_PRINTED = re.compile(r"\w+\((?:(\S+) in )?(\S+)(?: -> (\S+))?(?: via (\S+))?\)")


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


class Operands(NamedTuple):
    """The names of an action's operands, each empty if there is none."""

    subject: str
    target: str
    via: str
    secret: str


class Action(Struct, frozen=True, gc=False):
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

    @property
    def operands(self) -> Operands:
        """The names in its printed form, which leaves out a secret that is named like its holder."""
        secret, subject, target, via = _PRINTED.findall(self.name)[0]
        return Operands(subject, target, via, "" if self.secret is None else secret or subject)
