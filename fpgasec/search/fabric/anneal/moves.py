"""The annealing loop: change the events or tear up a part of the attack, repair it, and keep it or not."""

import math

from fpgasec.search.fabric.anneal.board import Board, Owner
from fpgasec.search.fabric.anneal.repair import draw, meet
from fpgasec.search.fabric.anneal.timeline import (
    STORAGE,
    UPDATER,
    charge,
    due_phase,
    keep,
    lay_out_stays,
    record_best,
    time_forests,
)
from fpgasec.search.fabric.problem import NONE

# In steps. A huge design's first attack is thus built over many moves, with pauses between them.
LONGEST_REPAIR = 200_000


def _insert(board: Board, position: int, firing: int) -> None:
    status = board.status[0]
    for later in range(status.length, position, -1):
        board.order[later] = board.order[later - 1]
    board.order[position] = firing
    status.length += 1


def _remove(board: Board, position: int) -> int:
    status, firing = board.status[0], board.order[position]
    status.length -= 1
    for later in range(position, status.length):
        board.order[later] = board.order[later + 1]
    return firing


def _is_fired(board: Board, firing: int) -> bool:
    for position in range(board.status[0].length):  # noqa: SIM110 (Numba has no generator expressions)
        if board.order[position] == firing:
            return True
    return False


def _fire_a_loader(board: Board, owner: Owner, position: int) -> int:
    """Add some event that loads the module or slot, and return its firing."""
    if owner.loaders_end > owner.loaders_begin:
        event = board.firings[
            board.loaders[owner.loaders_begin + draw(board, owner.loaders_end - owner.loaders_begin)]
        ]
        for firing in range(event.twins_begin, event.twins_end):
            if not _is_fired(board, firing):
                _insert(board, position, firing)
                return firing
    return NONE


def _is_loaded(board: Board, module: int) -> bool:
    owner = board.modules[module]
    for place in range(owner.loaders_begin, owner.loaders_end):
        event = board.firings[board.loaders[place]]
        for firing in range(event.twins_begin, event.twins_end):
            if _is_fired(board, firing):
                return True
    return board.stays[owner.slot].module == module


def _drop_event(board: Board, position: int) -> int:
    """Remove a firing, and load by other events the modules that the attack used it for."""
    dropped = _remove(board, position)
    for index in range(board.firings[dropped].begin, board.firings[dropped].end):
        stay = board.stays[index]
        if stay.kept_route != NONE and not _is_loaded(board, stay.module) and draw(board, 4):
            anywhere = draw(board, board.status[0].length + 1)
            _fire_a_loader(board, board.modules[stay.module], position if draw(board, 3) else anywhere)
    return dropped


def _slot_in_play(board: Board) -> int:
    """A slot of a target, or one that the attack holds, or a neighbour of such a one."""
    status = board.status[0]
    slot = board.modules[_module_in_demand(board)].slot
    for _ in range(8):
        stay = board.stays[board.live[draw(board, status.live)]]
        if stay.kept_route != NONE:
            slot = stay.slot
            break
    owner = board.slots[slot]
    if owner.end > owner.begin and draw(board, 3) == 0:
        link = board.links[owner.begin + draw(board, owner.end - owner.begin)]
        if link.module == NONE:
            return link.other
    return slot


def _module_in_demand(board: Board) -> int:
    """A module that would serve some target, an unmet one if there is any."""
    count = len(board.targets)
    shift = draw(board, count)
    target = board.targets[shift % board.status[0].goals]
    for turn in range(count if board.status[0].unmet else 0):
        other = board.targets[(shift + turn) % count]
        if other.kept_take == NONE and (other.firing == NONE or _is_fired(board, other.firing)):
            target = other
            break
    return board.takes[target.begin + draw(board, target.end - target.begin)].module


def _add_event(board: Board) -> int:
    length, choice = board.status[0].length, draw(board, 8)
    position = draw(board, length + 1)
    if choice < 4:
        return _fire_a_loader(board, board.slots[_slot_in_play(board)], position)
    if choice < 6 or len(board.exits) == 0:
        return _fire_a_loader(board, board.modules[_module_in_demand(board)], position)
    io = board.exits[draw(board, len(board.exits))]
    return _fire_a_loader(board, board.modules[io], length if choice == 7 else position)


def _loads_slot(board: Board, firing: int, slot: int) -> bool:
    index = board.firings[firing].begin
    while index < board.firings[firing].end and board.stays[index].slot != slot:
        index += 1
    return index < board.firings[firing].end


def _make_last(board: Board, position: int) -> int:
    """Find a held stay from here on, and fire its slot's later events before it, so that it lasts."""
    for early in range(position, board.status[0].length):
        firing = board.order[early]
        for index in range(board.firings[firing].begin, board.firings[firing].end):
            if board.stays[index].kept_route != NONE:
                moved = 0
                for late in range(early + 1, board.status[0].length):
                    if _loads_slot(board, board.order[late], board.stays[index].slot):
                        _insert(board, early + moved, _remove(board, late))
                        moved += 1
                return firing
    return NONE


