"""What is left of an attack after its events have been changed, and what that costs."""

from fpgasec.search.fabric.anneal.board import NEVER, Board, Choice, Stay, Target
from fpgasec.search.fabric.problem import NONE, Method, Way

ASSUMED, ENTRY, NEIGHBOUR, STORAGE, UPDATER = map(int, Way)
EXTRACT, LISTEN, EMANATE, KEEP = map(int, Method)


def lay_out_stays(board: Board) -> None:
    """Work out each stay's phases from the order, and give it its choices in the kept attack."""
    status, stays = board.status[0], board.stays
    for index in range(status.live):
        stay = stays[board.live[index]]
        stay.first = NONE
        board.firings[stay.firing].position = NONE
    live = 0
    for phase in range(status.length + 1):
        firing = board.firings[board.order[phase - 1] if phase else 0]
        firing.position = phase - 1
        for index in range(firing.begin, firing.end):
            stay = stays[index]
            slot = board.slots[stay.slot]
            if phase:
                stays[slot.latest].last = phase - 1
                stays[slot.latest].later = index
            slot.latest = index
            stay.first, stay.last, stay.later = phase, status.length, NONE
            stay.route, stay.parent = stay.kept_route, stay.kept_parent
            stay.link, stay.receiver = stay.kept_link, stay.kept_receiver
            stay.hold_credit = board.routes[stay.route].cost if stay.route != NONE else 0.0
            stay.send_credit = board.links[stay.link].cost if stay.link != NONE else 0.0
            board.live[live] = index
            live += 1
    status.live = live
    status.work += live + (len(board.targets) >> 2)
    for target in board.targets:
        target.take, target.source, target.holder = target.kept_take, target.kept_source, target.kept_holder


def keep(board: Board) -> None:
    """Make the attack on the board the one that the next change starts from."""
    status = board.status[0]
    for position in range(status.kept_length):
        firing = board.firings[board.kept_order[position]]
        for index in range(firing.begin, firing.end):
            board.stays[index].kept_route = board.stays[index].kept_link = NONE
    for position in range(status.length):
        board.kept_order[position] = board.order[position]
    status.kept_length = status.length
    for index in range(status.live):
        stay = board.stays[board.live[index]]
        stay.kept_route, stay.kept_parent = stay.route, stay.parent
        stay.kept_link, stay.kept_receiver = stay.link, stay.receiver
    for target in board.targets:
        target.kept_take, target.kept_source, target.kept_holder = target.take, target.source, target.holder


def earliest_hold(board: Board, stay: Stay) -> int:
    """When the stay's route takes effect, given when its parent is held."""
    way = board.routes[stay.route].kind
    if stay.parent == NONE:
        return stay.first
    parent = board.stays[stay.parent]
    if parent.first == NONE:
        return NEVER
    if way == UPDATER:
        return stay.first if parent.held_at < stay.first else NEVER
    phase = max(stay.first, parent.held_at)
    return phase if phase <= min(stay.last, parent.last) else NEVER


def latest_send(board: Board, stay: Stay) -> int:
    """When the stay must send at the latest, given when its receiver does."""
    able_at = stay.first if stay.relays else stay.held_at
    if stay.receiver == NONE:
        return stay.last if able_at != NEVER else NONE
    receiver = board.stays[stay.receiver]
    phase = min(stay.last, receiver.sent_at)
    return phase if receiver.first != NONE and phase >= max(able_at, receiver.first) else NONE


def time_forests(board: Board) -> None:
    """Time every route and link, each after the one that it depends on, and drop those that fail."""
    status, stays, path = board.status[0], board.stays, board.path
    for sending in range(2):
        status.visit += 1
        for start in range(status.live):
            index, depth = board.live[start], 0
            while index != NONE and stays[index].visit != status.visit and stays[index].first != NONE:
                stay = stays[index]
                stay.visit = status.visit
                path[depth] = index
                depth += 1
                if sending:
                    stay.sent_at = NONE
                    index = stay.receiver if stay.link != NONE else NONE
                else:
                    stay.held_at = NEVER
                    index = stay.parent if stay.route != NONE else NONE
            for level in range(depth - 1, -1, -1):
                stay = stays[path[level]]
                if sending and stay.link != NONE:
                    stay.sent_at = latest_send(board, stay)
                elif not sending and stay.route != NONE:
                    stay.held_at = earliest_hold(board, stay)


