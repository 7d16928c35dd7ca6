"""What a search is allowed, and what it finds."""

import math
import threading
from dataclasses import dataclass, field
from typing import Literal

from fpgasec.mdp.replay import Attack
from fpgasec.model.scenario import Verdict, is_below, verdict

Status = Literal["optimal", "unreachable", "bounded", "unknown"]


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 60.0
    memory: int = 2 << 30
    """In bytes."""
    decide_at: float | None = None
    """Stop as soon as an attack is below this cost, or the bound has reached it."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Set from any thread to end the search with what it has."""
    work: float = math.inf
    """Unlike the clock, this ends a search at the same point on every run."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """The best attack found, already replayed, and a cost that no attack is below."""

    attack: Attack | None
    lower_bound: float

    @property
    def cost(self) -> float:
        return self.attack.cost if self.attack else math.inf

    @property
    def status(self) -> Status:
        if self.attack is None:
            return "unreachable" if self.lower_bound == math.inf else "unknown"
        return "bounded" if is_below(self.lower_bound, self.cost) else "optimal"

    @property
    def proved(self) -> bool:
        return self.status in ("optimal", "unreachable")

    def verdict(self, minimum_cost: float) -> Verdict:
        return verdict(minimum_cost, self.cost, self.lower_bound)
