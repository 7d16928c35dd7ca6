"""An integer program that counts the moves in each stretch of a case, and ignores their order there.

Every constraint holds of some cheapest attack's values, which is all that a lower bound needs. In a stretch,
a module has up to two stays: the one that it starts with, and one that stands for all that begin there.

Variables, each 0 or 1 unless it is a count:

    use[move]           how often the move is made in the stretch; these alone have costs
    present[stay]       for a new stay, the sum of use over the events that load its module
    given[stay]         held from before, or through the bitstream
    broken_into[stay]   so held = given + broken_into, and able = held, or present if the module relays
    extracted, transfers, leaks, remains, ends_held, ends_carrying      for each stay; see `Stays`

Inequalities, for each stretch:

    held <= present                                 given <= tampered, for a new stay
    sum of broken_into = use of the break-ins       for each module
    transfers + leaks <= able                       sum of transfers = use of the links, for each slot
    extracted <= held                               use of an eavesdrop <= present of its source
    carrying, extracted <= transfers + leaks + ends_carrying
    sum of remains <= 1, for each slot              remains of the old stay + use of a reload <= 1
    ends_held <= held, remains                      ends_carrying <= remains

The next stretch's old stays are those that remain, and those that the named event loads. Overall, each target
is taken once, or held at the end; a module has no more takes or break-ins than stays; and the last move is a
leak or an emanation by a stay that remains.

Connection is stated as flows, each of which must fit alone within the variables on its arcs: control from the
attacker to each held stay, a way out for each copy, and a trigger for each event with an `only by`.
"""

from collections import defaultdict

from fpgasec.model.actions import OUTSIDE
from fpgasec.search.fabric.bound.case import Case
from fpgasec.search.fabric.bound.program import (
    ANY_TIME,
    ONE,
    ROOT,
    ZERO,
    Node,
    Program,
    Rank,
    Sum,
    grouped,
    total,
)
from fpgasec.search.fabric.bound.stays import Stays, Stretch, Totals
from fpgasec.search.fabric.problem import NONE, Load, Method, Move, Problem, Route, Take, Way


