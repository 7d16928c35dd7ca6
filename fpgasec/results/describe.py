"""From a replayed attack to the steps that reports show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fpgasec.mdp.layout import place_of
from fpgasec.mdp.replay import Attack, unpack
from fpgasec.mdp.table import Task
from fpgasec.model.actions import OUTSIDE, STORAGE, Action, Kind
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule
from fpgasec.results.attack import Change, DescribedAttack, Situation, Step
from fpgasec.results.spread import spread_of
from fpgasec.results.structure import THE_OUTSIDE, THE_STORAGE, module_names, quote, slot_name
from fpgasec.syntax.diagnostics import listed


def describe_attack(task: Task, attack: Attack, rules: Sequence[Rule] | None = None) -> DescribedAttack:
    """`rules` are those that priced the task, where they are not the scenario's own."""
    steps = describe_steps(task, attack, rules)
    spread = spread_of((step.cost, step.success) for step in steps)
    return DescribedAttack(cost=attack.cost, actions=steps, spread=spread)


def describe_steps(task: Task, attack: Attack, rules: Sequence[Rule] | None = None) -> tuple[Step, ...]:
    design = task.mdp.design
    setters = rules_that_set(
        rules_in_force(design, task.scenario) if rules is None else rules, set(attack.actions)
    )
    lines = {rule: quote(rule.span, rule.text, rule.because) for rule in set().union(*setters.values())}
    steps, lookup = [], _Lookup(task)
    for index, before, after in zip(attack.actions, attack.states, attack.states[1:], strict=False):
        action = design.actions[index]
        steps.append(
            Step(
                action=action.name,
                cost=task.cost[index],
                success=task.success[index],
                kind=action.kind,
                cost_rules=tuple(lines[rule] for rule in setters["cost", index]),
                success_rules=tuple(lines[rule] for rule in setters["success", index]),
                default_priced=all(rule.operator == "*=" for rule in setters["cost", index]),
                **_Narrator(task, lookup, before, after).tell(action)._asdict(),
            )
        )
    return tuple(steps)


def describe_state(task: Task, state: int) -> Situation:
    design, found = task.mdp.design, unpack(task.mdp.layout, state)
    return Situation(
        loaded=module_names(design, found.loaded),
        controlled=module_names(design, found.controlled),
        tampered=module_names(design, found.tampered),
        carried={design.secrets[secret].name: design.slots[at].name for secret, at in found.carried.items()},
        leaked=tuple(design.secrets[secret].name for secret in found.leaked),
    )


def rules_that_set(rules: Iterable[Rule], actions: set[int]) -> defaultdict[tuple[str, int], list[Rule]]:
    """By verb and action, the last `=` rule and those after it."""
    setters: defaultdict[tuple[str, int], list[Rule]] = defaultdict(list)
    for rule in rules:
        if rule.verb in ("cost", "success"):
            for action in actions.intersection(rule.actions):
                if rule.operator == "=":
                    setters[rule.verb, action].clear()
                setters[rule.verb, action].append(rule)
    return setters


class _Told(NamedTuple):
    words: str
    subject: str
    source: str | None
    target: str | None
    via: str | None
    change: Change


class _Lookup:
    """Made once, so that no step of a long attack searches the whole design."""

    def __init__(self, task: Task) -> None:
        self.secret_at = {copy.offset: secret for secret, copy in enumerate(task.mdp.layout.copy)}
        self.senders: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, network in enumerate(task.mdp.design.networks):
            for sender, slot in network.links:
                self.senders[index, slot].append(sender)


