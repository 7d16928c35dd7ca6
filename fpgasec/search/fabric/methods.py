"""The fabric search's methods, which take turns by the work that they have done."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from fpgasec.search.fabric.exhaustive import Explorer
from fpgasec.search.fabric.hints import FabricIncumbent, Hint
from fpgasec.search.fabric.problem import Problem
from fpgasec.search.incumbent import Working, take_turn

# By the bits in a state: where the explorer is quickest, where it is still a match, and where it is hopeless.
TINY_BITS, SMALL_BITS, HOPELESS_BITS = 16, 18, 100
# Head starts in work, for the methods that are most often the whole answer.
EXPLORER_START_IF_TINY = 100_000
EXPLORER_START = 3000
PROVER_START_A_MODULE = 1500
LOADING = 20_000
LEAST_ANNEALING = 0.15


@dataclass(slots=True)
class _Method:
    working: Working[None]
    share: float
    work: float = 0.0


def run_methods(problem: Problem, incumbent: FabricIncumbent, memory: int) -> Working[None]:
    """Work until the incumbent is settled, or no method has anything left to try."""
    bits = _state_bits(problem)
    exploring = _explore(problem, incumbent, memory // 4, bits)
    yield from take_turn(exploring, EXPLORER_START_IF_TINY if bits <= TINY_BITS else EXPLORER_START)
    if incumbent.is_settled:
        return
    # These bring in NumPy and HiGHS, which take longer to load than a tiny design takes to solve.
    yield LOADING
    from fpgasec.search.fabric.anneal.runs import Annealer
    from fpgasec.search.fabric.bound.prover import Prover

    annealer, prover = Annealer(problem, incumbent), Prover(problem, incumbent, memory // 2)
    if incumbent.actions is None:
        yield from annealer.first_attack()
    annealing = _Method(annealer.improve(prover.orders), 1.0)
    methods = [
        _Method(prover.prove(), 1.0),
        annealing,
        _Method(exploring, 2 ** -min(5, max(0, bits - SMALL_BITS) / 2)),
    ]
    if len(problem.targets) > 1:
        methods.append(_Method(_doubt_targets(problem, incumbent, memory // 4), 1.0))
    head_start = PROVER_START_A_MODULE * len(problem.slot_of)
    for method in methods[1:]:
        method.work = head_start
    cost, fruitless = incumbent.cost, 0.0
    while not incumbent.is_settled:
        method = min(methods, key=lambda method: method.work)
        if hint := _next_hint(incumbent, is_due=annealing.work <= method.work + head_start):
            method = annealing
            work = yield from take_turn(annealer.follow(hint), math.inf)
        else:
            work = (yield from take_turn(method.working, 1)) or math.inf
        method.work += work / method.share
        # The longer the annealer has found nothing for the size of the design, the likelier there is nothing.
        fruitless = 0 if incumbent.cost < cost else fruitless + (work if method is annealing else 0)
        if (cost := incumbent.cost) < math.inf:
            annealing.share = max(LEAST_ANNEALING, 1 / (1 + fruitless / (100 * annealer.size**2)))


def _state_bits(problem: Problem) -> float:
    """Roughly, for what is loaded, held, carrying and still to be taken."""
    slots, targets = len(problem.initial), len(problem.targets) * problem.is_leak
    return sum(map(math.log2, Counter(problem.slot_of).values())) + slots + min(slots, targets) + targets


def _explore(problem: Problem, incumbent: FabricIncumbent, memory: int, bits: float) -> Working[None]:
    if bits < HOPELESS_BITS:
        yield from Explorer(problem, incumbent, memory).explore()


def _next_hint(incumbent: FabricIncumbent, is_due: bool) -> Hint | None:
    """An exact hint is followed at once. Of the others only the latest, and on the annealer's own time."""
    exact = next((hint for hint in incumbent.hints if hint.is_exact), None)
    if exact:
        incumbent.hints.remove(exact)
        return exact
    del incumbent.hints[:-1]
    return incumbent.hints.pop() if incumbent.hints and is_due else None


def _doubt_targets(problem: Problem, incumbent: FabricIncumbent, memory: int) -> Working[None]:
    """A few targets that cannot be met together are far quicker to prove so than the whole goal."""
    tried = set()
    while incumbent.actions is None:
        suspects = next(
            (few for size in (1, 2) for few in _windows(incumbent.unmet, size) if few not in tried), None
        )
        if suspects is None or len(suspects) == len(problem.targets):
            yield 10_000
            continue
        tried.add(suspects)
        part = FabricIncumbent(incumbent.unit, decide_at=math.inf)
        for work in run_methods(
            replace(problem, targets=tuple(problem.targets[t] for t in suspects)), part, memory
        ):
            incumbent.prove(part.bound)
            yield work
            if incumbent.actions is not None:
                return
        incumbent.prove(part.bound)


def _windows(targets: tuple[int, ...], size: int) -> list[tuple[int, ...]]:
    return [targets[start : start + size] for start in range(len(targets) - size + 1)]
