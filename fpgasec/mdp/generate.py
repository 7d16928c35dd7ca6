"""The grounded table, written out as a Python module that needs only the standard library."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from fpgasec.errors import InputError
from fpgasec.mdp.compiled import FORMAT, LARGEST_MODULE, Code
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.layout import Layout
from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.templates import source_template
from fpgasec.mdp.variables import Fact, Value
from fpgasec.model.design import Design
from fpgasec.model.load import NOT_ALONE, stands_alone

MOST_ACTIONS = 100_000
_LONGEST_INLINE_CHOICE = 3
_LINE_WIDTH = 100

Facts = dict[str, Value]
Arguments = dict[str, str]
"""Python source for each keyword of a call."""


class _Name(str):
    """Of a constant in the module, so it is written without quotes."""


def generate_module(design: Design) -> str:
    """The same model gives the same text, wherever it lies and whatever its line ends."""
    if len(design.actions) > MOST_ACTIONS:
        raise _refusal(design, f"it has {len(design.actions):,} actions, and the limit is {MOST_ACTIONS:,}")
    if not stands_alone(design):
        raise _refusal(design, NOT_ALONE)
    pieces, size = [], 0
    for piece in _render(design):
        pieces.append(piece)
        if (size := size + len(piece.encode())) > LARGEST_MODULE - _LINE_WIDTH:
            raise _refusal(design, f"its module would be above {LARGEST_MODULE >> 20} MB")
    text = "".join(pieces)
    return f'{text}FINGERPRINT = "{Code(text).fingerprint()}"\n'


def _refusal(design: Design, cause: str) -> InputError:
    return InputError(f"error: cannot compile {design.sources[0].path}: {cause}")


def _render(design: Design) -> Iterator[str]:
    mdp = ground(design)
    speller = _Speller(mdp.layout, _LONGEST_INLINE_CHOICE)
    actions = {
        action.name: speller.guard(guard) | speller.effect(effect)
        for action, guard, effect in zip(design.actions, mdp.guards, mdp.effects, strict=True)
    }
    template = source_template("fpgasec.mdp", "module.py.jinja", literal=_literal, wrapped=_wrapped)
    return template.generate(
        format=FORMAT,
        design=design,
        layout=mdp.layout,
        choices=speller.shared,
        actions=actions,
        scenarios=(_scenario(ground_scenario(mdp, scenario)) for scenario in design.scenarios),
        sources={source.name: source.text.split("\n") for source in design.sources},
    )


def _scenario(task: Task) -> dict[str, object]:
    """What the template says of a scenario: its goal, its prices and its conditions."""
    names = [action.name for action in task.mdp.design.actions]
    prices = [(float(cost), float(success)) for cost, success in zip(task.cost, task.success, strict=True)]
    [(usual, _)] = Counter(prices).most_common(1)
    unusual = {name: price for name, price in zip(names, prices, strict=True) if price != usual}
    # A scenario only tightens guards, so the clauses that it adds say all that it changes.
    added: defaultdict[Clause, list[str]] = defaultdict(list)
    for name, guard, general in zip(names, task.guards, task.mdp.guards, strict=True):
        for clause in dict.fromkeys(guard.clauses if guard is not general else ()):
            if clause not in general.clauses:
                added[clause].append(name)
    conditions = [(list(map(_wanted, clause)), actions) for clause, actions in added.items()]
    goal = _Speller(task.mdp.layout, longest_inline=math.inf).guard(task.goal)
    return {"task": task, "goal": goal, "usual": usual, "prices": unusual, "conditions": conditions}


def _wanted(fact: Fact) -> Facts:
    assert fact.equal, "a module has no way to spell an inequality among alternatives"
    return {part.variable.name: part.meaning for part in fact.split()}


class _Speller:
    """Guards and effects as the arguments of the module's `Action` and `Goal`."""

    def __init__(self, layout: Layout, longest_inline: float) -> None:
        self.layout, self.longest_inline = layout, longest_inline
        self.shared: dict[Clause, tuple[_Name, list[Facts]]] = {}
        """The long clauses, by name. Written out at every use, they would outgrow the actions."""

    def guard(self, guard: Guard) -> Arguments:
        needs: Facts = {}
        unless: dict[str, list[Value]] = {}
        choices = list(guard.choices)
        for fact in guard.facts:
            if not fact.equal:
                unless.setdefault(fact.variable.name, []).append(fact.meaning)
            elif any(needs.setdefault(name, value) != value for name, value in _wanted(fact).items()):
                choices.append((fact,))
        carrying = guard.carrying and self.layout.places[guard.carrying]
        return _present(
            needs=needs, choices=list(map(self.choice, choices)), unless=unless, carrying=carrying
        )

    def choice(self, clause: Clause) -> object:
        if len(clause) <= self.longest_inline:
            return list(map(_wanted, clause))
        if clause not in self.shared:
            self.shared[clause] = _Name(f"CHOICE_{len(self.shared) + 1}"), list(map(_wanted, clause))
        return self.shared[clause][0]

    def effect(self, effect: Effect) -> Arguments:
        places = self.layout.places
        return _present(
            sets={variable.name: variable.values[number] for variable, number in effect.writes},
            mirrors={variable.name: origin.name for origin, variable in effect.mirrors},
            moves={places[origin]: places[destination] for origin, destination in effect.moves},
        )


def _present(**arguments: object) -> Arguments:
    return {keyword: _wrapped(value, 8) for keyword, value in arguments.items() if value}


def _literal(value: object) -> str:
    """Like `repr`, which keeps any text inert, but in double quotes where that needs no escape."""
    if isinstance(value, dict | list):
        items = ", ".join(_items(value, _literal))
        return f"{{{items}}}" if isinstance(value, dict) else f"[{items}]"
    if isinstance(value, _Name):
        return value
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def _wrapped(value: object, indent: int) -> str:
    """A literal, with an item on each line where it is too long for one."""
    text = _literal(value)
    if not isinstance(value, dict | list) or indent + len("mirrors=,") + len(text) <= _LINE_WIDTH:
        return text
    items, margin = _items(value, lambda item: _wrapped(item, indent + 4)), " " * indent
    return "".join([text[0], "\n", *(f"{margin}    {item},\n" for item in items), margin, text[-1]])


def _items(value: dict[object, object] | list[object], spell: Callable[[object], str]) -> list[str]:
    if isinstance(value, dict):
        return [f"{_literal(key)}: {spell(item)}" for key, item in value.items()]
    return list(map(spell, value))
