"""Runs of the annealer, each longer than the last, from the bound's hints and from the best attack so far."""

import math
import statistics
from collections.abc import Callable, Sequence
from itertools import count

from fpgasec.search import tiers
from fpgasec.search.fabric.anneal.board import Board, set_up
from fpgasec.search.fabric.anneal.moves import anneal
from fpgasec.search.fabric.hints import FabricIncumbent, Hint
from fpgasec.search.fabric.problem import NONE, Load, Problem, narrowed, within_slots
from fpgasec.search.incumbent import Working

# The annealer counts the stays and arcs that it looks at.
STEPS_IN_A_MICROSECOND = 12
PYTHON_MICROSECONDS_A_STEP = 2
TEMPERATURES = 24
LONGEST_SLICE = 400_000
LONGEST_PYTHON_SLICE = 20_000
LONGEST_FIRST_TRY = 20_000_000
HOT, COLD = 0.5, 0.08
HEATS = (1.0, 1.0, 3.0)


class Annealer:
    def __init__(self, problem: Problem, incumbent: FabricIncumbent) -> None:
        self.problem = problem
        self.incumbent = incumbent
        self.seeds = count()
        self.steps = 0
        self.hint: Hint | None = None
        self.loads = {load.action: load for load in problem.loads}
        self.costs = {move.action: move.cost for move in problem.moves}
        self.size = len(problem.initial) + 3 * len(problem.targets)

    def first_attack(self) -> Working[None]:
        """A quick try from events that load every target, to give the bound a scale."""
        yield from self._run(
            self.problem, _cover(self.problem), min(30 * self.size**2, LONGEST_FIRST_TRY), math.inf
        )

    def follow(self, hint: Hint) -> Working[None]:
        """Keep to the hint's moves, and then only to the slots that it holds."""
        self.hint = hint
        yield from self._keep_to(hint, 10 * self.size**2)
        if not self.incumbent.is_settled:
            yield from self._run(
                within_slots(self.problem, hint.moves), hint.order, 10 * self.size**2, heat=0.2
            )

    def improve(self, first_order: list[tuple[Load, ...]]) -> Working[None]:
        steps = 60 * self.size**2
        for turn in count():
            if self.hint and turn % 2 == 0:
                yield from self._keep_to(self.hint, steps)
            best = [self.loads[action] for action in self.incumbent.actions or () if action in self.loads]
            order = best if turn % 2 and self.incumbent.actions else first_order[-1]
            yield from self._run(self.problem, order, steps, heat=HEATS[turn % len(HEATS)])
            steps = min(steps * 5 // 4, 3000 * self.size**2 + 10_000_000)

    def _keep_to(self, hint: Hint, steps: int) -> Working[None]:
        yield from self._run(narrowed(self.problem, hint.moves), hint.order, steps, heat=0.5)

    def _temperatures(self, heat: float) -> list[float]:
        """From a fair part of what a step of the attack costs, down to little against its cheap steps."""
        actions = self.incumbent.actions or self.costs
        costs = sorted(filter(None, map(self.costs.get, actions))) or [1.0]
        typical = statistics.fmean(costs) if self.incumbent.actions else statistics.median(costs)
        hot, cold = HOT * heat * typical, COLD * max(costs[len(costs) // 8], 1e-4 * typical)
        return [hot * (cold / hot) ** (stage / (TEMPERATURES - 1)) for stage in range(TEMPERATURES)]

    def _run(
        self, problem: Problem, order: Sequence[Load], steps: int, good_enough: float = 0.0, heat: float = 1.0
    ) -> Working[None]:
        incumbent, seed = self.incumbent, next(self.seeds)
        board = set_up(problem, order, 2 + seed % 3 // 2 * seed.bit_length(), seed)
        yield 100 + 3 * len(board.stays) + len(board.routes) + len(board.links)
        run = _Run(board)
        for stage, temperature in enumerate(self._temperatures(heat), 1):
            while run.done < steps * stage // TEMPERATURES:
                enough = min(max(good_enough, incumbent.bound * (1 + 1e-11)), 1e300)
                until = min(steps * stage // TEMPERATURES, run.done + LONGEST_SLICE)
                worked = yield from run.anneal(until, temperature, enough)
                if run.best_cost < incumbent.cost:
                    incumbent.offer(run.best_actions(), run.best_cost)
                self.steps += worked
                yield 30 + worked // STEPS_IN_A_MICROSECOND
                if run.best_cost <= enough:
                    return
        if incumbent.actions is None and problem is self.problem:
            goals = run.board.targets[: len(problem.targets)]
            incumbent.unmet = tuple(index for index, target in enumerate(goals) if target.kept_take == NONE)


class _Run:
    """One board, worked on in plain Python until the compiled code is there."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._anneal_compiled: Callable[[Board, int, float, float], None] | None = None

    @property
    def done(self) -> int:
        return int(self.board.status[0].work)

    @property
    def best_cost(self) -> float:
        return float(self.board.status[0].best_cost)

    def best_actions(self) -> list[int]:
        steps = self.board.steps[: self.board.status[0].best_steps]
        return [int(step[-1]) for step in sorted((s.phase, s.stage, s.depth, s.action) for s in steps)]

    def anneal(self, until: int, temperature: float, enough: float) -> Working[int]:
        """Plain Python pauses more often, at no work, so that the turns are the same either way."""
        began = self.done
        for pause in range(began, until, LONGEST_PYTHON_SLICE):
            part = min(pause + LONGEST_PYTHON_SLICE, until)
            if not self._anneal_compiled and (
                kernels := tiers.compiled("anneal", PYTHON_MICROSECONDS_A_STEP * (part - pause))
            ):
                self.board, self._anneal_compiled = kernels.pack(self.board), kernels.anneal
            if self._anneal_compiled:
                self._anneal_compiled(self.board, until, temperature, enough)
                break
            anneal(self.board, part, temperature, enough)
            yield 0
        return self.done - began


def _cover(problem: Problem) -> list[Load]:
    """Events that load a module of each target, and at the end a way out."""
    missing = [{take.module for take in takes} for takes in problem.targets]
    wanted = {min(modules) for modules in missing if modules.isdisjoint(problem.initial)}
    order = []
    for load in sorted(problem.loads, key=lambda load: -len(wanted.intersection(load.modules)) / load.cost):
        if not wanted.isdisjoint(load.modules):
            order.append(load)
            wanted.difference_update(load.modules)
    exits = {link.io for link in problem.links}
    reopeners = [load for load in problem.loads if not exits.isdisjoint(load.modules)]
    if order and reopeners:
        order.append(min(reopeners, key=lambda load: (len(load.modules), load.cost)))
    return order
