"""From a replayed attack to the steps that reports show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import assert_never

from fpgasec.mdp.layout import FIRST_SLOT_PLACE, LEAKED, NOWHERE
from fpgasec.mdp.replay import unpack
from fpgasec.mdp.table import Mdp, Task
from fpgasec.mdp.variables import Variable
from fpgasec.model.actions import Action, Kind
from fpgasec.model.pricing import rules_in_force
from fpgasec.model.scenario import Rule
from fpgasec.results.attack import Change, Condition, Situation, Step
from fpgasec.results.narration import narrate
from fpgasec.results.structure import THE_OUTSIDE, module_names, quote_rule


def describe_path(
    task: Task, actions: Sequence[int], rules: Sequence[Rule] | None = None
) -> tuple[Step, ...]:
    """Describe actions that apply one after another from the start. They need not reach the goal.

    `rules` are those that priced the task, where they are not the scenario's own.
    """
    mdp, design = task.mdp, task.mdp.design
    setters = rules_that_set(rules_in_force(design, task.scenario) if rules is None else rules, set(actions))
    lines = {rule: quote_rule(rule) for rule in set().union(*setters.values())}
    own_secrets = {module.placed_name for module in design.modules}
    variable_at = {each.offset + bit: each for each in mdp.layout.variables for bit in range(each.width)}
    steps, after = [], task.start
    for index in actions:
        before, after = after, mdp.successor(after, index)
        action = design.actions[index]
        names, change = action.operands, _change(mdp, action, before, after, variable_at)
        met: defaultdict[str, list[int]] = defaultdict(list)
        for fact in (fact for clause in task.guards[index].clauses for fact in clause):
            if fact.value and fact.holds(before):
                met[fact.variable.role].append(fact.variable.owner)
        words, source, target = narrate(mdp, action, before, change, met["held"], own_secrets)
        steps.append(
            Step(
                action=action.name,
                cost=task.cost[index],
                success=task.success[index],
                kind=action.kind,
                words=words,
                subject=names.subject,
                source=source,
                target=target,
                via=names.via or None,
                cost_rules=tuple(lines[rule] for rule in setters["cost", index]),
                success_rules=tuple(lines[rule] for rule in setters["success", index]),
                default_priced=is_default_priced(setters["cost", index]),
                change=change,
                capabilities=tuple(design.capabilities[each].name for each in dict.fromkeys(met["acquired"])),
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


def _change(mdp: Mdp, action: Action, before: int, after: int, variable_at: Mapping[int, Variable]) -> Change:
    """Read what changed from two states of the table. Only the variables that differ are looked at."""
    design = mdp.design
    # As digits, lowest first, since shifting a wide state for each variable is slow.
    changed = dict.fromkeys(variable_at[one.start()] for one in re.finditer("1", f"{before ^ after:b}"[::-1]))
    # What an event loads counts as loaded afresh, even if it was there.
    afresh = design.events[action.subject].modules if action.kind is Kind.RECONFIGURE else ()
    variables = [*(mdp.layout.loaded[design.modules[module].slot] for module in afresh), *changed]
    old, new = (dict.fromkeys(_conditions(mdp, variables, state)) for state in (before, after))
    begun = _grouped(each for each in new if afresh or each not in old)
    places = {design.secrets[each.owner].name: each.read(after) for each in changed if each.role == "copy"}
    return Change(
        loaded=begun.get("loaded", ()),
        controlled=begun.get("controlled", ()),
        tampered=begun.get("tampered", ()),
        acquired=begun.get("acquired", ()),
        ended=_grouped(each for each in old if each not in new),
        copies={secret: _place(mdp, place) for secret, place in places.items()},
        taken=None if action.secret is None else design.secrets[action.secret].name,
        sent=sum(place != NOWHERE for place in places.values()) if action.secret is None else 0,
    )


def _conditions(mdp: Mdp, variables: Iterable[Variable], state: int) -> Iterator[tuple[Condition, str]]:
    """What these variables say of modules and capabilities in a state."""
    design, layout = mdp.design, mdp.layout
    for variable in variables:
        owner = variable.owner
        match variable.role:
            case "loaded" | "held" | "controlled":
                module = design.modules[layout.residents[owner][layout.loaded[owner].read(state)]].name
                yield "loaded", module
                if layout.held[owner].read(state):
                    yield "controlled", module
            case "tampered" | "acquired" as flag:
                if variable.read(state):
                    yield flag, (design.modules if flag == "tampered" else design.capabilities)[owner].name
            case "copy":
                pass
            case _:
                assert_never(variable.role)


def _grouped(pairs: Iterable[tuple[Condition, str]]) -> dict[Condition, tuple[str, ...]]:
    groups: defaultdict[Condition, list[str]] = defaultdict(list)
    for condition, name in pairs:
        groups[condition].append(name)
    return {condition: tuple(names) for condition, names in groups.items()}


def _place(mdp: Mdp, place: int) -> str | None:
    if place == NOWHERE:
        return None
    return THE_OUTSIDE if place == LEAKED else mdp.design.slots[place - FIRST_SLOT_PLACE].name