def due_phase(board: Board, target: Target) -> int:
    """The phase in which a module is to be under control for the target, or NONE if it is not in play."""
    return board.status[0].length if target.firing == NONE else board.firings[target.firing].position


def hold_deadline(board: Board, target: Target, take: Choice, source: Stay, holder: Stay) -> int:
    """The last phase in which the holder can make the take, or NONE if the two never can."""
    opens, closes = max(source.first, holder.first), min(source.last, holder.last)
    if take.kind == KEEP:
        phase = due_phase(board, target)
        return phase if opens <= phase <= closes else NONE
    return closes if opens <= closes else NONE


def is_met(board: Board, target: Target) -> bool:
    if target.take == NONE:
        return False
    take, source, holder = board.takes[target.take], board.stays[target.source], board.stays[target.holder]
    if source.first == NONE or holder.first == NONE:
        return False
    return take.kind == EMANATE or (
        holder.held_at <= hold_deadline(board, target, take, source, holder)
        and (take.kind == KEEP or holder.sent_at >= max(source.first, holder.held_at))
    )


def _charge_hold(board: Board, index: int) -> float:
    mark, cost = board.status[0].mark, 0.0
    while index != NONE and board.stays[index].hold_mark != mark:
        stay = board.stays[index]
        stay.hold_mark = mark
        route = board.routes[stay.route]
        if route.kind < STORAGE or route.paid != mark:
            cost += route.cost
        route.paid = mark
        index = stay.parent
    return cost


def charge(board: Board) -> float:
    """Sum what the targets that are met rely on, and clear away the rest."""
    status, stays = board.status[0], board.stays
    status.mark += 1
    cost = 0.0
    for position in range(status.length):
        cost += board.firings[board.order[position]].cost
    for target in board.targets:
        if not is_met(board, target):
            target.take = NONE
            continue
        take, index = board.takes[target.take], target.holder
        cost += take.cost
        if take.kind != EMANATE:
            cost += _charge_hold(board, index)
        if take.kind != EMANATE and take.kind != KEEP:
            while index != NONE and stays[index].send_mark != status.mark:
                stays[index].send_mark = status.mark
                cost += board.links[stays[index].link].cost
                cost += 0.0 if stays[index].relays else _charge_hold(board, index)
                index = stays[index].receiver
    for index in range(status.live):
        stay = stays[board.live[index]]
        if stay.hold_mark != status.mark:
            stay.route, stay.held_at = NONE, NEVER
        if stay.send_mark != status.mark:
            stay.link, stay.sent_at = NONE, NONE
    return cost


def _add_step(board: Board, phase: int, stage: int, depth: int, action: int) -> None:
    step = board.steps[board.status[0].best_steps]
    step.phase, step.stage, step.depth, step.action = phase, stage, depth, action
    board.status[0].best_steps += action != NONE


def record_best(board: Board) -> None:
    """Within a phase come break-ins, then bitstreams, takes, sends and last the next event."""
    status, stays = board.status[0], board.stays
    status.best_cost, status.best_steps = status.cost, 0
    for index in range(status.live):
        stay = stays[board.live[index]]
        if stay.route != NONE:
            route = board.routes[stay.route]
            if route.kind == UPDATER:
                _add_step(board, stays[stay.parent].held_at, 1, 0, route.action)
            elif route.kind == STORAGE:
                _add_step(board, stay.first - 1, 1, 0, route.action)
            else:
                depth, above = 0, stay.parent
                while above != NONE:
                    depth, above = depth + 1, stays[above].parent
                _add_step(board, stay.held_at, 0, depth, route.action)
        if stay.link != NONE:
            depth, below = 0, stay.receiver
            while below != NONE:
                depth, below = depth - 1, stays[below].receiver
            _add_step(board, stay.sent_at, 3, depth, board.links[stay.link].action)
    for target in board.targets:
        if target.take != NONE:
            take = board.takes[target.take]
            ready = 0 if take.kind == EMANATE else stays[target.holder].held_at
            _add_step(board, max(stays[target.source].first, ready), 2, 0, take.action)
    for position in range(status.length):
        _add_step(board, position, 4, 0, board.firings[board.order[position]].action)