def _change_order(board: Board) -> int:
    """Make one random change to the events, or none, and return the firing at the heart of it."""
    length, choice = board.status[0].length, draw(board, 100)
    position = draw(board, length)
    if choice >= 98:
        return _make_last(board, position)
    if choice < 45 and length > 1:
        firing = _remove(board, position)
        near = min(max(position + draw(board, 7) - 3, 0), length - 1)
        _insert(board, near if choice < 10 else draw(board, length), firing)
        return firing
    if choice < 50 and length > 2:
        firing, size = board.order[position], 2 + draw(board, min(length - 2, 8))
        position, goal = min(position, length - size), draw(board, length - size + 1)
        for offset in range(size):
            if goal < position:
                _insert(board, goal + offset, _remove(board, position + offset))
            else:
                _insert(board, goal + size - 1, _remove(board, position))
        return firing
    if choice < 68 and length:
        return _drop_event(board, position)
    if choice < 82:
        if choice < 72 and length:
            _drop_event(board, position)
        return _add_event(board)
    return NONE


def _tear_up_slot(board: Board, index: int, share: int) -> None:
    """Forget the choices of one in `share` of the slot's stays."""
    while index != NONE:
        stay = board.stays[index]
        if draw(board, share) == 0:
            choice = draw(board, 4)
            stay.link = NONE
            if choice:
                stay.route = NONE
            if choice == 3:
                stay.hold_credit, stay.send_credit = -stay.hold_credit, -stay.send_credit
        index = stay.later


def _flip_bitstream(board: Board) -> None:
    """A tampered bitstream pays off over several stays, which one repair at a time cannot see."""
    status = board.status[0]
    chosen = board.stays[board.live[draw(board, status.live)]]
    owner, by_storage = board.modules[chosen.module], NONE
    for by in range(owner.begin, owner.end):
        if board.routes[by].kind == STORAGE and by != chosen.route:
            by_storage = by
    index = chosen.slot
    while index != NONE:
        stay = board.stays[index]
        if stay.module == chosen.module and stay.first:
            stay.route, stay.parent, stay.link = by_storage, NONE, NONE
            stay.hold_credit = math.inf if by_storage != NONE else 0.0
        index = stay.later


def _tear_up_dear_routes(board: Board) -> None:
    """A newly held updater can make routes cheaper far from its own slot."""
    for place in range(board.status[0].live):
        stay = board.stays[board.live[place]]
        if stay.route != NONE:
            owner = board.modules[stay.module]
            for by in range(owner.begin, owner.end):
                route = board.routes[by]
                if route.kind == UPDATER and route.cost < stay.hold_credit and stay.first:
                    stay.route = NONE
                    break


def _tear_up(board: Board, changed: int) -> None:
    if draw(board, 24) == 0:
        _tear_up_dear_routes(board)
    choice = draw(board, 10)
    if changed != NONE:
        if choice < 5:
            for index in range(board.firings[changed].begin, board.firings[changed].end):
                _tear_up_slot(board, board.stays[index].slot, 2)
        return
    if choice == 0:
        _flip_bitstream(board)
        return
    for _ in range(1 + draw(board, 3)):
        _tear_up_slot(board, _slot_in_play(board), 1 + draw(board, 2))
    if choice < 5:
        lure = _slot_in_play(board)
        while board.stays[lure].later != NONE and draw(board, 2):
            lure = board.stays[lure].later
        board.stays[lure].hold_credit = board.stays[lure].send_credit = math.inf


def _repair(board: Board) -> int:
    """Meet the unmet targets in random order, and count those that stay so, as far as one too many."""
    pending = 0
    for index in range(len(board.targets)):
        target = board.targets[index]
        if target.take == NONE and due_phase(board, target) != NONE:
            place = draw(board, pending + 1)
            board.pending[pending] = board.pending[place]
            board.pending[place] = index
            pending += 1
    unmet, give_up_at = 0, board.status[0].work + LONGEST_REPAIR
    for place in range(pending):
        target = board.targets[board.pending[place]]
        if board.status[0].work > give_up_at or not meet(board, target):
            target.take = NONE
            unmet += 1
            if unmet > board.status[0].unmet:
                break
    return unmet


def anneal(board: Board, until: int, temperature: float, good_enough: float) -> None:
    """Try changes until the count of work reaches `until`, or an attack costs `good_enough` or less."""
    status = board.status[0]
    while status.work < until and status.best_cost > good_enough:
        status.length = status.kept_length
        for position in range(status.length):
            board.order[position] = board.kept_order[position]
        is_fresh = status.unmet > len(board.targets)
        changed = NONE if is_fresh else _change_order(board)
        lay_out_stays(board)
        if not is_fresh:
            _tear_up(board, changed)
        time_forests(board)
        charge(board)
        unmet = _repair(board)
        if unmet > status.unmet:
            continue
        cost = charge(board)
        slack = -temperature * math.log((1 + draw(board, 1 << 20)) / (1 << 20))
        # Until every target is met, an event that seems wasted may be half of the way there.
        if unmet < status.unmet or cost <= status.cost + slack or (unmet and draw(board, 16) == 0):
            status.unmet, status.cost = unmet, cost
            keep(board)
            if not unmet and cost < status.best_cost * (1 - 1e-12):
                record_best(board)
