"""One scenario as an MDP in the PRISM language: the whole state, with the real probabilities."""

from collections.abc import Iterable, Iterator

from fpgasec.exchange.identifiers import Identifiers, check_size, comment, heading
from fpgasec.mdp.layout import FIRST_SLOT_PLACE
from fpgasec.mdp.table import Effect, Guard, Task
from fpgasec.mdp.variables import Fact, Variable

_CHEAPEST_ATTACK = 'R{"cost"}min=? [ F "goal" ]'
MOST_SECRETS_MOVED_AT_ONCE = 100


def task_to_prism(task: Task) -> str:
    writer = _Writer if len(task.mdp.design.secrets) <= MOST_SECRETS_MOVED_AT_ONCE else _StepwiseWriter
    return "".join(f"{line}\n" for line in writer(task).lines())


def _varies(variable: Variable) -> bool:
    """PRISM has no variable of a single value, such as the module in a static slot."""
    return len(variable.values) > 1


def _is_flag(variable: Variable) -> bool:
    return variable.role in ("held", "tampered")


class _Writer:
    may_act = "!finished"

    def __init__(self, task: Task) -> None:
        self.task, self.mdp = task, task.mdp
        self.layout = task.mdp.layout
        self.name = Identifiers()
        self.available = [action for action, success in enumerate(task.success) if success]

    def lines(self) -> Iterator[str]:
        guards = self.task.guards
        check_size(
            self.task, sum(len(clause) for action in self.available for clause in guards[action].choices)
        )
        yield f"// {heading(self.task)}"
        yield "// The cost of a cheapest attack, infinite where the goal is unreachable, is"
        yield f"//   {_CHEAPEST_ATTACK}"
        yield from ("", "mdp", "", *self.constants(), "", *self.formulas())
        yield f"formula finished = {' & '.join(self.conditions(self.task.goal)) or 'true'};"
        yield from ("", "module attacker", *self.preamble())
        for action in self.available:
            yield from self.command(action)
        stuck = not any(self.mdp.holds(guards[action], self.task.start) for action in self.available)
        yield from ("", f"  [stop] {'true' if stuck else 'finished'} -> true;")
        yield from ("endmodule", "", 'label "goal" = finished;', "")
        yield 'rewards "cost"'
        for action in self.available:
            yield f"  [{self.label(action)}] true : {float(self.task.cost[action])!r};"
        if stuck:
            yield "  [stop] true : 1; // Storm refuses a model in which nothing is ever paid."
        yield "endrewards"

    def constants(self) -> Iterator[str]:
        yield "// Where a stolen copy can be, and what a slot can have loaded."
        for number, place in enumerate(self.layout.places):
            yield f"const int {self.name(place)} = {number};"
        for variable in self.layout.variables:
            if variable.role == "loaded" and _varies(variable):
                for number in range(len(variable.values)):
                    yield f"const int {self.value(Fact(variable, number))} = {number};"

    def formulas(self) -> Iterator[str]:
        for place in sorted({self.task.guards[action].carrying or 0 for action in self.available} - {0}):
            there = " | ".join(self.test(Fact(copy, place)) for copy in self.layout.copy)
            yield f"formula {self.carrying(place)} = {there or 'false'};"

    def preamble(self) -> Iterator[str]:
        yield from (self.declaration(variable) for variable in self.layout.variables if _varies(variable))

    def declaration(self, variable: Variable) -> str:
        domain = "bool" if _is_flag(variable) else f"[0..{len(variable.values) - 1}]"
        start = self.value(Fact(variable, variable.read(self.task.start)))
        return f"  {self.name(variable.name)} : {domain} init {start};"

    def command(self, action: int) -> Iterator[str]:
        guard = " & ".join([self.may_act, *self.conditions(self.task.guards[action])])
        update = " & ".join(self.updates(self.mdp.effects[action])) or "true"
        if (success := float(self.task.success[action])) < 1:
            update = f"{success!r} : {update} + 1-{success!r} : true"
        yield ""
        yield f"  // {comment(self.mdp.design.actions[action].name)}"
        yield f"  [{self.label(action)}] {guard}"
        yield f"    -> {update};"

    def conditions(self, guard: Guard) -> Iterator[str]:
        yield from self.tests(guard.facts)
        for clause in guard.choices:
            yield f"({' | '.join(' & '.join(self.tests([check])) or 'true' for check in clause) or 'false'})"
        if guard.carrying is not None:
            yield self.carrying(guard.carrying)

    def updates(self, effect: Effect) -> Iterator[str]:
        for field, number in effect.writes:
            if _varies(field):
                yield f"({self.name(field.name)}'={self.value(Fact(field, number))})"
        for origin, field in effect.mirrors:
            yield f"({self.name(field.name)}'={self.name(origin.name)})"
        yield from self.moves(effect)

    def moves(self, effect: Effect) -> Iterator[str]:
        if effect.moves:
            [destination] = {self.place(destination) for _, destination in effect.moves}
            for copy in self.layout.copy:
                name = self.name(copy.name)
                moved = " | ".join(self.test(Fact(copy, origin)) for origin, _ in effect.moves)
                yield f"({name}'=({moved} ? {destination} : {name}))"

    def tests(self, checks: Iterable[Fact]) -> list[str]:
        return [self.test(fact) for check in checks for fact in check.split() if _varies(fact.variable)]

    def test(self, fact: Fact) -> str:
        name = self.name(fact.variable.name)
        if _is_flag(fact.variable):
            return name if fact.meaning == fact.equal else f"!{name}"
        return f"{name}{'=' if fact.equal else '!='}{self.value(fact)}"

    def value(self, fact: Fact) -> str:
        if _is_flag(fact.variable):
            return "true" if fact.meaning else "false"
        return self.name(f"{'module ' if fact.variable.role == 'loaded' else ''}{fact.meaning}")

    def place(self, number: int) -> str:
        return self.name(self.layout.places[number])

    def carrying(self, place: int) -> str:
        return self.name(f"copies {self.layout.places[place]}")

    def label(self, action: int) -> str:
        return self.name(self.mdp.design.actions[action].name)