class CountingProgram:
    """Two networks run through all stretches. Control spreads along one, from the attacker at ROOT.

    The other has its arcs against the copies' direction, with the outside at ROOT. Where events have an
    `only by`, a stay needs both a route and an event, so a third network follows the events.
    """

    def __init__(self, problem: Problem, case: Case) -> None:
        self.problem = problem
        self.case = case
        self.program = program = Program()
        self.control, self.copies = program.network(), program.network()
        self.guarded = {module for load in problem.loads if load.only_by for module in load.modules}
        self.guards = {module for load in problem.loads for module in load.only_by}
        self.helpers = self.guards | {route.origin for route in problem.routes if route.way is Way.UPDATER}
        self.events = program.network() if self.guarded else None
        stored = {route.module: route.cost for route in problem.routes if route.way is Way.STORAGE}
        self.cheap_in_storage = set(stored) - {
            r.module for r in problem.routes if r.cost < stored.get(r.module, 0)
        }
        self.totals = [Totals() for _ in problem.slot_of]
        self.made = [ZERO for _ in problem.targets]
        self.made_inside = [ZERO for _ in problem.targets]
        self.last_moves = ZERO
        self.holds = [ZERO for _ in problem.initial]
        self.stretches: list[Stretch] = []
        self.now = {module: Stays(module, ("old", module, 0), ONE) for module in problem.initial}
        self.start()
        for stretch, banned in enumerate(case.banned):
            self.add_stretch(banned, case.named[stretch] if stretch < len(case.named) else None)
        self.reach_goal()

    def start(self) -> None:
        problem = self.problem
        for module in problem.initial:
            self.totals[module].stays = ONE
        for route in problem.routes:
            if route.way is Way.ASSUMED:
                self.totals[route.module].tampered = ONE
                self.spread(ROOT, ("bitstream", route.module, 0), ONE)
                if route.module in self.now:
                    self.now[route.module].given = ONE
                    self.spread(ROOT, self.now[route.module].node, ONE)

    def spread(self, tail: Node, head: Node, capacity: Sum) -> None:
        self.control.arc(tail, head, capacity)
        if self.events:
            self.events.arc(tail, head, capacity)

    def need_control(self, node: Node, amount: Sum) -> None:
        self.control.demand(node, amount)
        if self.events:
            self.events.demand(node, amount)

    def add_stretch(self, banned: frozenset[Move], named: Load | None) -> None:
        wiped = {self.problem.slot_of[module] for module in named.modules} if named else set()
        stretch = Stretch(len(self.stretches), banned, wiped, named is None, self.now)
        self.stretches.append(stretch)
        self.fire(stretch)
        self.hold(stretch)
        if stretch.index == self.case.opening:
            self.open_up(stretch)
        if self.problem.is_leak:
            self.take(stretch)
            self.send(stretch)
        self.pass_on(stretch, named)

    def use(self, stretch: Stretch, move: Move, most: int, rank: Rank = Rank.DETAIL) -> Sum:
        if not most or move in stretch.banned:
            return ZERO
        used = self.program.count(most, rank, move.cost)
        stretch.uses[move] = stretch.uses.get(move, ZERO) + used
        return used

    def fire(self, stretch: Stretch) -> None:
        """Which modules are loaded at some time in the stretch, and which at its end."""
        program, slot_of = self.program, self.problem.slot_of
        reloads: defaultdict[int, list[Sum]] = defaultdict(list)
        for load in self.problem.loads:
            if fired := self.use(stretch, load, 1, Rank.MEANS):
                for module in load.modules:
                    stays = stretch.new.setdefault(module, Stays(module, ("new", module, stretch.index)))
                    stays.present += fired
                    self.totals[module].stays += fired
                    reloads[slot_of[module]].append(fired)
                if self.events:
                    self.follow_event(stretch, load, fired)
        matter = self.slots_that_matter(stretch)
        for stays in stretch.stays():
            if (slot := slot_of[stays.module]) in matter:
                stays.remains = program.flag(stays.present) if slot in reloads else stays.present
        survivor = grouped((slot_of[module], stays.remains) for module, stays in stretch.old.items())
        newcomer = grouped((slot_of[module], stays.remains) for module, stays in stretch.new.items())
        for slot, events in reloads.items():
            if slot in matter:
                program.at_most(survivor[slot] + newcomer[slot], ONE)
                for fired in events if survivor[slot] else ():
                    program.at_most(survivor[slot] + fired, ONE)

    def slots_that_matter(self, stretch: Stretch) -> set[int]:
        """Those where something can come of what is loaded at the stretch's end."""
        problem = self.problem
        if not stretch.is_last:
            guarding = {problem.slot_of[module] for module in self.guards}
            return set(range(len(problem.initial))) - stretch.wiped | guarding
        takes = (take for takes in problem.targets for take in takes if take.method >= Method.EMANATE)
        exits = {link.origin for link in problem.links if link.io != NONE}
        return exits | {problem.slot_of[take.module] for take in takes}

    def follow_event(self, stretch: Stretch, load: Load, fired: Sum) -> None:
        assert self.events
        node = ("event", load.action, stretch.index)
        for origin in [("module", module, stretch.index) for module in load.only_by] or [ROOT]:
            self.events.arc(origin, node, fired)
        if load.only_by:
            self.events.demand(node, fired)
        for module in load.modules:
            self.events.arc(node, ("loaded", module, stretch.index), fired)

    def hold(self, stretch: Stretch) -> None:
        program, now = self.program, stretch.index
        break_ins: defaultdict[int, Sum] = defaultdict(tuple)
        for route in self.problem.routes:
            if route.way in (Way.ENTRY, Way.NEIGHBOUR):
                used = self.use(stretch, route, len(self.open_to_break_in(stretch, route.module)))
                break_ins[route.module] += used
                origin = ROOT if route.way is Way.ENTRY else ("slot", route.origin, now)
                self.spread(origin, ("break-in", route.module, now), used)
            elif route.way is Way.UPDATER or (route.way is Way.STORAGE and now == 0):
                self.tamper(stretch, route)
        for stays in stretch.new.values():
            stays.given = self.by_bitstream(stays.module, now)
        for stays in stretch.stays():
            module = stays.module
            if break_ins[module] and stays in self.open_to_break_in(stretch, module):
                stays.broken_into = program.flag(rank=Rank.MEANS)
                self.totals[module].break_ins += stays.broken_into
            program.at_most(stays.held, stays.present)
            is_new = stretch.new.get(module) is stays
            if is_new and len(stays.present) > 1:
                program.at_most(stays.held, ONE)
            arc = self.spread
            if self.events and is_new and module in self.guarded:
                self.events.arc(("loaded", module, now), stays.node, stays.held)
                arc = self.control.arc
            arc(("break-in", module, now), stays.node, stays.broken_into)
            if is_new:
                arc(("bitstream", module, now), stays.node, stays.given)
            self.need_control(stays.node, stays.held)
            self.spread(stays.node, ("slot", self.problem.slot_of[module], now), stays.held)
            self.spread(stays.node, ("ever", self.problem.slot_of[module], ANY_TIME), stays.held)
            self.holds[self.problem.slot_of[module]] += stays.held
            if module in self.helpers:
                self.spread(stays.node, ("module", module, now), stays.held)
        for module, used in break_ins.items():
            program.equal(total(stays.broken_into for stays in stretch.stays_of(module)), used)

    def is_quiet(self, stretch: int) -> bool:
        return stretch < (self.case.opening or 0)

    def by_bitstream(self, module: int, stretch: int) -> Sum:
        return ZERO if self.is_quiet(stretch) else self.program.flag(self.totals[module].tampered)

    def open_up(self, stretch: Stretch) -> None:
        """A module just loaded is the first under control, through its bitstream or from outside."""
        modules = self.case.named[stretch.index - 1].modules if stretch.index else self.problem.initial
        entries = {
            route.module: stretch.uses.get(route, ZERO)
            for route in self.problem.routes
            if route.way is Way.ENTRY
        }
        stays = [stretch.old[module] for module in modules]
        ways = (
            each.given + self.program.flag(each.broken_into, entries.get(each.module, ZERO)) for each in stays
        )
        self.program.at_most(ONE, total(ways))

    def open_to_break_in(self, stretch: Stretch, module: int) -> list[Stays]:
        """Where the bitstream is no dearer than any break-in, it can serve for all stays but the first."""
        if self.is_quiet(stretch.index):
            return []
        if module not in self.cheap_in_storage:
            return stretch.stays_of(module)
        return [stretch.old[module]] if module in stretch.old and module in self.problem.initial else []

    def tamper(self, stretch: Stretch, route: Route) -> None:
        """A bitstream in storage can be tampered with at any time, so let that be at the start."""
        used = self.use(stretch, route, 1, Rank.MEANS)
        self.totals[route.module].tampered += used
        bitstream = ("bitstream", route.module, stretch.index)
        if route.way is Way.STORAGE:
            self.spread(ROOT, bitstream, used)
        else:
            self.spread(("module", route.origin, stretch.index), bitstream, used)
            if used:
                update = ("update", route.action, stretch.index)
                self.spread(("module", route.origin, stretch.index), update, used)
                self.need_control(update, used)
                stretch.gains.append((update, ROOT, used))

    def take(self, stretch: Stretch) -> None:
        for target, takes in enumerate(self.problem.targets):
            for take in takes:
                if take.method is Method.EXTRACT:
                    for stays in stretch.stays_of(take.module):
                        stays.extracted = self.make(stretch, target, take, stays.held, stays.node, stays.node)
                    continue
                sources = stretch.stays_of(take.module)
                listener = ("slot", take.place, stretch.index)
                made = self.make(stretch, target, take, total(s.present for s in sources), listener, listener)
                if take.method is Method.EMANATE and stretch.is_last:
                    self.last_moves += self.program.flag(made, total(stays.remains for stays in sources))

    def make(self, stretch: Stretch, target: int, take: Take, need: Sum, holder: Node, place: Node) -> Sum:
        made = self.use(stretch, take, bool(need), Rank.OUTLINE)
        self.program.at_most(made, need)
        self.made[target] += made
        self.totals[take.module].takes += made
        stretch.gains.append((ROOT, ROOT, made) if take.place == OUTSIDE else (holder, place, made))
        if take.place != OUTSIDE:
            self.made_inside[target] += made
            self.spread(holder, ("target", target, ANY_TIME), made)
            self.copies.arc(place, ("target", target, ANY_TIME), made)
        return made

    def send(self, stretch: Stretch) -> None:
        """Every copy has a way to the outside, or lasts into the next stretch."""
        program, copies, now = self.program, self.copies, stretch.index
        links = [link for link in self.problem.links if link not in stretch.banned]
        exits = {link.io: link for link in links if link.io != NONE}
        sending: dict[int, Sum] = {link.origin: ZERO for link in links if link.io == NONE}
        for stays in stretch.stays():
            slot, transfers = self.problem.slot_of[stays.module], ZERO
            able = program.flag(stays.present) if stays.module in self.problem.relays else stays.held
            if slot in sending:
                stays.transfers = transfers = program.count(bool(able))
                sending[slot] += transfers
            if stays.module in exits:
                stays.leaks = self.use(stretch, exits[stays.module], bool(able), Rank.OUTLINE)
            program.at_most(transfers + stays.leaks, able)
            if not stretch.is_last and slot not in stretch.wiped:
                stays.ends_carrying = program.flag(stays.remains)
            copies.arc(("sent", slot, now), stays.node, transfers)
            copies.arc(ROOT, stays.node, stays.leaks)
            copies.arc(stays.node, ("slot", slot, now), able)
            for own in (stays.carrying, stays.extracted):
                program.at_most(own, transfers + stays.leaks + stays.ends_carrying)
            copies.demand(stays.node, stays.extracted)
        sent: defaultdict[int, Sum] = defaultdict(tuple)
        for link in links:
            if link.io == NONE:
                used = self.use(stretch, link, len(sending[link.origin]))
                sent[link.origin] += used
                # `whole` joins this node to the slot's "sent".
                copies.arc(("slot", link.destination, now), ("links", link.origin, now), used)
        for slot, transfers in sending.items():
            program.equal(transfers, sent[slot])
        stretch.sent = sent

    def pass_on(self, stretch: Stretch, named: Load | None) -> None:
        """The stays that the next stretch starts with."""
        program, slot_of, now = self.program, self.problem.slot_of, stretch.index
        self.now = {}
        for stays in stretch.stays():
            module = stays.module
            is_certain = stays.remains == ONE
            if not stretch.is_last or stays.leaks or not self.problem.is_leak:
                stays.ends_held = stays.held if is_certain else program.flag(stays.held, stays.remains)
            if stretch.is_last:
                self.last_moves += program.flag(
                    stays.leaks, stays.remains if module in self.problem.relays else stays.ends_held
                )
            if named and module in named.only_by:
                self.spread(stays.node, ("guard", 0, now), stays.ends_held)
            if stays.remains and slot_of[module] not in stretch.wiped:
                later = self.now.setdefault(module, Stays(module, ("old", module, now + 1)))
                later.present += stays.remains
                later.given += stays.ends_held
                later.carrying += stays.ends_carrying
                self.spread(stays.node, later.node, stays.ends_held)
                self.copies.arc(later.node, stays.node, stays.ends_carrying)
                self.copies.arc(later.node, ("slot", slot_of[module], now), stays.ends_carrying)
        if named is None:
            return
        program.costs[ONE[0]] += named.cost
        if named.only_by:
            self.need_control(("guard", 0, now), ONE)
        for module, totals in enumerate(self.totals):
            if totals.tampered:
                self.spread(("bitstream", module, now), ("bitstream", module, now + 1), ONE)
        for module in named.modules:
            self.totals[module].stays += ONE
            self.now[module] = Stays(
                module, ("old", module, now + 1), ONE, given=self.by_bitstream(module, now + 1)
            )
            self.spread(("bitstream", module, now), self.now[module].node, self.now[module].given)

    def reach_goal(self) -> None:
        program = self.program
        for target, takes in enumerate(self.problem.targets):
            if self.problem.is_leak:
                program.equal(self.made[target], ONE)
                self.need_control(("target", target, ANY_TIME), self.made_inside[target])
                self.copies.demand(("target", target, ANY_TIME), self.made_inside[target])
                continue
            finals = [self.now[take.module] for take in takes if take.module in self.now]
            program.at_most(ONE, total(stays.given for stays in finals))
            for stays in finals:
                self.spread(stays.node, ("target", target, ANY_TIME), stays.given)
            self.need_control(("target", target, ANY_TIME), ONE)
        if self.problem.is_leak:
            # An attack ends with the move that reaches the goal.
            program.at_most(ONE, self.last_moves)
        for totals in self.totals:
            program.at_most(totals.takes, totals.stays)
            program.at_most(totals.break_ins, totals.stays)
