"""The general search for one task, and for its variants that ask for a single secret."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fpgasec.mdp.layout import LEAKED
from fpgasec.mdp.table import Guard, Task
from fpgasec.search.general.branching import SAFE, LabelSearch
from fpgasec.search.general.conditions import Condition
from fpgasec.search.general.graph import Graph
from fpgasec.search.general.operators import Operators, list_operators
from fpgasec.search.general.relaxed_plan import RelaxedPlan
from fpgasec.search.general.whole_graph import whole_graph
from fpgasec.search.incumbent import Attempt, CostUnit, Incumbent, Working

SHARED_LAYER = -1


class _Survey(NamedTuple):
    """For one secret, a bound and a likely plan."""

    bound: float
    plan: Callable[[], RelaxedPlan] | None = None


class Planner:
    """Runs the general search, and keeps its graphs so that a search for one more secret costs little."""

    def __init__(self, task: Task) -> None:
        self.task = task
        prices = set(zip(task.cost, task.success, strict=True))
        costs = (cost / success for cost, success in prices if success)
        self.unit = CostUnit.of(cost for cost in costs if cost < math.inf)
        self._operators: Operators | None = None
        self._graphs: dict[frozenset[tuple[int, int]], Graph | None] = {}
        self._surveys: dict[Condition, _Survey] = {}

    def prepare(self, goal: Guard, memory: int) -> Working[None]:
        """Build the goal's graph, which `search` otherwise does first."""
        operators = yield from self._read()
        if wanted := operators.vocabulary.condition(operators.vocabulary.clauses_of(goal)):
            yield from self._graph(choose_layers(operators, wanted)[0], memory)

    def search(self, goal: Guard, incumbent: Incumbent, attempt: Attempt, memory: int) -> Working[None]:
        """Raise the bound and attempt attacks. `goal` is the task's own, or that one secret is leaked."""
        operators = yield from self._read()
        if (wanted := operators.vocabulary.condition(operators.vocabulary.clauses_of(goal))) is None:
            incumbent.prove(math.inf)
            return
        if survey := self._surveys.get(wanted):
            incumbent.prove(survey.bound)
            steps = (yield from survey.plan().schedule()).steps if survey.plan else []
            attempt([step.action for step in steps])
            yield 100
        layer_of, unwanted = choose_layers(operators, wanted)
        if (graph := (yield from self._graph(layer_of, memory))) is not None:
            closed = (label for copy in unwanted for label in graph.relaxation.takes[copy])
            yield from LabelSearch(graph, wanted, closed, incumbent, attempt).prove(memory)

    def survey_secrets(self, memory: int) -> Working[None]:
        """Prepare for goals of a single secret, which one bound for leaking any of them mostly settles.

        An attack on a certain secret pays that bound, and the excess of a chain through one of its takes.
        """
        operators = yield from self._read()
        goals = {copy: Condition(frozenset([(copy, 1 << LEAKED)])) for copy in sorted(operators.optional)}
        if not goals:
            return
        any_one = next(iter(goals.values()))
        if (graph := (yield from self._graph(choose_layers(operators, any_one)[0], memory))) is None:
            return
        # Left to it, the bound would use up the costs of sends that only some secrets need.
        sends = {label: 0.0 for label, each in enumerate(graph.relaxation.labels) if each and each.fan}
        if (bound := (yield from graph.bound(any_one, sends, math.inf))) == math.inf:
            self._surveys = dict.fromkeys(goals.values(), _Survey(bound))
            return
        ends, maker = graph.derivation(math.inf)
        (excess, _), (likely_excess, user) = graph.chains(with_guards=False), graph.chains(with_guards=True)
        rules, by_label = graph.relaxation.rules, defaultdict[int, list[int]](list)
        for number in likely_excess:
            by_label[rules[number].label].append(number)

        def plan_through(take: int) -> RelaxedPlan:
            chain = {rules[take].conclusion: take}
            while (last := next(reversed(chain))) not in ends:
                chain[rules[user(last)].conclusion] = user(last)
            return RelaxedPlan(graph, ends, lambda atom: chain[atom] if atom in chain else maker(atom))

        for copy, goal in goals.items():
            self._surveys[goal] = _Survey(math.inf)
            if takes := [number for label in graph.relaxation.takes[copy] for number in by_label[label]]:
                plan = partial(plan_through, min(takes, key=likely_excess.__getitem__))
                self._surveys[goal] = _Survey((bound + min(map(excess.__getitem__, takes))) * SAFE, plan)

    def _read(self) -> Working[Operators]:
        if self._operators is None:
            self._operators = yield from list_operators(self.task)
        return self._operators

    def _graph(self, layer_of: dict[int, int], memory: int) -> Working[Graph | None]:
        if (key := frozenset(layer_of.items())) not in self._graphs:
            self._graphs[key] = yield from whole_graph((yield from self._read()), layer_of, memory)
        return self._graphs[key]


def choose_layers(operators: Operators, goal: Condition) -> tuple[dict[int, int], set[int]]:
    """The layer of each copy that is followed, and those among them that this goal has no use for.

    A needed copy has a layer of its own, as has each part of the goal. If there is one such part, all other
    copies join its layer, so that one relaxation serves every goal of a single secret.
    """
    vocabulary, optional = operators.vocabulary, operators.optional
    wanted = [optional.intersection(dict(vocabulary.options_of(part))) for part in goal.parts]
    layers = [copies for copies in wanted if copies]
    layer_of = {copy: copy for copy in operators.needed}
    if len(layers) > 1:
        return layer_of | {copy: min(copies) for copies in layers for copy in copies}, set()
    return layer_of | dict.fromkeys(optional if layers else (), SHARED_LAYER), optional.difference(*layers)
