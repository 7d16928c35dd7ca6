"""One step of an attack in plain words, and where in the design it happens."""

from collections.abc import Container
from typing import NamedTuple, assert_never

from fpgasec.mdp.table import Task
from fpgasec.model.actions import Kind
from fpgasec.model.catalogue import operands_of
from fpgasec.results.attack import Change
from fpgasec.results.structure import THE_OUTSIDE, THE_STORAGE
from fpgasec.syntax.diagnostics import listed


class Told(NamedTuple):
    words: str
    source: str | None = None
    target: str | None = None


class Narrator:
    """Tells the action at `index`, which made this `change` to the state `before` it.

    `own_secrets` are those that are named after a module.
    """

    def __init__(
        self, task: Task, index: int, before: int, change: Change, own_secrets: Container[str]
    ) -> None:
        self.design, self.layout = task.mdp.design, task.mdp.layout
        self.action = self.design.actions[index]
        self.before, self.change, self.own_secrets = before, change, own_secrets
        self.names = operands_of(self.design, self.action)
        self.met = [fact for clause in task.guards[index].clauses for fact in clause if fact.holds(before)]
        """The facts of its guard that let the action apply."""

    @property
    def capabilities(self) -> tuple[str, ...]:
        """Those that the step relies on."""
        return tuple(dict.fromkeys(self.design.capabilities[each].name for each in self._owners("acquired")))

    def _owners(self, role: str) -> list[int]:
        return [fact.variable.owner for fact in self.met if fact.variable.role == role and fact.value]

    def tell(self) -> Told:
        (name, target, via, _), subject = self.names, self.action.subject
        match self.action.kind:
            case Kind.RECONFIGURE:
                return self._reconfigure()
            case Kind.TAMPER_BITSTREAM if via == THE_STORAGE:
                return Told(f"Tamper with the bitstream of {name} in storage", via, self._slot_of(subject))
            case Kind.TAMPER_BITSTREAM:
                words = f"Make {via} rewrite the stored bitstream of {name}"
                return Told(words, self._slot_of(self.action.via or 0), self._slot_of(subject))
            case Kind.TAMPER_MODULE if via == THE_OUTSIDE:
                return Told(f"Take control of {name} from outside", via, self._slot_of(subject))
            case Kind.TAMPER_MODULE:
                source = next(map(self.design.place_name, self._owners("held")), None)
                words = f"Take control of {name}{f' from {source},' if source else ''} over {via}"
                return Told(words, source, self._slot_of(subject))
            case Kind.EXTRACT:
                return Told(f"Extract {self._taken('from')}", self._slot_of(subject), self._slot_of(subject))
            case Kind.EAVESDROP:
                words = f"Overhear {self._taken('in')} from {target}, through {via}"
                return Told(words, self._slot_of(subject), target)
            case Kind.RECOVER:
                words = f"From {target}, recover {self._taken('held by')} out of the residue {via}"
                return Told(words, self._slot_of(subject), target)
            case Kind.TRANSFER:
                verb = f"Let {relay} relay" if (relay := self._relay(subject)) else "Move"
                return Told(f"{verb} {self._cargo()} from {name} to {target}, over {via}", name, target)
            case Kind.LEAK:
                relayed = ", which relays it" if self._relay(self.design.modules[subject].slot) else ""
                words = f"Leak {self._cargo()} through {name}{relayed}"
                return Told(words, self._slot_of(subject), THE_OUTSIDE)
            case Kind.ACQUIRE:
                title = self.design.capabilities[subject].title
                return Told(f"Acquire {name}: {title}" if title else f"Acquire {name}")
        assert_never(self.action.kind)

    def _reconfigure(self) -> Told:
        modules, only_by = self.design.modules, self.design.events[self.action.subject].only_by
        trigger = next((each for each in only_by if self.layout.is_controlled(each).holds(self.before)), None)
        how = "Trigger or wait for" if trigger is None else f"Make {modules[trigger].name} trigger"
        words = f"{how} {self.names.subject}, which loads {listed(self.change.loaded, most=4)}"
        if self.change.controlled:
            words += f", and so gain control of {listed(self.change.controlled, most=4)}"
        return Told(words, None if trigger is None else self._slot_of(trigger))

    def _slot_of(self, module: int) -> str:
        return self.design.place_name(self.design.modules[module].slot)

    def _relay(self, slot: int) -> str | None:
        """The module that passes data on from a slot that the attacker does not hold."""
        loaded, is_held = self.layout.loaded[slot], self.layout.held[slot].read(self.before)
        return None if is_held else str(loaded.values[loaded.read(self.before)])

    def _taken(self, preposition: str) -> str:
        if self.design.modules[self.action.subject].secret == self.action.secret:
            return f"the secret of {self.names.subject}"
        return f"the secret {self.names.secret} {preposition} {self.names.subject}"

    def _cargo(self) -> str:
        secrets = list(self.change.copies)
        of = " of" if all(secret in self.own_secrets for secret in secrets) else ""
        return f"the secret{'s' * (len(secrets) > 1)}{of} {listed(secrets, most=4)}"
