"""One step of an attack in plain words, and where in the design it happens."""

from collections.abc import Container
from typing import NamedTuple, assert_never

from fpgasec.mdp.table import Task
from fpgasec.model.actions import OUTSIDE, STORAGE, Kind
from fpgasec.results.attack import Change
from fpgasec.results.structure import THE_OUTSIDE, THE_STORAGE, slot_name
from fpgasec.syntax.diagnostics import listed


class Told(NamedTuple):
    """The fields of a `Step` that depend on its kind."""

    words: str
    subject: str
    source: str | None = None
    target: str | None = None
    via: str | None = None


class Narrator:
    """Tells the action at `index`, which made this `change` to the state `before` it.

    `own_secrets` are those that are named after a module.
    """

    def __init__(
        self, task: Task, index: int, before: int, change: Change, own_secrets: Container[str]
    ) -> None:
        self.design, self.layout, self.guard = task.mdp.design, task.mdp.layout, task.guards[index]
        self.action, self.before, self.change = self.design.actions[index], before, change
        self.own_secrets = own_secrets

    def tell(self) -> Told:
        design, action = self.design, self.action
        match action.kind:
            case Kind.RECONFIGURE:
                return self._reconfigure()
            case Kind.TAMPER_BITSTREAM:
                return self._tamper_bitstream()
            case Kind.TAMPER_MODULE:
                return self._tamper_module()
            case Kind.EXTRACT:
                name, slot = self._module()
                return Told(f"Extract {self._taken('from')}", name, slot, slot)
            case Kind.EAVESDROP:
                (name, slot), target, via = (
                    self._module(),
                    self._target(),
                    design.side_channels[self._via()].name,
                )
                return Told(
                    f"Overhear {self._taken('in')} from {target}, through {via}", name, slot, target, via
                )
            case Kind.RECOVER:
                (name, slot), target, via = self._module(), self._target(), design.residues[self._via()].name
                words = f"From {target}, recover {self._taken('held by')} out of the residue {via}"
                return Told(words, name, slot, target, via)
            case Kind.TRANSFER:
                return self._transfer()
            case Kind.LEAK:
                name, slot = self._module()
                relayed = ", which relays it" if self._relay(design.modules[action.subject].slot) else ""
                return Told(f"Leak {self._cargo()} through {name}{relayed}", name, slot, THE_OUTSIDE)
            case Kind.ACQUIRE:
                capability = design.capabilities[action.subject]
                title = f": {capability.title}" if capability.title else ""
                return Told(f"Acquire {capability.name}{title}", capability.name)
        assert_never(action.kind)

    def _reconfigure(self) -> Told:
        event, modules = self.design.events[self.action.subject], self.design.modules
        triggers = (
            modules[each] for each in event.only_by if self.layout.is_controlled(each).holds(self.before)
        )
        trigger = next(triggers, None)
        how = f"Make {trigger.name} trigger" if trigger else "Trigger or wait for"
        words = f"{how} {event.name}, which loads {listed(self.change.loaded, most=4)}"
        if self.change.controlled:
            words += f", and so gain control of {listed(self.change.controlled, most=4)}"
        return Told(words, event.name, slot_name(self.design, trigger.slot) if trigger else None)

    def _tamper_bitstream(self) -> Told:
        name, slot = self._module()
        if self.action.via == STORAGE:
            return Told(
                f"Tamper with the bitstream of {name} in storage", name, THE_STORAGE, slot, THE_STORAGE
            )
        updater = self.design.modules[self._via()]
        words = f"Make {updater.name} rewrite the stored bitstream of {name}"
        return Told(words, name, slot_name(self.design, updater.slot), slot, updater.name)

    def _tamper_module(self) -> Told:
        name, slot = self._module()
        if self.action.via == OUTSIDE:
            return Told(f"Take control of {name} from outside", name, THE_OUTSIDE, slot, THE_OUTSIDE)
        # The guard names the slots that can break in, less those that a `cut` removed.
        held = (fact for clause in self.guard.clauses for fact in clause if fact.variable.role == "held")
        senders = (fact.variable.owner for fact in held if fact.value and fact.holds(self.before))
        source = next((slot_name(self.design, sender) for sender in senders), None)
        network = self.design.networks[self._via()].name
        origin = f" from {source}," if source else ""
        return Told(f"Take control of {name}{origin} over {network}", name, source, slot, network)

    def _transfer(self) -> Told:
        source, target = slot_name(self.design, self.action.subject), self._target()
        network, relay = self.design.networks[self._via()].name, self._relay(self.action.subject)
        verb = f"Let {relay} relay" if relay else "Move"
        return Told(
            f"{verb} {self._cargo()} from {source} to {target}, over {network}",
            source,
            source,
            target,
            network,
        )

    def _module(self) -> tuple[str, str]:
        module = self.design.modules[self.action.subject]
        return module.name, slot_name(self.design, module.slot)

    def _target(self) -> str:
        assert self.action.target is not None
        return slot_name(self.design, self.action.target)

    def _via(self) -> int:
        assert self.action.via is not None
        return self.action.via

    def _relay(self, slot: int) -> str | None:
        """The module that passes data on from a slot that the attacker does not hold."""
        loaded = self.layout.loaded[slot]
        return (
            None if self.layout.held[slot].read(self.before) else str(loaded.values[loaded.read(self.before)])
        )

    def _taken(self, preposition: str) -> str:
        holder = self.design.modules[self.action.subject]
        if holder.secret == self.action.secret:
            return f"the secret of {holder.name}"
        return f"the secret {self.change.taken} {preposition} {holder.name}"

    def _cargo(self) -> str:
        secrets = list(self.change.copies)
        of = " of" if all(secret in self.own_secrets for secret in secrets) else ""
        return f"the secret{'s' * (len(secrets) > 1)}{of} {listed(secrets, most=4)}"
