"""Sets of attacks, told apart by some of the events that they fire."""

from dataclasses import dataclass, replace

from fpgasec.search.fabric.problem import NONE, Load, Move, Problem, Way


@dataclass(frozen=True, slots=True)
class Case:
    """The attacks that fire `named` in this order, and make no banned move in the stretches around them.

    Stretch i ends with `named[i]`, and the last stretch with the goal. With an `opening`, the attacker's
    first control is of a module that the start or the named event has just loaded for that stretch.
    """

    named: tuple[Load, ...] = ()
    banned: tuple[frozenset[Move], ...] = (frozenset(),)
    opening: int | None = None

    def banning(self, stretch: int, moves: frozenset[Move]) -> "Case":
        return replace(
            self, banned=(*self.banned[:stretch], self.banned[stretch] | moves, *self.banned[stretch + 1 :])
        )

    def naming(self, stretch: int, load: Load) -> "Case":
        """Cut the stretch in two at a firing of the event."""
        return Case(
            (*self.named[:stretch], load, *self.named[stretch:]),
            (*self.banned[: stretch + 1], *self.banned[stretch:]),
            None if self.opening is None else self.opening + (stretch < self.opening),
        )

    def split_on_event(self, stretch: int, load: Load) -> tuple["Case", "Case"]:
        """Either the event fires in the stretch, a first time, or it does not."""
        only = frozenset([load])
        return self.naming(stretch, load).banning(stretch, only), self.banning(stretch, only)

    def split_on_opening(self, problem: Problem) -> list["Case"]:
        """For a case with no named event: where the first control comes from, if there is any.

        It needs no earlier control, so it might as well be taken as soon as its module is loaded.
        """
        unaided = {r.module for r in problem.routes if r.origin == NONE and r not in self.banned[0]}
        loads = (
            load
            for load in problem.loads
            if not load.only_by and load not in self.banned[0] and not unaided.isdisjoint(load.modules)
        )
        aided = frozenset(route for route in problem.routes if route.way is not Way.ASSUMED)
        return [
            replace(self, opening=0),
            *(replace(self.naming(0, load), opening=1) for load in loads),
            self.banning(0, aided),
        ]
