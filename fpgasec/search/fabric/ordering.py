"""Puts the events of a counting program's solution in a likely order, for the annealer to start from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fpgasec.search.fabric.problem import NONE, Link, Load, Method, Move, Problem, Route, Take, Way


class Firing(NamedTuple):
    stretch: int
    load: Load
    harm: float = 0.0
    """Roughly, how many of the other moves it spoils."""
    is_named: bool = False


def order_events(problem: Problem, made: Sequence[Sequence[Move]], named: Sequence[Load]) -> list[Firing]:
    """Play each stretch's moves. When no other applies, fire the event that spoils fewest of the rest."""
    play, order = _Play(problem), list[Firing]()
    for stretch, moves in enumerate(made):
        play.add(moves)
        loads = sorted(
            (move for move in moves if isinstance(move, Load)), key=lambda load: -len(load.modules)
        )
        while loads:
            loads.remove(load := min(loads, key=play.harm))
            order.append(Firing(stretch, load, play.harm(load)))
            play.fire(load)
        for load in named[stretch : stretch + 1]:
            order.append(Firing(stretch, load, is_named=True))
            play.fire(load)
    return order


class _Play:
    def __init__(self, problem: Problem) -> None:
        self.slot_of, self.loaded = problem.slot_of, list(problem.initial)
        self.tampered = {route.module for route in problem.routes if route.way is Way.ASSUMED}
        self.controlled = self.tampered.intersection(self.loaded)
        self.waiting: defaultdict[int, list[Route | Take]] = defaultdict(list)
        """By module, the moves on it that are still to be made."""
        self.relying = Counter[int]()
        """By slot, how many of those need it held."""

    def add(self, moves: Iterable[Move]) -> None:
        for move in moves:
            if not isinstance(move, Load | Link):
                self.waiting[move.module].append(move)
                self.relying[self._helping_slot(move)] += 1
        self._advance()

    def harm(self, load: Load) -> float:
        harm = 1e6 * bool(load.only_by and self.controlled.isdisjoint(load.only_by))
        for module in load.modules:
            old = self.loaded[slot := self.slot_of[module]]
            is_retaken = module in self.tampered or any(
                isinstance(move, Route) and self._is_helped(move) for move in self.waiting[module]
            )
            harm += 3 * len(self.waiting[old]) * (old != module)
            harm += self.relying[slot] * (old in self.controlled and not is_retaken)
            harm += 0.01 * sum(not self._is_helped(move) for move in self.waiting[module])
        return harm

    def fire(self, load: Load) -> None:
        for module in load.modules:
            self.controlled.discard(self.loaded[self.slot_of[module]])
            self.loaded[self.slot_of[module]] = module
        self.controlled.update(self.tampered.intersection(load.modules))
        self._advance()

    def _advance(self) -> None:
        while ready := [move for moves in self.waiting.values() for move in moves if self._applies(move)]:
            for move in filter(self._applies, ready):
                self.waiting[move.module].remove(move)
                self.relying[self._helping_slot(move)] -= 1
                if isinstance(move, Route):
                    (self.tampered if move.way >= Way.STORAGE else self.controlled).add(move.module)

    def _helping_slot(self, move: Route | Take) -> int:
        if isinstance(move, Take):
            return move.place if move.method is Method.LISTEN else NONE
        return self.slot_of[move.origin] if move.way is Way.UPDATER else move.origin

    def _is_helped(self, move: Route | Take) -> bool:
        if isinstance(move, Route) and move.way is Way.UPDATER:
            return move.origin in self.controlled
        return (slot := self._helping_slot(move)) == NONE or self.loaded[slot] in self.controlled

    def _applies(self, move: Route | Take) -> bool:
        is_loaded = self.loaded[self.slot_of[move.module]] == move.module
        if isinstance(move, Route):
            is_open = move.way >= Way.STORAGE or (is_loaded and move.module not in self.controlled)
        else:
            is_open = move.module in self.controlled if move.method is Method.EXTRACT else is_loaded
        return is_open and self._is_helped(move)
