"""The planning task of the PDDL export, simplified and written in each peer's own input language.

A planner's translator would simplify it too, but would not find that a slot's modules are one variable.
"""

from collections import defaultdict

from fpgasec.exchange.identifiers import Identifiers
from fpgasec.exchange.pddl import Scale
from fpgasec.exchange.planning import Literal, Literals, PlanningTask, Step


def simplified(task: PlanningTask) -> PlanningTask:
    """Without the steps that can never apply or never help, and the variables that are fixed or unread."""
    steps, possible = _reachable(task)
    if not possible.issuperset(task.goal.items()):
        return PlanningTask({"possible": False}, {"possible": True}, [])
    varying = {variable for variable, value in possible if value != task.start[variable]}
    if not (goal := _only(varying, task.goal)):
        return PlanningTask(
            {"done": False}, {"done": True}, [Step("stop", 0, {"done": False}, {"done": True})]
        )
    steps = _relevant([step._replace(needs=_only(varying, step.needs)) for step in steps], goal)
    read = {*goal, *(variable for step in steps for variable in step.needs)}
    steps = [step._replace(makes=_only(read, step.makes)) for step in steps]
    return PlanningTask(_only(read, task.start), goal, steps)


def _only(variables: set[str], literals: Literals) -> Literals:
    return {variable: value for variable, value in literals.items() if variable in variables}


def _reachable(task: PlanningTask) -> tuple[list[Step], set[Literal]]:
    users = defaultdict(list)
    for index, step in enumerate(task.steps):
        for literal in step.needs.items():
            users[literal].append(index)
    missing = [len(step.needs) for step in task.steps]
    waiting = [
        *task.start.items(),
        *(each for step in task.steps if not step.needs for each in step.makes.items()),
    ]
    possible: set[Literal] = set()
    while waiting:
        if (literal := waiting.pop()) not in possible:
            possible.add(literal)
            for index in users[literal]:
                missing[index] -= 1
                waiting += () if missing[index] else task.steps[index].makes.items()
    return [step for step, count in zip(task.steps, missing, strict=True) if not count], possible


def _relevant(steps: list[Step], goal: Literals) -> list[Step]:
    makers = defaultdict(list)
    for index, step in enumerate(steps):
        for literal in step.makes.items():
            makers[literal].append(index)
    waiting, helpful = list(goal.items()), set()
    while waiting:
        for index in set(makers.pop(waiting.pop(), ())) - helpful:
            helpful.add(index)
            waiting += steps[index].needs.items()
    return [steps[index] for index in sorted(helpful)]


def to_sas(task: PlanningTask, scale: Scale) -> str:
    """Version 3 of the format that Fast Downward's translator writes."""
    domains, name = task.domains(), Identifiers()
    index = {variable: number for number, variable in enumerate(domains)}
    code = {(each, value): number for each, values in domains.items() for number, value in enumerate(values)}

    def facts(literals: Literals) -> list[object]:
        return [len(literals), *(f"{index[each]} {code[each, value]}" for each, value in literals.items())]

    def block(word: str, *body: object) -> list[object]:
        return [f"begin_{word}", *body, f"end_{word}"]

    lines = [*block("version", 3), *block("metric", 1), len(domains)]
    for variable, values in domains.items():
        atoms = (f"Atom {name(variable)}({name(str(value))})" for value in values)
        lines += block("variable", f"var{index[variable]}", -1, len(values), *atoms)
    lines += [0, *block("state", *(code[each] for each in task.start.items()))]
    lines += [*block("goal", *facts(task.goal)), len(task.steps)]
    for step in task.steps:
        kept = {each: value for each, value in step.needs.items() if each not in step.makes}
        before = {each: code[each, value] for each, value in step.needs.items()}
        changes = [f"0 {index[v]} {before.get(v, -1)} {code[v, value]}" for v, value in step.makes.items()]
        lines += block(
            "operator", name(step.name), *facts(kept), len(changes), *changes, scale.whole(step.cost)
        )
    return "".join(f"{line}\n" for line in [*lines, 0])


def to_prism(task: PlanningTask) -> str:
    domains, name = task.domains(), Identifiers()

    def spelt(literals: Literals, mark: str = "") -> str:
        pairs = (f"({name(each)}{mark}={domains[each].index(value)})" for each, value in literals.items())
        return " & ".join(pairs) or "true"

    steps = list(enumerate(task.steps))
    lines = [
        "mdp",
        "module attacker",
        *(f"{name(variable)} : [0..{len(values) - 1}] init 0;" for variable, values in domains.items()),
        *(f"[step{n}] {spelt(step.needs)} -> {spelt(step.makes, chr(39))};" for n, step in steps),
        "[wait] true -> true;",
        "endmodule",
        f'label "goal" = {spelt(task.goal)};',
        'rewards "cost"',
        *(f"[step{n}] true : {float(step.cost)!r};" for n, step in steps),
        "[wait] true : 1;",
        "endrewards",
    ]
    return "\n".join(lines) + "\n"
