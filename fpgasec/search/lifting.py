"""Which restrictions keep each target out of reach, as far as the delete relaxation can tell.

Lifting a restriction is made one more action of the table. It sets a flag that its clauses accept.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from fpgasec.mdp.ground import ground_condition, ground_goal, guards_under
from fpgasec.mdp.table import Clause, Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable
from fpgasec.model.actions import Kind
from fpgasec.model.design import Event
from fpgasec.model.scenario import Cut, Need, Rule
from fpgasec.search.general.operators import list_operators
from fpgasec.search.general.planner import SHARED_LAYER
from fpgasec.search.general.relaxation import TRUE, Relaxation
from fpgasec.search.incumbent import finish
from fpgasec.search.restrictions import Restriction, with_only


def blocking_sets(task: Task, restrictions: Sequence[Restriction]) -> dict[int, tuple[Restriction, ...]]:
    """For each target that cannot be derived, restrictions that are enough to keep it so, with none to spare.

    Each is lifted in turn, and put back for the targets that it frees.
    """
    worlds = _Worlds(_with_lifting(task, restrictions), len(task.guards))
    blocked = worlds.everywhere & ~worlds.reached()
    needed = [worlds.lift_where_harmless(index, blocked) for index in range(len(restrictions))]
    return {
        target: tuple(each for each, where in zip(restrictions, needed, strict=True) if where >> target & 1)
        for target in task.scenario.goal.targets
        if blocked >> target & 1
    }


def _with_lifting(task: Task, restrictions: Sequence[Restriction]) -> Task:
    opened, count = with_only(task, ()), len(restrictions)
    first_bit = task.mdp.layout.bits
    flags = [
        Variable("acquired", -1, "lifted", first_bit + index, 1, (False, True)) for index in range(count)
    ]
    added: defaultdict[int, list[Clause]] = defaultdict(list)
    for restriction, flag in zip(restrictions, flags, strict=True):
        for actions, clause in _clauses_of(restriction, task):
            liftable = (*clause, Fact(flag, 1))
            for action in actions:
                added[action].append(liftable)
    guards, shared = list(opened.guards), dict[tuple[int, ...], Guard]()
    for action, clauses in added.items():
        guard = opened.guards[action]
        tightened = guard._replace(clauses=(*guard.clauses, *clauses))
        guards[action] = shared.setdefault((id(guard), *map(id, clauses)), tightened)
    effects = (*task.mdp.effects, *(Effect(writes=((flag, 1),)) for flag in flags))
    ones = (1.0,) * len(effects)
    guards += [Guard()] * count
    return replace(
        opened, mdp=replace(task.mdp, effects=effects), guards=tuple(guards), cost=ones, success=ones
    )


def _clauses_of(restriction: Restriction, task: Task) -> Iterator[tuple[Iterable[int], Clause]]:
    """Each clause that the restriction adds, and the actions that it adds it to."""
    mdp, origin = task.mdp, restriction.origin
    match origin:
        case Rule():
            yield restriction.closes, ()
        case Need():
            yield from ((origin.actions, clause) for clause in ground_condition(mdp.layout, origin.clauses))
        case Event():
            for index, action in enumerate(mdp.design.actions):
                if action.kind is Kind.RECONFIGURE and mdp.design.events[action.subject].name == origin.name:
                    yield from (([index], clause) for clause in mdp.guards[index].clauses)
        case Cut():
            changed = defaultdict(list)
            for index, (whole, cut) in enumerate(
                zip(mdp.guards, guards_under(mdp, (), [origin]), strict=True)
            ):
                for clause in cut.clauses if cut is not whole else ():
                    if clause not in whole.clauses:
                        changed[clause].append(index)
            yield from ((actions, clause) for clause, actions in changed.items())
        case _:
            assert_never(origin)


class _Worlds:
    """A derivation for each target, side by side: bit t of an atom says that it holds in that of target t."""

    def __init__(self, task: Task, first_lifting: int) -> None:
        operators, goal = finish(list_operators(task)), task.scenario.goal
        vocabulary, optional = operators.vocabulary, operators.optional
        layer_of = dict.fromkeys(optional, SHARED_LAYER) | {copy: copy for copy in operators.needed}
        relaxation = Relaxation(operators, layer_of)
        finish(relaxation.build())
        self.rules, self.everywhere = relaxation.rules, sum(1 << target for target in set(goal.targets))
        self.goals = {
            target: relaxation.atoms_of(map(vocabulary.literal, clause))
            for target in goal.targets
            for clause in ground_goal(task.mdp.layout, replace(goal, targets=(target,))).clauses
        }
        self.allowed = [self.everywhere] * len(relaxation.labels)
        """By label, the worlds in which its rules may fire."""
        self.lifting: dict[int, int] = {}
        for label, operator in enumerate(relaxation.labels):
            if operator and operator.action >= first_lifting:
                self.allowed[label], self.lifting[operator.action - first_lifting] = 0, label
            for copy in optional.intersection(operator.assigns if operator else ()):
                self.allowed[label] &= 1 << vocabulary.variables[copy].owner
        self.users: defaultdict[int, list[int]] = defaultdict(list)
        self.labelled: defaultdict[int, list[int]] = defaultdict(list)
        for number, rule in enumerate(self.rules):
            self.labelled[rule.label].append(number)
            for premise in rule.premises:
                self.users[premise].append(number)
        self.atoms: defaultdict[int, int] = defaultdict(int, {TRUE: self.everywhere})
        self.derive(self.users[TRUE])

    def reached(self) -> int:
        goals = self.goals.items()
        return sum(1 << target for target, atoms in goals if any(self.atoms[a] >> target & 1 for a in atoms))

    def lift_where_harmless(self, restriction: int, among: int) -> int:
        """Lift the restriction for those of the targets that stay out of reach, and return the others."""
        self.allowed[label := self.lifting[restriction]] = among
        before = self.derive(self.labelled[label])
        freed = self.reached() & among
        self.allowed[label] &= ~freed
        for atom, earlier in before.items():
            self.atoms[atom] = earlier | self.atoms[atom] & ~freed
        return freed

    def derive(self, numbers: Sequence[int]) -> dict[int, int]:
        """Draw every conclusion, from these rules on, and return the earlier value of each changed atom."""
        atoms, before, changed = self.atoms, dict[int, int](), dict[int, None]()
        while True:
            for premises, conclusion, label, *_ in map(self.rules.__getitem__, numbers):
                where = self.allowed[label]
                for premise in premises:
                    where &= atoms[premise]
                if where & ~atoms[conclusion]:
                    before.setdefault(conclusion, atoms[conclusion])
                    atoms[conclusion] |= where
                    changed[conclusion] = None
            if not changed:
                return before
            del changed[atom := next(iter(changed))]
            numbers = self.users[atom]
