"""Some of a relaxation's rules, numbered afresh and laid out for the kernels."""

import copy
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, chain
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

from fpgasec.search import tiers
from fpgasec.search.general.columns import BEGUN, WORK, Parts, Rules, new_workspace
from fpgasec.search.general.conditions import Condition, Part
from fpgasec.search.general.derivations import choose_makers, drop_needless, list_relevant
from fpgasec.search.general.lmcut import lm_cut
from fpgasec.search.general.operators import Operators
from fpgasec.search.general.relaxation import FREE, TRUE, Relaxation
from fpgasec.search.incumbent import Working

# The kernels count the entries that they look at.
STEPS_IN_A_MICROSECOND = 200
PYTHON_STEPS_IN_A_MICROSECOND = 8
LONGEST_SLICE = 300_000
BYTES_A_RULE = 700
_PLAIN = SimpleNamespace(
    lm_cut=lm_cut,
    choose_makers=choose_makers,
    drop_needless=drop_needless,
    list_relevant=list_relevant,
    pack=lambda columns: columns,
)

Derivation = tuple[list[int], Callable[[int], int]]
"""An atom for each part of the goal, and each atom's rule."""


def _runs(lists: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    return list(accumulate(map(len, lists), initial=0)), list(chain.from_iterable(lists))


def _listed(column: Any) -> Any:
    return column if isinstance(column, list) else column.tolist()


class Graph:
    """Rules, atoms and labels have the relaxation's numbers here, except where they are called local."""

    def __init__(self, relaxation: Relaxation, rule_numbers: Sequence[int]) -> None:
        self.relaxation, self.rule_numbers = relaxation, rule_numbers
        rules = [relaxation.rules[number] for number in rule_numbers]
        atoms = chain([TRUE], (rule.conclusion for rule in rules), *(rule.premises for rule in rules))
        self.local_atom = local = {atom: index for index, atom in enumerate(dict.fromkeys(atoms))}
        self.labels = list(dict.fromkeys([FREE, *(rule.label for rule in rules)]))
        self.local_label = {label: index for index, label in enumerate(self.labels)}
        conclusions = [local[rule.conclusion] for rule in rules]
        labels = [self.local_label[rule.label] for rule in rules]
        premises = [[local[atom] for atom in rule.premises] for rule in rules]
        users: list[list[int]] = [[] for _ in local]
        self.local_makers: list[list[int]] = [[] for _ in local]
        labelled: list[list[int]] = [[] for _ in self.labels]
        for index, needs in enumerate(premises):
            self.local_makers[conclusions[index]].append(index)
            labelled[labels[index]].append(index)
            for atom in needs:
                users[atom].append(index)
        for needs in premises:
            needs.sort(key=lambda atom: len(users[atom]))
        runs = (run for lists in (premises, users, self.local_makers, labelled) for run in _runs(lists))
        self._rules = Rules._make([conclusions, labels, [local[rule.copy] for rule in rules], *runs])
        self._arrivals = {
            layer: [local[atom] for atom in sorted(atoms) if atom in local]
            for layer, atoms in relaxation.arrivals.items()
        }
        self._reset()

    def repriced(self, operators: Operators) -> "Graph":
        """A copy of a graph that has not been searched, for operators of the same `structure`."""
        twin = copy.copy(self)
        twin.relaxation = self.relaxation.repriced(operators)
        twin._reset()
        return twin

    def _reset(self) -> None:
        operators = map(self.relaxation.labels.__getitem__, self.labels)
        self.full_costs = [each.cost if each else 0.0 for each in operators]
        self._space = new_workspace(self.full_costs, len(self), len(self.local_atom))
        self._kernels: Any = _PLAIN
        self._parts: dict[Part, tuple[list[int], int | None]] = {}
        self._goal = Parts([], [0], [])
        self._changed: Collection[int] = ()
        self._charged = 0

    def __len__(self) -> int:
        return len(self.rule_numbers)

    @property
    def build_work(self) -> int:
        return 100 + 4 * len(self)

    def local_atoms_of(self, part: Part) -> list[int]:
        return self._part(part)[0]

    def _part(self, part: Part) -> tuple[list[int], int | None]:
        """The part's local atoms and, if they all need a copy to have left where it was taken, its layer."""
        if part not in self._parts:
            relaxation = self.relaxation
            options = list(relaxation.vocabulary.options_of(part))
            atoms, layer = relaxation.atoms_of(options), relaxation.layer_of.get(options[0][0])
            atoms = [atom for atom in atoms if atom in self.local_atom]
            is_away = layer is not None and relaxation.arrivals[layer].issuperset(atoms)
            self._parts[part] = [self.local_atom[atom] for atom in atoms], layer if is_away else None
        return self._parts[part]

    def bound(self, goal: Condition, costs: Mapping[int, float], enough: float) -> Working[float]:
        """LM-cut for the goal, with other costs for some labels. The methods below tell more of a final one.

        With several copies to send, each one's first move is cut first. A cut nearer the goal would use up
        the costs of all senders for one copy.
        """
        parts = list(map(self._part, goal.parts))
        layers = [layer for _, layer in parts if layer is not None]
        urgent = layers if len(layers) > 1 else []
        self._choose_tier(40 * len(self) * (1 + len(layers)))
        options = [*(self._arrivals[layer] for layer in urgent), *(atoms for atoms, _ in parts)]
        self._goal = self._kernels.pack(Parts([0] * len(options), *_runs(options)))
        self._own_goal = [atoms for atoms, _ in parts]
        for label in self._changed:
            self._space.cost[label] = self.full_costs[label]
        changed = {
            self.local_label[label]: cost for label, cost in costs.items() if label in self.local_label
        }
        for label, cost in changed.items():
            self._space.cost[label] = cost
        self._changed, self._space.counters[BEGUN] = changed, 0
        while not self._kernels.lm_cut(
            self._rules, self._space, self._goal, enough, self._steps + self._slice
        ):
            # Pauses count as no work, so that the turns are the same plain or compiled.
            yield 0
            self._choose_tier(self._slice)
        steps, self._charged = self._steps - self._charged, self._steps
        yield 30 + len(self._goal.options) // 10 + steps // STEPS_IN_A_MICROSECOND
        return float(self._space.bound[0])

    @property
    def _steps(self) -> int:
        return int(self._space.counters[WORK])

    @property
    def _slice(self) -> int:
        return LONGEST_SLICE * (1 if self._kernels is _PLAIN else 25)

    def _choose_tier(self, steps: int) -> None:
        if self._kernels is _PLAIN and (
            kernels := tiers.compiled("general", steps // PYTHON_STEPS_IN_A_MICROSECOND)
        ):
            self._kernels = kernels
            self._rules, self._space, self._goal = map(kernels.pack, (self._rules, self._space, self._goal))

    def excess(self) -> list[float]:
        """By local rule, what a derivation that fires it costs above the bound, at least."""
        return list(_listed(self._space.excess))

    def lateness(self, local_rule: int) -> float:
        """The cost of the dearest chain that leads to the rule, with its own."""
        rules, space = self._rules, self._space
        premises = rules.premises[rules.first_premise[local_rule] : rules.first_premise[local_rule + 1]]
        return float(max(space.first_depth[atom] for atom in premises) + space.cost[rules.label[local_rule]])

    def most_used_label(self, but: Collection[int]) -> tuple[int, float]:
        """The label that gave most of its cost to the bound, and how much."""
        columns = zip(self.labels, self._space.cost, self._space.residual, strict=True)
        given = {label: cost - left for label, cost, left in columns if cost < math.inf and label not in but}
        return max(given.items(), key=itemgetter(1))

    def derivation(
        self, slack: float = 0.0, sharing: bool = False, avoiding: Collection[int] = ()
    ) -> Derivation:
        """A cheap one within the slack, which has labels in `avoiding` only if it must.

        With `sharing`, each part builds on those before it. That is slower, and often cheaper.
        """
        first = self._kernels.pack(Parts([], *_runs(self._own_goal[:-1] if sharing else [])))
        residual = self._space.residual
        before = {label: residual[label] for label in map(self.local_label.__getitem__, avoiding)}
        for label in before:
            residual[label] += self._space.bound[0]
        self._kernels.choose_makers(self._rules, self._space, first, slack)
        for label, cost in before.items():
            residual[label] = cost
        return self._chosen()

    def derivation_within(self, labels: Sequence[int]) -> Derivation:
        """One by as few of these labels as will do. The first are dropped first."""
        for place, label in enumerate(labels):
            self._space.cut[place] = self.local_label[label]
        goal = self._kernels.pack(Parts([], *_runs(self._own_goal)))
        self._kernels.drop_needless(self._rules, self._space, goal, len(labels))
        return self._chosen()

    def _chosen(self) -> Derivation:
        distance, made_by = self._space.distance, list(_listed(self._space.made_by))
        ends = (min(atoms, key=distance.__getitem__) for atoms in self._own_goal)
        rules, numbers = self.relaxation.rules, self.rule_numbers
        atoms = [rules[numbers[made_by[end]]].conclusion for end in ends if end != TRUE]
        return atoms, lambda atom: numbers[made_by[self.local_atom[atom]]]

    def chains(self, with_guards: bool) -> tuple[dict[int, float], Callable[[int], int]]:
        """By rule, the least excess of a chain through it to the goal; and the next rule after an atom.

        Labels that the bound was given for nothing count in full.
        """
        for label in self._changed:
            self._space.residual[label] = self.full_costs[label]
        relevant, numbers, space = (
            set(self.relevant_rules(math.inf, with_guards)),
            self.rule_numbers,
            self._space,
        )
        distance, used_by = _listed(space.distance), list(_listed(space.used_by))
        columns = zip(numbers, _listed(space.excess), _listed(self._rules.conclusion), strict=True)
        through = {number: excess + distance[atom] for number, excess, atom in columns if number in relevant}
        return through, lambda atom: numbers[used_by[self.local_atom[atom]]]

    def relevant_rules(self, slack: float, with_guards: bool = False) -> list[int]:
        """Those that an attack can use to some purpose, if it costs less than the bound and the slack."""
        goal = self._kernels.pack(Parts([], *_runs(self._own_goal)))
        count = self._kernels.list_relevant(self._rules, self._space, goal, slack, with_guards)
        return sorted(self.rule_numbers[rule] for rule in _listed(self._space.missing[:count]))

    def makers_of(self, atoms: Iterable[int]) -> list[int]:
        return [
            self.rule_numbers[rule] for atom in atoms for rule in self.local_makers[self.local_atom[atom]]
        ]
