"""Meeting a target by the cheapest addition to the attack on the board, found by path searches in time.

Prices here only steer. A stay's credit is what it cost in the kept attack, which it will probably cost again.
"""

import math

from fpgasec.search.fabric.anneal.board import NEVER, Board, Choice, Stay, Target
from fpgasec.search.fabric.anneal.timeline import (
    EMANATE,
    EXTRACT,
    KEEP,
    NEIGHBOUR,
    STORAGE,
    UPDATER,
    earliest_hold,
    hold_deadline,
    latest_send,
)
from fpgasec.search.fabric.problem import NONE

# With equal credit, the cheaper action should still win.
TIE_BREAK = 0.05
MOST_OPTIONS = 6


def draw(board: Board, below: int) -> int:
    """Xorshift, in arithmetic that Python and Numba agree on."""
    bits = board.status[0].random
    bits ^= bits << 13 & 0xFFFFFFFF
    bits ^= bits >> 17
    bits ^= bits << 5 & 0xFFFFFFFF
    board.status[0].random = bits
    return bits * below >> 32


def _discounted(cost: float, credit: float) -> float:
    return max(cost - credit, 0.0) + TIE_BREAK * cost


def _route_price(board: Board, stay: Stay, route: Choice) -> float:
    if route.kind >= STORAGE:
        if stay.first == 0:
            return math.inf
        if route.paid == board.status[0].mark:
            return 0.0
    return _discounted(route.cost, stay.hold_credit)


def _begin_search(board: Board, start: int, phase: int) -> None:
    status = board.status[0]
    status.visit += 1
    status.queued, status.found = 0, NONE
    _label(board, start, 0.0, phase)


def _label(board: Board, index: int, distance: float, phase: int) -> bool:
    """Enter a stay in the queue, a binary heap, or move it up there, if this way to it is shorter."""
    status, stay, queue = board.status[0], board.stays[index], board.queue
    if stay.visit != status.visit:
        stay.visit, stay.place = status.visit, status.queued
        status.queued += 1
    elif distance >= stay.distance:
        return False
    stay.distance, stay.phase, place = distance, phase, stay.place
    while place and board.stays[queue[place - 1 >> 1]].distance > distance:
        _put(board, queue[place - 1 >> 1], place)
        place = place - 1 >> 1
    _put(board, index, place)
    return True


def _put(board: Board, index: int, place: int) -> None:
    board.queue[place], board.stays[index].place = index, place


def _pop_nearest(board: Board) -> int:
    status, stays, queue = board.status[0], board.stays, board.queue
    status.queued -= 1
    status.work += 2
    nearest, last, place = queue[0], queue[status.queued], 0
    while 2 * place + 1 < status.queued:
        child = 2 * place + 1
        if child + 1 < status.queued and stays[queue[child + 1]].distance < stays[queue[child]].distance:
            child += 1
        if stays[queue[child]].distance >= stays[last].distance:
            break
        _put(board, queue[child], place)
        place = child
    _put(board, last, place)
    return nearest


def _find_hold(board: Board, start: int, deadline: int, best: float) -> float:
    """Search backwards for a way to hold the stay by the deadline, at less than `best`."""
    status, stays = board.status[0], board.stays
    _begin_search(board, start, deadline)
    if stays[start].held_at <= deadline:
        return 0.0
    while status.queued:
        index = _pop_nearest(board)
        stay = stays[index]
        if stay.distance >= best:
            break
        module = board.modules[stay.module]
        status.work += module.end - module.begin
        for by in range(module.begin, module.end):
            route = board.routes[by]
            distance = stay.distance + _route_price(board, stay, route)
            if distance >= best:
                continue
            if route.other == NONE:
                best, status.found, status.found_by, status.found_from = distance, index, by, NONE
                continue
            is_updater = route.kind == UPDATER
            latest = stay.first - 1 if is_updater else stay.phase
            above = board.modules[route.other].slot if is_updater else route.other
            while above != NONE and stays[above].first <= latest:
                parent = stays[above]
                if parent.module == route.other if is_updater else parent.last >= stay.first:
                    if parent.held_at <= latest:
                        best, status.found, status.found_by, status.found_from = distance, index, by, above
                        break
                    if _label(board, above, distance, min(latest, parent.last)):
                        parent.child, parent.child_route = index, by
                above = parent.later
    return best if status.found != NONE else math.inf


def _hold(board: Board, start: int, deadline: int) -> bool:
    if _find_hold(board, start, deadline, math.inf) == math.inf:
        return False
    status = board.status[0]
    index, by, parent = status.found, status.found_by, status.found_from
    while index != NONE:
        stay = board.stays[index]
        stay.route, stay.parent = by, parent
        stay.held_at = earliest_hold(board, stay)
        board.routes[by].paid = status.mark
        index, by, parent = NONE if index == start else stay.child, stay.child_route, index
    return True