class _StepwiseWriter(_Writer):
    """For many secrets, where a term for each in every move would make the text grow as the design's square.

    An action only notes what is to be done to the copies, and free steps that all actions share then do it.
    No action applies meanwhile, and the steps leave no choice, so every attack costs what it did.
    """

    may_act = "!finished & due=0 & origin=0 & vacated=0"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.slots = range(FIRST_SLOT_PLACE, len(self.layout.places))
        self.first_move: dict[tuple[tuple[int, int], ...], int] = {}
        self.last_move = 0
        for moves in dict.fromkeys(self.mdp.effects[action].moves for action in self.available):
            self.first_move[moves] = self.last_move + 1
            self.last_move += len(moves)

    def formulas(self) -> Iterator[str]:
        there = " | ".join(f"{self.name(copy.name)}=vacated" for copy in self.layout.copy)
        yield f"formula others_remain = {there};"

    def preamble(self) -> Iterator[str]:
        yield from super().preamble()
        yield from ("", "  // Bookkeeping for the free steps, which finish an action's work on the copies.")
        yield from (f"  {self.carrying(slot)} : bool init false;" for slot in self.slots)
        yield f"  due : [0..{max(1, self.last_move)}] init 0;"
        for name in ("origin", "destination", "vacated"):
            yield f"  {name} : [0..{self.slots[-1]}] init 0;"
        yield from ("", "  // Start the move that is due.")
        for moves, first in self.first_move.items():
            for number, (origin, destination) in enumerate(moves, start=first):
                following = number + 1 if number + 1 < first + len(moves) else 0
                ends = f"(origin'={self.place(origin)}) & (destination'={self.place(destination)})"
                yield f"  [] due={number} & origin=0 -> {ends} & (due'={following});"
        yield from ("", "  // Move every copy that is at the origin.", "  [] origin!=0 ->")
        for name in (self.name(copy.name) for copy in self.layout.copy):
            yield f"    ({name}'=({name}=origin ? destination : {name})) &"
        yield "    (origin'=0) & (destination'=0);"
        yield from ("", "  // A secret that is taken again leaves the slot that had its copy.")
        for slot in self.slots:
            yield f"  [] vacated={self.place(slot)} -> ({self.carrying(slot)}'=others_remain) & (vacated'=0);"

    def moves(self, effect: Effect) -> Iterator[str]:
        arrivals = {destination for _, destination in effect.moves}
        for field, place in effect.writes:
            if (variable := field).role == "copy":
                yield f"(vacated'={self.name(variable.name)})"
                arrivals.add(place)
        if effect.moves:
            yield f"(due'={self.first_move[effect.moves]})"
        yield from (f"({self.carrying(origin)}'=false)" for origin, _ in effect.moves)
        yield from (f"({self.carrying(place)}'=true)" for place in arrivals if place in self.slots)
