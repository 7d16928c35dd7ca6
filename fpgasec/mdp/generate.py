"""The grounded table, written out as a Python module that needs only the standard library."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jinja2

from fpgasec.errors import InputError
from fpgasec.mdp.compiled import FORMAT, LARGEST_MODULE, Code
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.layout import Layout
from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Value
from fpgasec.model.design import Design
from fpgasec.model.load import NOT_ALONE, stands_alone
from fpgasec.version import VERSION

MOST_ACTIONS = 100_000
_LONGEST_INLINE_CHOICE = 3
_LINE_WIDTH = 100

Arguments = dict[str, str]
"""Python source for each keyword of a call."""


class _ScenarioView(NamedTuple):
    task: Task
    goal: Arguments
    usual_price: tuple[float, float]
    prices: dict[str, tuple[float, float]]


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
    speller = _Speller(mdp.layout)
    actions = {
        action.name: speller.guard(guard) | speller.effect(effect)
        for action, guard, effect in zip(design.actions, mdp.guards, mdp.effects, strict=True)
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fpgasec.mdp", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(literal=_literal, wrapped=_wrapped)
    tasks = (ground_scenario(mdp, scenario) for scenario in design.scenarios)
    return environment.get_template("module.py.jinja").generate(
        version=VERSION,
        format=FORMAT,
        design=design,
        bits=mdp.layout.bits,
        layout=mdp.layout,
        choices=dict(speller.choices),
        actions=actions,
        scenarios=(_view(task, speller.guard(task.goal, share=False)) for task in tasks),
        sources={source.name: source.text.split("\n") for source in design.sources},
    )


def _view(task: Task, goal: Arguments) -> _ScenarioView:
    names = [action.name for action in task.mdp.design.actions]
    prices = [(float(cost), float(success)) for cost, success in zip(task.cost, task.success, strict=True)]
    [(usual, _)] = Counter(prices).most_common(1)
    unusual = {name: price for name, price in zip(names, prices, strict=True) if price != usual}
    return _ScenarioView(task, goal, usual, unusual)


class _Speller:
    """Guards and effects as the arguments of the module's `Condition` and `Action`."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.choices: dict[str, str] = {}
        """The name of each long `one_of`. Written out at every use, they would outgrow the actions."""
        self._spelt_choices: dict[int, str] = {}

    def guard(self, guard: Guard, share: bool = True) -> Arguments:
        excluded: dict[str, list[Value]] = {}
        for fact in guard.facts:
            if not fact.equal:
                excluded.setdefault(fact.variable.name, []).append(fact.meaning)
        arguments = _present(
            needs=self.wanted(guard.facts),
            unless=excluded,
            carrying=guard.carrying and self.layout.places[guard.carrying],
        )
        [any_of] = guard.choices or [()]
        if share and len(any_of) > _LONGEST_INLINE_CHOICE:
            return arguments | {"one_of": self.shared(any_of)}
        return arguments | _present(one_of=[self.wanted([check]) for check in any_of])

    def shared(self, checks: Clause) -> str:
        if id(checks) not in self._spelt_choices:
            text = _wrapped([self.wanted([check]) for check in checks], 0)
            self._spelt_choices[id(checks)] = self.choices.setdefault(text, f"CHOICE_{len(self.choices) + 1}")
        return self._spelt_choices[id(checks)]

    def wanted(self, checks: Iterable[Fact]) -> dict[str, Value]:
        return {fact.variable.name: fact.meaning for check in checks for fact in check.split() if fact.equal}

    def effect(self, effect: Effect) -> Arguments:
        places = self.layout.places
        return _present(
            sets={field.name: field.values[number] for field, number in effect.writes},
            mirrors={field.name: origin.name for origin, field in effect.mirrors},
            moves={places[origin]: places[destination] for origin, destination in effect.moves},
        )


def _present(**arguments: object) -> Arguments:
    return {keyword: _wrapped(value, 8) for keyword, value in arguments.items() if value}


def _literal(value: object) -> str:
    """Like `repr`, which keeps any text inert, but in double quotes where that needs no escape."""
    if isinstance(value, dict | list):
        opening, items, closing = _parts(value)
        return f"{opening}{', '.join(items)}{closing}"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def _wrapped(value: object, indent: int) -> str:
    """A literal, with an item on each line where it is too long for one."""
    text = _literal(value)
    if not isinstance(value, dict | list) or indent + len("mirrors=,") + len(text) <= _LINE_WIDTH:
        return text
    opening, items, closing = _parts(value)
    margin = " " * indent
    return "".join([opening, "\n", *(f"{margin}    {item},\n" for item in items), margin, closing])


def _parts(value: dict[object, object] | list[object]) -> tuple[str, list[str], str]:
    if isinstance(value, dict):
        return "{", [f"{_literal(key)}: {_literal(item)}" for key, item in value.items()], "}"
    return "[", [_literal(item) for item in value], "]"