def _hold_estimate(board: Board, stay: Stay, sender: int) -> float:
    """The price of holding a stay on a copy's way out, from its sender's slot or with no help at all."""
    module, alone, helped = board.modules[stay.module], math.inf, math.inf
    board.status[0].work += (module.end - module.begin) >> 1
    for by in range(module.begin, module.end):
        route = board.routes[by]
        price = _route_price(board, stay, route)
        if route.other == NONE or (route.kind == NEIGHBOUR and route.other == sender):
            alone = min(alone, price)
        else:
            helped = min(helped, price)
    return min(alone, 2 * helped)


def _find_send(board: Board, start: int, arrival: int, best: float) -> float:
    """Search forwards for a way out for a copy that is in the stay from `arrival`, at less than `best`."""
    status, stays = board.status[0], board.stays
    _begin_search(board, start, arrival)
    if stays[start].sent_at >= arrival:
        return 0.0
    while status.queued:
        index = _pop_nearest(board)
        stay = stays[index]
        if stay.distance >= best:
            break
        slot = board.slots[stay.slot]
        status.work += slot.end - slot.begin
        for by in range(slot.begin, slot.end):
            link = board.links[by]
            distance = stay.distance + _discounted(link.cost, stay.send_credit)
            if distance >= best:
                continue
            if link.module == stay.module:
                best, status.found, status.found_by, status.found_from = distance, index, by, NONE
            below = link.other if link.module == NONE else NONE
            while below != NONE and stays[below].first <= stay.last:
                receiver = stays[below]
                phase = max(stay.phase, receiver.first)
                if receiver.last >= phase:
                    if receiver.sent_at >= phase:
                        best, status.found, status.found_by, status.found_from = distance, index, by, below
                        break
                    further = distance
                    if receiver.held_at == NEVER and not receiver.relays:
                        further += _hold_estimate(board, receiver, stay.slot)
                    elif not receiver.relays:
                        phase = max(phase, receiver.held_at)
                    if further < best and _label(board, below, further, phase):
                        receiver.sender, receiver.sender_link = index, by
                below = receiver.later
    return best if status.found != NONE else math.inf


def _send(board: Board, start: int, arrival: int) -> bool:
    if _find_send(board, start, arrival, math.inf) == math.inf:
        return False
    status, stays, path = board.status[0], board.stays, board.path
    index, by, receiver = status.found, status.found_by, status.found_from
    length, deadline = 0, NEVER if receiver == NONE else stays[receiver].sent_at
    while index != NONE:
        deadline = min(deadline, stays[index].last)
        path[length], board.deadlines[length] = index, deadline
        length += 1
        index = NONE if index == start else stays[index].sender
    for place in range(length - 1, -1, -1):
        if not stays[path[place]].relays and not _hold(board, path[place], board.deadlines[place]):
            return False
    for place in range(length):
        stay = stays[path[place]]
        stay.link, stay.receiver = by, receiver
        stay.sent_at = latest_send(board, stay)
        by, receiver = stay.sender_link, path[place]
    return True


def _option_price(board: Board, take: Choice, source: Stay, holder: int, deadline: int, best: float) -> float:
    price = take.cost
    if take.kind != EMANATE:
        price += _find_hold(board, holder, deadline, best - price)
        if take.kind != KEEP and price < best:
            price += _find_send(board, holder, _arrival(source, board.stays[holder], deadline), best - price)
    return price


def _arrival(source: Stay, holder: Stay, deadline: int) -> int:
    return max(source.first, holder.held_at if holder.held_at <= deadline else holder.first)


def _choose_take(board: Board, target: Target) -> None:
    stays, best, options = board.stays, math.inf, 0
    count = target.end - target.begin
    shift = draw(board, count)
    for turn in range(count):
        which = target.begin + (turn + shift) % count
        take = board.takes[which]
        source = board.modules[take.module].slot
        while source != NONE:
            holder = NONE
            if stays[source].module == take.module:
                holder = source if take.kind in (EXTRACT, EMANATE, KEEP) else take.other
            while holder != NONE:
                deadline = hold_deadline(board, target, take, stays[source], stays[holder])
                if deadline != NONE:
                    price = _option_price(board, take, stays[source], holder, deadline, best)
                    options += best < math.inf
                    if price < best:
                        best, target.take, target.source, target.holder = price, which, source, holder
                holder = NONE if holder == source else stays[holder].later
            source = stays[source].later
        if options >= MOST_OPTIONS:
            return


def meet(board: Board, target: Target) -> bool:
    _choose_take(board, target)
    if target.take == NONE:
        return False
    take, source, holder = board.takes[target.take], board.stays[target.source], board.stays[target.holder]
    if take.kind == EMANATE:
        return True
    deadline = hold_deadline(board, target, take, source, holder)
    return _hold(board, target.holder, deadline) and (
        take.kind == KEEP or _send(board, target.holder, _arrival(source, holder, deadline))
    )
