"""The general search for one task, and for its variants that ask for a single secret."""

import math
from collections.abc import Callable, Sequence

from fpgasec.mdp.table import Guard, Task
from fpgasec.search.general.branching import LabelSearch
from fpgasec.search.general.conditions import Condition
from fpgasec.search.general.graph import BYTES_A_RULE, Graph
from fpgasec.search.general.operators import Operators
from fpgasec.search.general.relaxation import Relaxation
from fpgasec.search.incumbent import CostUnit, Incumbent, Working

_SHARED_LAYER = -1


class Planner:
    """It keeps what it has read of the task, so that a search for one more secret costs little."""

    def __init__(self, task: Task) -> None:
        self.task = task
        prices = set(zip(task.cost, task.success, strict=True))
        self.unit = CostUnit.of(
            cost / success for cost, success in prices if success and cost / success < math.inf
        )
        self._operators: Operators | None = None
        self._graphs: dict[frozenset[tuple[int, int]], Graph] = {}

    def search(
        self, goal: Guard, incumbent: Incumbent, attempt: Callable[[Sequence[int]], float], memory: int
    ) -> Working[None]:
        """`goal` is the task's own, or that one secret is leaked."""
        if self._operators is None:
            operators = Operators(self.task)
            yield from operators.read()
            self._operators = operators
        operators = self._operators
        if (wanted := operators.vocabulary.condition(operators.clauses_of(goal))) is None:
            incumbent.prove(math.inf)
            return
        layer_of, unwanted = choose_layers(operators, wanted)
        if (graph := self._graphs.get(key := frozenset(layer_of.items()))) is None:
            relaxation = Relaxation(operators, layer_of)
            for work in relaxation.build():
                if 3 * BYTES_A_RULE * len(relaxation.rules) > memory:
                    return
                yield work
            graph = self._graphs[key] = Graph(relaxation, range(len(relaxation.rules)))
            yield graph.build_work
        labels = enumerate(graph.relaxation.labels)
        closed = (
            label for label, operator in labels if operator and not unwanted.isdisjoint(operator.assigns)
        )
        yield from LabelSearch(graph, wanted, closed, incumbent, attempt).prove(memory)


def choose_layers(operators: Operators, goal: Condition) -> tuple[dict[int, int], set[int]]:
    """The layer of each copy that is followed, and those among them that this goal has no use for.

    A needed copy has a layer of its own, as has each part of the goal. If there is one such part, all other
    copies join its layer, so that one relaxation serves every goal of a single secret.
    """
    vocabulary = operators.vocabulary
    optional = set(vocabulary.copies) - operators.needed
    wanted = [optional.intersection(dict(vocabulary.options_of(part))) for part in goal.parts]
    layers = [copies for copies in wanted if copies]
    layer_of = {copy: copy for copy in operators.needed}
    if len(layers) > 1:
        return layer_of | {copy: min(copies) for copies in layers for copy in copies}, set()
    return layer_of | dict.fromkeys(optional if layers else (), _SHARED_LAYER), optional.difference(*layers)
