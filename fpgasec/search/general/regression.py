"""What must hold before an operator, for a subgoal to hold after it."""

from collections.abc import Iterable, Sequence

from fpgasec.search.general.conditions import Condition, Literal, Literals, Vocabulary
from fpgasec.search.general.operators import Operator
from fpgasec.search.incumbent import Working


def regress(
    vocabulary: Vocabulary, subgoal: Condition, operator: Operator, if_useful: bool = True
) -> Condition | None:
    """None if the operator spoils the subgoal, or is to be useful and does nothing for it.

    In a cheapest attack each step makes some part of the subgoal true that was false. With `if_useful` the
    result says so: unless the operator surely meets a part, one of the new ways to meet one was the case.
    """
    assigns, copies = operator.assigns, vocabulary.copies if operator.moves else ()
    literals: Literals = {}
    disjunctions = set(operator.guard.disjunctions)
    changed: list[Literals] = []
    for variable, values in subgoal.literals:
        if variable in assigns or variable in copies:
            changed.append({variable: values})
        else:
            literals[variable] = values
    for number in subgoal.disjunctions:
        options = vocabulary.disjunctions[number]
        if assigns.keys().isdisjoint(options.keys()) and not (copies and any(v in copies for v in options)):
            disjunctions.add(number)
        else:
            changed.append(options)

    def require(options: Iterable[Literal]) -> bool:
        """Add a disjunction to the result, and say whether it asks for anything."""
        match vocabulary.either(options):
            case None:
                return False
            case int(number):
                disjunctions.add(number)
            case (variable, values):
                literals[variable] = literals.get(variable, values) & values
        return True

    is_surely_useful, new_ways = False, list[Literal]()
    for options in changed:
        before = _before(options, operator, copies)
        if before is None or not require(before):
            is_surely_useful = True
        else:
            new_ways += ((variable, values & ~options.get(variable, 0)) for variable, values in before)
    if if_useful and not is_surely_useful:
        require(new_ways)
    for variable, values in operator.guard.literals:
        if values != vocabulary.domains[variable]:
            literals[variable] = literals.get(variable, values) & values
    return vocabulary.simplified(literals, disjunctions)


def _before(options: Literals, operator: Operator, copies: Iterable[int]) -> list[Literal] | None:
    """The literals of which one held before, or None if the operator meets one whatever held."""
    before: list[Literal] = []
    for variable, values in options.items():
        if cases := operator.assigns.get(variable):
            for result, when in cases:
                if result & values:
                    if when is None:
                        return None
                    before.append(when)
        elif variable in copies:
            earlier = values
            for origin, destination in operator.moves.items():
                earlier = earlier & ~(1 << origin) | (values >> destination & 1) << origin
            before.append((variable, earlier))
        else:
            before.append((variable, values))
    return before


def needed_steps(
    vocabulary: Vocabulary, goal: Condition, steps: Sequence[Operator], states: Sequence[int]
) -> Working[list[Operator]]:
    """The steps of an attack without those that the rest can do without. `states` has the one before each."""
    kept: list[Operator] = []
    for step, state in zip(reversed(steps), reversed(states[: len(steps)]), strict=True):
        yield 30 + 2 * len(goal.literals)
        if not vocabulary.holds(goal, state):
            if (earlier := regress(vocabulary, goal, step)) is None:
                return list(steps)
            kept.append(step)
            goal = earlier
    return kept[::-1]
