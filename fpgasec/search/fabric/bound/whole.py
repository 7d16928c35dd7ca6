"""A case's program, tightened by what holds of a cheapest attack as a whole."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from fpgasec.model.actions import OUTSIDE
from fpgasec.search.fabric.bound.case import Case
from fpgasec.search.fabric.bound.counting import CountingProgram
from fpgasec.search.fabric.bound.program import ANY_TIME, ONE, ROOT, ZERO, Program, Rank, Sum, grouped, total
from fpgasec.search.fabric.bound.stays import Stretch
from fpgasec.search.fabric.problem import Load, Method, Move, Problem, Take, Way

Uses = list[dict[Move, Sum]]
"""For each stretch, how often each move is made in it."""


def count_moves(problem: Problem, case: Case) -> tuple[Program, Uses]:
    """If the case holds a cheapest attack, that satisfies the program at no more than its own cost."""
    counting = CountingProgram(problem, case)
    _forbid_needless_events(counting)
    if problem.is_leak:
        _cross_slots(counting)
        # The first program is most often the only one, and these rows would slow it.
        for stretch in counting.stretches if case != Case() else ():
            _order_listeners(counting, stretch)
    return counting.program, [stretch.uses for stretch in counting.stretches]


def _overall(counting: CountingProgram, move: Move) -> Sum:
    return total(stretch.uses.get(move, ZERO) for stretch in counting.stretches)


def _cross_slots(counting: CountingProgram) -> None:
    """With time left out, each copy passes slots that are held in full, not a share of each module."""
    program, problem, network = counting.program, counting.problem, counting.program.network()
    sends = grouped((link.origin, _overall(counting, link)) for link in problem.links)
    relaying = {problem.slot_of[module] for module in problem.relays}
    passed = [
        program.flag(ONE if slot in relaying else holds, sends[slot], rank=Rank.OUTLINE)
        for slot, holds in enumerate(counting.holds)
    ]
    for slot, sending in enumerate(passed):
        counting.need_control(("ever", slot, ANY_TIME), ZERO if slot in relaying else sending)
        network.arc(("sent", slot, ANY_TIME), ("slot", slot, ANY_TIME), sending)
        # A cut counts this variable once, so half a hold cannot carry half a copy in each of two stretches.
        for stretch in counting.stretches:
            if sent := stretch.sent.get(slot):
                ends = ("links", slot, stretch.index), ("sent", slot, stretch.index)
                counting.copies.arc(*ends, sending, part=sent, whole=sends[slot])
    for link in problem.links:
        destination = ROOT if link.destination == OUTSIDE else ("slot", link.destination, ANY_TIME)
        network.arc(destination, ("sent", link.origin, ANY_TIME), _overall(counting, link))
    for target, takes in enumerate(problem.targets):
        for take in takes:
            if take.place != OUTSIDE:
                network.arc(
                    ("slot", take.place, ANY_TIME), ("target", target, ANY_TIME), _overall(counting, take)
                )
        network.demand(("target", target, ANY_TIME), counting.made_inside[target])
    _need_listeners(counting, passed, sends, relaying)


def _need_listeners(
    counting: CountingProgram, passed: list[Sum], sends: Mapping[int, Sum], relaying: set[int]
) -> None:
    """Unless a slot's listeners send something, each of its targets needs a stay of its own."""
    program, problem = counting.program, counting.problem
    circles: defaultdict[frozenset[int], dict[int, int]] = defaultdict(dict)
    for (slot, listeners), targets in Counter(
        _listeners(problem, takes) for takes in problem.targets
    ).items():
        if listeners and targets > 1:
            circles[listeners | {slot}][slot] = targets
            heard = total(passed[listener] for listener in listeners)
            # A relay can pass on what the listeners heard without being held at all.
            for stays in (sends[slot],) if slot in relaying else (counting.holds[slot], sends[slot]):
                program.at_most(passed[slot] + ONE * (targets - 1), stays + heard * (targets - 1))
    # Where that is so of each of some slots that hear one another, two of them send, or one for each target.
    for circle, counts in circles.items():
        if counts.keys() == circle:
            fewest, senders = min(counts.values()), total(passed[slot] for slot in counts)
            program.at_most(
                ONE * 2 * (fewest - 1), senders * (fewest - 2) + total(sends[slot] for slot in counts)
            )