class _Narrator:
    """Says what one step does, from the states on either side of it."""

    def __init__(self, task: Task, lookup: _Lookup, before: int, after: int) -> None:
        self.design, self.layout = task.mdp.design, task.mdp.layout
        self.lookup, self.before, self.after = lookup, before, after

    def tell(self, action: Action) -> _Told:
        if action.kind is Kind.RECONFIGURE:
            return self.reconfigure(action.subject)
        if action.kind is Kind.TRANSFER:
            return self.transfer(action)
        module = self.design.modules[action.subject]
        name, slot = module.name, slot_name(self.design, module.slot)
        match action:
            case Action(kind=Kind.TAMPER_BITSTREAM, via=int(via)):
                return self.tamper_bitstream(name, slot, via)
            case Action(kind=Kind.TAMPER_MODULE, via=int(via)):
                return self.tamper_module(name, module.slot, via)
            case Action(kind=Kind.EAVESDROP, target=int(listener), via=int(via)):
                channel, target = self.design.side_channels[via].name, slot_name(self.design, listener)
                words = f"Overhear the secret of {name} from {target}, through {channel}"
                return _Told(words, name, slot, target, channel, Change(taken=name))
            case Action(kind=Kind.EXTRACT):
                return _Told(f"Extract the secret of {name}", name, slot, slot, None, Change(taken=name))
        cargo, change = self.cargo(module.slot)
        return _Told(f"Leak {cargo} through {name}", name, slot, THE_OUTSIDE, None, change)

    def reconfigure(self, index: int) -> _Told:
        event, modules = self.design.events[index], self.design.modules
        loaded = module_names(self.design, event.modules)
        gained = tuple(modules[m].name for m in event.modules if self.controls(self.after, m))
        trigger = next((modules[m] for m in event.only_by if self.controls(self.before, m)), None)
        how = f"Make {trigger.name} trigger" if trigger else "Trigger or wait for"
        words = f"{how} {event.name}, which loads {listed(loaded, most=4)}"
        if gained:
            words += f", and so gain control of {listed(gained, most=4)}"
        source = slot_name(self.design, trigger.slot) if trigger else None
        return _Told(words, event.name, source, None, None, Change(loaded=loaded, controlled=gained))

    def tamper_bitstream(self, name: str, slot: str, via: int) -> _Told:
        change = Change(tampered=(name,))
        if via == STORAGE:
            words = f"Tamper with the bitstream of {name} in storage"
            return _Told(words, name, THE_STORAGE, slot, THE_STORAGE, change)
        updater = self.design.modules[via]
        words = f"Make {updater.name} rewrite the stored bitstream of {name}"
        return _Told(words, name, slot_name(self.design, updater.slot), slot, updater.name, change)

    def tamper_module(self, name: str, slot: int, via: int) -> _Told:
        target, change = slot_name(self.design, slot), Change(controlled=(name,))
        if via == OUTSIDE:
            return _Told(
                f"Take control of {name} from outside", name, THE_OUTSIDE, target, THE_OUTSIDE, change
            )
        network, held = self.design.networks[via], self.layout.held
        sender = next(each for each in self.lookup.senders[via, slot] if held[each].read(self.before))
        source = slot_name(self.design, sender)
        words = f"Take control of {name} from {source}, over {network.name}"
        return _Told(words, name, source, target, network.name, change)

    def transfer(self, action: Action) -> _Told:
        assert action.target is not None and action.via is not None
        source, target = slot_name(self.design, action.subject), slot_name(self.design, action.target)
        network = self.design.networks[action.via].name
        cargo, change = self.cargo(action.subject)
        words = f"Move {cargo} from {source} to {target}, over {network}"
        return _Told(words, source, source, target, network, change)

    def cargo(self, slot: int) -> tuple[str, Change]:
        # As digits, lowest first, since shifting a wide state for each secret is slow.
        here = f"{self.layout.copies_at(self.before, place_of(slot)):b}"[::-1]
        secrets = tuple(self.lookup.secret_at[one.start()] for one in re.finditer("1", here))
        names = listed([self.design.secrets[secret].name for secret in secrets], most=4)
        return f"the secret{'s' if len(secrets) > 1 else ''} of {names}", Change(sent=len(secrets))

    def controls(self, state: int, module: int) -> bool:
        slot, layout = self.design.modules[module].slot, self.layout
        return (
            bool(layout.held[slot].read(state)) and layout.loaded[slot].read(state) == layout.position[module]
        )
