"""One scenario as an MDP in the PRISM language: the whole state, with the real probabilities.

With many secrets, a term for each in every move would make the text grow as the design's square. Then an
action only notes what is to be done to the copies, and free steps that all actions share do it. No action
applies meanwhile, and the steps leave no choice, so every attack costs what it did.
"""

from collections.abc import Iterator

from fpgasec.exchange.identifiers import Identifiers, comment, within_limit
from fpgasec.mdp.layout import FIRST_SLOT_PLACE
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.templates import source_template
from fpgasec.mdp.variables import Fact, Variable

MOST_SECRETS_MOVED_AT_ONCE = 100


def task_to_prism(task: Task) -> str:
    # Storm's symbolic engine gives wrong costs for a model with a command whose guard is plainly false.
    possible = [all(each.clauses) and (task.mdp.layout.copy or each.carrying is None) for each in task.guards]
    actions = (action for action, success in enumerate(task.success) if success and possible[action])
    available = list(within_limit(task, actions, lambda each: sum(map(len, task.guards[each].choices))))
    is_stuck = not any(task.applies(action, task.start) for action in available)
    spell = _Speller(task, available)
    template = source_template("fpgasec.exchange", "prism.jinja", name=spell.name, comment=comment)
    return template.render(task=task, available=available, is_stuck=is_stuck, spell=spell)


class _Speller:
    """Facts and effects as expressions. PRISM has no variable of one value, so none without bits is named."""

    def __init__(self, task: Task, available: list[int]) -> None:
        self.layout, self.name = task.mdp.layout, Identifiers()
        self.slots = range(FIRST_SLOT_PLACE, len(self.layout.places))
        self.is_stepwise = len(self.layout.copy) > MOST_SECRETS_MOVED_AT_ONCE
        self.queued: list[tuple[int, int, bool]] = []
        """The moves of all effects for the free steps, each with whether it is its effect's last."""
        self.first_queued: dict[tuple[tuple[int, int], ...], int] = {}
        for moves in dict.fromkeys(task.mdp.effects[action].moves for action in available):
            self.first_queued[moves] = len(self.queued) + 1
            self.queued += [(*move, number == len(moves)) for number, move in enumerate(moves, 1)]

    def conditions(self, guard: Guard) -> list[str]:
        conditions = [test for fact in guard.facts for test in self.tests(fact)]
        for clause in guard.choices:
            conditions.append(
                f"({' | '.join(' & '.join(self.tests(fact)) or 'true' for fact in clause) or 'false'})"
            )
        return conditions if guard.carrying is None else [*conditions, self.carrying(guard.carrying)]

    def tests(self, fact: Fact) -> Iterator[str]:
        for part in fact.split():
            name = self.name(part.variable.name)
            if isinstance(part.meaning, bool):
                yield name if part.meaning == part.equal else f"!{name}"
            elif part.variable.width:
                yield f"{name}{'=' if part.equal else '!='}{self.value(part.variable, part.value)}"
            elif not part.equal:
                yield "false"

    def updates(self, effect: Effect) -> list[str]:
        updates = {
            self.name(each.name): self.value(each, value) for each, value in effect.writes if each.width
        }
        updates |= {self.name(each.name): self.name(origin.name) for origin, each in effect.mirrors}
        updates |= self.noted_moves(effect) if self.is_stepwise else self.moves(effect)
        return [f"({name}'={value})" for name, value in updates.items()]

    def moves(self, effect: Effect) -> Iterator[tuple[str, str]]:
        if effect.moves:
            [destination] = {self.place(destination) for _, destination in effect.moves}
            for name in (self.name(copy.name) for copy in self.layout.copy):
                is_moved = " | ".join(f"{name}={self.place(origin)}" for origin, _ in effect.moves)
                yield name, f"({is_moved} ? {destination} : {name})"

    def noted_moves(self, effect: Effect) -> Iterator[tuple[str, str]]:
        takes = {
            self.name(variable.name): place for variable, place in effect.writes if variable.role == "copy"
        }
        arrivals = [*takes.values(), *(destination for _, destination in effect.moves)]
        yield from (("vacated", copy) for copy in takes)
        if effect.moves:
            yield "due", str(self.first_queued[effect.moves])
        yield from ((self.carrying(origin), "false") for origin, _ in effect.moves)
        yield from ((self.carrying(place), "true") for place in arrivals if place in self.slots)

    def domain(self, variable: Variable) -> str:
        return "bool" if isinstance(variable.values[0], bool) else f"[0..{len(variable.values) - 1}]"

    def value(self, variable: Variable, number: int) -> str:
        if isinstance(meaning := variable.values[number], bool):
            return str(meaning).lower()
        return self.name(f"module {meaning}" if variable.role == "loaded" else meaning)

    def place(self, number: int) -> str:
        return self.name(self.layout.places[number])

    def carrying(self, place: int) -> str:
        return self.name(f"copies {self.layout.places[place]}")
