"""From a replayed attack to the steps that reports show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import assert_never

from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE
from fpgasec.mdp.replay import Attack, unpack
from fpgasec.mdp.table import Mdp, Task
from fpgasec.model.actions import Action, Kind
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule
from fpgasec.results.attack import Change, Condition, DescribedAttack, Situation, Step
from fpgasec.results.narration import Narrator
from fpgasec.results.spread import spread_of
from fpgasec.results.structure import THE_OUTSIDE, module_names, quote_rule


def describe_attack(task: Task, attack: Attack, rules: Sequence[Rule] | None = None) -> DescribedAttack:
    """`rules` are those that priced the task, where they are not the scenario's own."""
    steps = describe_steps(task, attack, rules)
    spread = spread_of((step.cost, step.success) for step in steps)
    return DescribedAttack(cost=attack.cost, actions=steps, spread=spread)


def describe_steps(task: Task, attack: Attack, rules: Sequence[Rule] | None = None) -> tuple[Step, ...]:
    return describe_path(task, attack.actions, attack.states, rules)


def describe_path(
    task: Task, actions: Sequence[int], states: Sequence[int], rules: Sequence[Rule] | None = None
) -> tuple[Step, ...]:
    """`states` has the start, then the state after each action. The path need not reach the goal."""
    design = task.mdp.design
    setters = rules_that_set(rules_in_force(design, task.scenario) if rules is None else rules, set(actions))
    lines = {rule: quote_rule(rule) for rule in set().union(*setters.values())}
    own_secrets = {module.placed_name for module in design.modules}
    steps, changes = [], _Changes(task.mdp)
    for index, before, after in zip(actions, states, states[1:], strict=False):
        action = design.actions[index]
        change = changes.between(before, after, action)
        narrator = Narrator(task, index, before, change, own_secrets)
        steps.append(
            Step(
                action=action.name,
                cost=task.cost[index],
                success=task.success[index],
                kind=action.kind,
                cost_rules=tuple(lines[rule] for rule in setters["cost", index]),
                success_rules=tuple(lines[rule] for rule in setters["success", index]),
                default_priced=is_default_priced(setters["cost", index]),
                change=change,
                subject=narrator.names.subject,
                via=narrator.names.via or None,
                capabilities=narrator.capabilities,
                **narrator.tell()._asdict(),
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
        acquired=tuple(design.capabilities[each].name for each in found.acquired),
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


def is_default_priced(cost_setters: Iterable[Rule]) -> bool:
    return all(rule.operator == "*=" for rule in cost_setters)


class _Changes:
    """Reads what changed from two states of the table, and looks only at the variables that differ."""

    def __init__(self, mdp: Mdp) -> None:
        self.design, self.layout = mdp.design, mdp.layout
        self.variable_at = {
            variable.offset + bit: variable
            for variable in mdp.layout.variables
            for bit in range(variable.width)
        }

    def between(self, before: int, after: int, action: Action) -> Change:
        design = self.design
        begun: defaultdict[Condition, list[str]] = defaultdict(list)
        ended: defaultdict[Condition, list[str]] = defaultdict(list)
        copies: dict[str, str | None] = {}
        # What an event loads counts as loaded afresh, even if it was there.
        afresh = design.events[action.subject].modules if action.kind is Kind.RECONFIGURE else ()
        slots = dict.fromkeys(design.modules[module].slot for module in afresh)
        # As digits, lowest first, since shifting a wide state for each variable is slow.
        bits = (one.start() for one in re.finditer("1", f"{before ^ after:b}"[::-1]))
        for variable in dict.fromkeys(self.variable_at[bit] for bit in bits):
            owner, value = variable.owner, variable.read(after)
            match variable.role:
                case "loaded" | "held" | "controlled":
                    slots[owner] = None
                case "tampered":
                    (begun if value else ended)["tampered"].append(design.modules[owner].name)
                case "acquired":
                    (begun if value else ended)["acquired"].append(design.capabilities[owner].name)
                case "copy":
                    copies[design.secrets[owner].name] = self._place(value)
                case _:
                    assert_never(variable.role)
        for slot in slots:
            old, new = self._conditions(slot, before), self._conditions(slot, after)
            for condition, module in old.items():
                if new.get(condition) != module:
                    ended[condition].append(module)
            for condition, module in new.items():
                if afresh or old.get(condition) != module:
                    begun[condition].append(module)
        return Change(
            loaded=tuple(begun["loaded"]),
            controlled=tuple(begun["controlled"]),
            tampered=tuple(begun["tampered"]),
            acquired=tuple(begun["acquired"]),
            ended={condition: tuple(names) for condition, names in ended.items()},
            copies=copies,
            taken=None if action.secret is None else design.secrets[action.secret].name,
            sent=sum(map(bool, copies.values())) if action.secret is None else 0,
        )

    def _conditions(self, slot: int, state: int) -> dict[Condition, str]:
        loaded = self.layout.loaded[slot]
        module = str(loaded.values[loaded.read(state)])
        is_held = self.layout.held[slot].read(state)
        return {"loaded": module, "controlled": module} if is_held else {"loaded": module}

    def _place(self, place: int) -> str | None:
        if place == NOWHERE:
            return None
        return THE_OUTSIDE if place == LEAKED else self.design.slots[place - FIRST_SLOT_PLACE].name
