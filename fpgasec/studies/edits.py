"""What was edited between two sets of results, as far as a verdict can rest on it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from fpgasec.results.report import Goal, ScenarioResult
from fpgasec.results.structure import Line, Links, Structure

EditKind = Literal["removed", "added", "moved"]
_Links = dict[str, set[tuple[str, str]]]


class Edit(Struct, frozen=True, kw_only=True):
    """A statement in these `scenarios`, or, without any, a part of the design written as a declaration.

    A rule that "moved" acts in another order. `place` is in the new model, or in the old one if "removed".
    """

    change: EditKind
    text: str
    because: str | None = None
    place: str | None = None
    scenarios: tuple[str, ...] = ()


def design_edits(old: Structure, new: Structure) -> Iterator[Edit]:
    before, after = _declarations(old), _declarations(new)
    had, has = _links(old), _links(new)
    pairs = [(before.get(name), after.get(name)) for name in before | after]
    pairs += [(_only_in(had, has, name), _only_in(has, had, name)) for name in had | has]
    for was, now in pairs:
        if was and was != now:
            yield Edit(change="removed", text=was)
        if now and was != now:
            yield Edit(change="added", text=now)


def _only_in(one: _Links, other: _Links, name: str) -> str | None:
    """A declaration with the links of this name that only one side has."""
    links = sorted(one.get(name, set()) - other.get(name, set()))
    return f"{name} {{ {', '.join(f'{a} -> {b}' for a, b in links)} }}" if links else None


def _declarations(structure: Structure) -> dict[object, str]:
    """Everything but links, by name. Lists are sorted, since their order means nothing."""

    def option(word: str, names: Iterable[str]) -> str:
        return f" {word} {listing}" if (listing := ", ".join(sorted(names))) else ""

    found: dict[object, str] = {}
    for slot in structure.slots:
        found[slot] = f"slot {slot}{option('tags', structure.slot_tags.get(slot, ()))}"
    for module in structure.modules:
        found[module.name] = (
            f"{'io' if module.io else 'module'} {module.name} in {module.slot}"
            f"{'' if module.secret else ' stateless'}{' relays' if module.relays else ''}"
            f"{option('configures', module.configures)}{option('tags', module.tags)}"
        )
    own_secrets = {module.placed_name or module.name for module in structure.modules}
    for secret, holders in structure.holders.items():
        if secret not in own_secrets:
            found[secret] = f"secret {secret}{option('in', holders)}"
    for network in structure.networks:
        if network.tags:
            found[network.name] = f"network {network.name}{option('tags', network.tags)}"
    for event in structure.events:
        found[(event.name, *event.modules) if event.each else event.name] = (
            f"event {event.name}{option('only by', event.only_by)}{' each' if event.each else ''}"
            f"{option('{', event.modules)} }}"
        )
    found |= {name: f"capability {name}" for name in structure.capabilities}
    return found | ({("unit",): f'unit "{structure.unit}"'} if structure.unit else {})


def _links(structure: Structure) -> _Links:
    kinds: dict[str, Sequence[Links]] = {
        "network": structure.networks,
        "sidechannel": structure.side_channels,
        "residue": structure.residues,
    }
    return {f"{word} {each.name}": set(each.links) for word, group in kinds.items() for each in group}


def scenario_edits(pairs: Iterable[tuple[ScenarioResult, ScenarioResult]]) -> Iterator[Edit]:
    """Of each (old, new) scenario. An edit that several of them inherit is listed once."""
    scenarios: dict[Edit, dict[str, None]] = {}
    for old, new in pairs:
        edits = [
            Edit(change=change, text=line.text, because=line.because, place=line.place)
            for change, line in _changed_lines(old, new)
        ]
        if goal_text(old.goal) != goal_text(new.goal):
            edits += _goal_edit("removed", old.goal), _goal_edit("added", new.goal)
        for edit in edits:
            scenarios.setdefault(edit, {})[new.name] = None
    return (replace(edit, scenarios=tuple(names)) for edit, names in scenarios.items())


def _goal_edit(change: EditKind, goal: Goal) -> Edit:
    return Edit(change=change, text=goal_text(goal), place=goal.line.place if goal.line else None)


def goal_text(goal: Goal) -> str:
    """The goal with every name written out, so that two goals are the same exactly when their texts are."""
    slots = f" {', '.join(sorted(goal.slots))} with" if goal.slots else ""
    quantifier = f" {goal.quantifier}" if len(goal.targets) > 1 else ""
    return f"goal {goal.verb}{slots}{quantifier} {', '.join(sorted(goal.targets))}"


def _changed_lines(old: ScenarioResult, new: ScenarioResult) -> Iterator[tuple[EditKind, Line]]:
    def lines(scenario: ScenarioResult) -> list[Line]:
        stated = scenario.statements or ()
        if old.statements is None or new.statements is None:
            stated = tuple(each.line for each in scenario.assumptions if each.kind != "only by")
        return [*stated, *([scenario.require.line] if scenario.require else [])]

    def words(line: Line) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+|\S", line.text))

    before, after = lines(old), lines(new)
    old_words, new_words = list(map(words, before)), list(map(words, after))
    opcodes = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    for _, start, end, new_start, new_end in (each for each in opcodes if each[0] != "equal"):
        for line, key in zip(before[start:end], old_words[start:end], strict=True):
            if new_words.count(key) < old_words.count(key):
                yield "removed", line
        for line, key in zip(after[new_start:new_end], new_words[new_start:new_end], strict=True):
            if new_words.count(key) > old_words.count(key):
                yield "added", line
            elif key[0] in ("cost", "success", "deny", "allow"):
                yield "moved", line