def _order_listeners(counting: CountingProgram, stretch: Stretch) -> None:
    """An old stay meets a new one only if the other slot is reloaded first, which cannot hold both ways."""
    program, slot_of = counting.program, counting.problem.slot_of
    listens = [move for move in stretch.uses if isinstance(move, Take) and move.method is Method.LISTEN]
    pairs = {(slot_of[take.module], take.place) for take in listens}
    # For two slots, whether the stretch reloads the one before it reloads the other.
    is_first = {pair: program.flag() for pair in sorted(pairs) if pair[::-1] in pairs}
    for pair, flag in is_first.items():
        program.at_most(flag + is_first[pair[1], pair[0]] if pair[0] < pair[1] else ZERO, ONE)
    for same, other in ((stretch.old, stretch.new), (stretch.new, stretch.old)):
        held = grouped((slot_of[module], stays.held) for module, stays in same.items())
        for take in listens:
            source, listener = slot_of[take.module], take.place
            if take.module in same and (source, listener) in is_first:
                flag = is_first[listener, source] if same is stretch.old else is_first[source, listener]
                otherwise = other[take.module].present if take.module in other else ZERO
                program.at_most(stretch.uses[take], held[listener] + otherwise + flag)


def _listeners(problem: Problem, takes: tuple[Take, ...]) -> tuple[int, frozenset[int]]:
    """A target's slot and the others that can listen to it, if those are all its places."""
    slots = {problem.slot_of[take.module] for take in takes}
    listeners = frozenset(take.place for take in takes if take.method is not Method.EXTRACT)
    return min(slots), listeners if len(slots) == 1 and OUTSIDE not in listeners else frozenset()


def _forbid_needless_events(counting: CountingProgram) -> None:
    """Otherwise a solution could dodge a named event by firing it once more, unnamed."""
    problem, named = counting.problem, counting.case.named
    restarts = [index for index, load in enumerate(named) if problem.is_restart(load)]
    if restarts and set(named[restarts[0]].modules) == set(problem.initial):
        # With nothing gained before it, going back to the start only serves to load a tampered bitstream.
        stored = (r for r in problem.routes if r.way is Way.STORAGE and r.module in problem.initial)
        _need_gain(counting, 0, restarts[0] + 1, total(_overall(counting, route) for route in stored))
    for index, load in enumerate(named):
        following = next((later for later in restarts if later > index), None)
        if index in restarts and (problem.is_leak if following is None else not named[following].only_by):
            _need_gain(counting, index + 1, None if following is None else following + 1)
        else:
            _need_use(counting, index + 1, load)


def _need_gain(counting: CountingProgram, begin: int, end: int | None, otherwise: Sum = ZERO) -> None:
    """These stretches gain something that can outlast a restart: a whole take, or a rewritten bitstream."""
    node = ("gain", begin, ANY_TIME)
    gains = [
        (ROOT, ROOT, otherwise),
        *(gain for each in counting.stretches[begin:end] for gain in each.gains),
    ]
    for holder, place, made in gains:
        counting.spread(holder, node, made)
        counting.copies.arc(place, node, made)
    counting.program.at_most(ONE, total(made for _, _, made in gains))
    counting.need_control(node, ONE)
    counting.copies.demand(node, ONE)


def _need_use(counting: CountingProgram, begin: int, load: Load) -> None:
    """A stay that the event begins is held, is overheard or relays. Otherwise the event is needless."""
    program, problem = counting.program, counting.problem
    audible = [t for takes in problem.targets for t in takes if t.method in (Method.LISTEN, Method.EMANATE)]
    served = ZERO
    for module in load.modules:
        lasting, takes = ONE, [take for take in audible if take.module == module]
        for stretch in counting.stretches[begin:]:
            stays = stretch.old[module]
            use = stays.held + total(stretch.uses.get(take, ZERO) for take in takes)
            use += stays.transfers + stays.leaks if module in problem.relays else ZERO
            served += use if lasting == ONE else program.flag(lasting, use)
            if stretch.is_last or problem.slot_of[module] in stretch.wiped:
                break
            lasting = stays.remains if lasting == ONE else program.flag(lasting, stays.remains)
    program.at_most(ONE, served)
