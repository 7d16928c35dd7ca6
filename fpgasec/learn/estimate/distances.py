"""A cost that no thrifty attack from a state is below. It looks at the one state, and tries no actions.

Some costs add up, since no action can serve two of them: each wanted module is controlled, its secret is
extracted and leaves the slot, or else it is overheard; each carrying slot is emptied; and events load what is
wanted. The rest is shared between targets, so only the dearest target's counts: gaining access to it, and
carrying its copy to a leak. Both are distances between slots, at prices less what was counted before.
"""

from typing import Any

import numpy as np

from fpgasec.jit.kernels import helper, lean_kernel
from fpgasec.learn.dynamics import Words, read
from fpgasec.learn.estimate.topology import Topology
from fpgasec.mdp.layout import NOWHERE

INF = np.inf


@lean_kernel
def estimate_by_distances(topology: Topology, state: Words) -> float:
    """The cost, which is infinite where the goal is out of reach."""
    for index in range(len(topology.slots) - 1):
        slot = topology.slots[index]
        slot.held = read(state, slot.held_at, 1)
        slot.carrying = read(state, topology.carrying + index, 1)
    for event in topology.events:
        event.left = event.cost
    counted = _count_own_costs(topology, state)
    work = topology.work
    work[0] = 24 * len(topology.modules)
    if counted == INF:
        return INF
    stranded = 0.0
    if _has_lost_an_exit(topology):
        _price_slots(topology, np.bool_(False))
        work[0] += _settle_routes(topology) * 3 * len(topology.links) + 8 * len(topology.modules)
        for module in topology.modules:
            slot = topology.slots[module.slot]
            if module.loaded & slot.carrying:
                stranded = max(stranded, min(module.leak, slot.onward) - module.leave)
    _price_slots(topology, np.bool_(True))
    work[0] += _settle_access(topology) * (len(topology.ways) + 2 * len(topology.modules))
    work[0] += _settle_routes(topology) * 3 * len(topology.links)
    return counted + max(stranded, _shared_cost(topology))


@helper
def _has_lost_an_exit(topology: Topology) -> bool:
    """Whether only a restart could bring an exit back, which would wipe the copies that are on their way."""
    lost = carrying = False
    for module in topology.modules:
        lost |= module.needs_restart & (not module.loaded) & (module.leak < INF)
        carrying |= topology.slots[module.slot].carrying
    return lost & carrying


@helper
def _count_own_costs(topology: Topology, state: Words) -> float:
    """Sum what each module needs for itself. `paid` is the part of that which goes to controlling it.

    A loaded module is charged a `reload` where that, with its bitstream, would be the cheapest means.
    """
    total = 0.0
    for index in topology.load_order:
        module = topology.modules[index]
        slot = topology.slots[module.slot]
        loaded = read(state, slot.loaded_at, slot.loaded_mask) == module.position
        controlled, carrying = loaded & slot.held, loaded & slot.carrying
        module.loaded, module.tampered = loaded, read(state, module.tampered_at, 1)
        met = read(state, module.copy_at, topology.place_mask) != NOWHERE if topology.leaks else controlled
        module.wanted = module.target & (not met)
        break_in = 0.0 if controlled else module.break_in
        bitstream = 0.0 if module.tampered else module.bitstream
        module.paid, module.reload, module.own = 0.0, 0.0, min(break_in, bitstream)
        if carrying:
            total += break_in + module.leave
            module.paid, module.own, break_in = break_in, 0.0, 0.0
        if module.wanted & topology.needs_all:
            taking = module.extract + (0.0 if carrying else module.leave) if topology.leaks else 0.0
            least = min(module.own + taking, module.overhear)
            if least == INF:
                return INF
            # Each module claims what the others have left of the events that load it.
            load = min(break_in + taking, module.overhear) - least if loaded else INF
            for row in range(module.loads, module.triggers):
                load = min(load, topology.events[topology.ways[row].by].left)
            if load == INF:
                return INF
            for row in range(module.loads, module.triggers):
                topology.events[topology.ways[row].by].left -= load
            total += least + load
            module.reload = load if loaded else 0.0
            module.paid += module.own + module.reload
    return total


@helper
def _price_slots(topology: Topology, may_restart: np.bool_) -> None:
    """What it costs to pass a copy through each slot, with the means to hold it and, `bare`, without."""
    slots, first_module = topology.slots, len(topology.slots)
    for index in range(len(slots) - 1):
        slot = slots[index]
        slot.toll = slot.bare_toll = slot.onward = slot.bare_onward = slot.route = slot.bare_route = INF
        topology.reach[index] = 0.0 if slot.held else INF
    for index in range(len(topology.modules)):
        module = topology.modules[index]
        slot = slots[module.slot]
        topology.reach[first_module + index] = 0.0 if module.loaded & slot.held else INF
        share = INF
        for row in range(module.loads, module.triggers):
            event = topology.events[topology.ways[row].by]
            share = min(share, event.left / event.size)
        module.share = share
        if (
            module.own < INF
            and module.leave < INF
            and (may_restart or module.loaded or not module.needs_restart)
        ):
            if module.wanted & topology.needs_all | module.loaded & slot.carrying:
                toll = bare_toll = -module.leave
            else:
                toll, bare_toll = module.own + share, 0.0
                if module.loaded:
                    toll = 0.0 if slot.held else min(toll, module.break_in)
            slot.toll, slot.bare_toll = min(slot.toll, toll), min(slot.bare_toll, bare_toll)
            slot.route = min(slot.route, toll + module.leak)
            slot.bare_route = min(slot.bare_route, bare_toll + module.leak)


@helper
def _trigger_cost(ways: Any, reach: Any, module: Any) -> float:
    cost = INF
    for row in range(module.triggers, module.break_ins):
        cost = min(cost, reach[ways[row].by])
    return cost


@helper
def _settle_access(topology: Topology) -> int:
    """What controlling each module and holding each slot costs beyond what is paid. Returns the sweeps."""
    reach, ways, count = topology.reach, topology.ways, len(topology.modules)
    sweeps, changed = 0, True
    while changed:
        changed = False
        for turn in range(count):
            index = np.uint64(count - 1 - turn if sweeps & 1 else turn)
            module, own_row = topology.modules[index], index + np.uint64(len(topology.slots))
            if reach[own_row] == 0 or module.paid == INF:
                continue
            trigger = _trigger_cost(ways, reach, module)
            cost = module.share + trigger if module.tampered else INF
            for row in range(module.break_ins, module.overhears):
                way = ways[row]
                if module.loaded & (row < module.bitstreams):
                    before = reach[way.by]
                else:
                    before = module.share + max(reach[way.by], trigger)
                cost = min(cost, max(way.cost - module.paid, 0.0) + before)
            if cost < reach[own_row]:
                reach[own_row], changed = cost, True
                reach[module.slot] = min(reach[module.slot], cost)
        sweeps += 1
    return sweeps


@helper
def _settle_routes(topology: Topology) -> int:
    """What it costs to carry a copy out from each slot: all the `route`, or from its first link `onward`."""
    sweeps, changed = 0, topology.leaks != 0
    while changed:
        changed = False
        for link in topology.links:
            slot, target = topology.slots[link.origin], topology.slots[link.target]
            onward, bare_onward = link.cost + target.route, link.cost + target.bare_route
            if (onward < slot.onward) | (bare_onward < slot.bare_onward):
                slot.onward, slot.bare_onward = min(slot.onward, onward), min(slot.bare_onward, bare_onward)
                # Adding the toll to the link first keeps rounding from making a cycle look negative.
                slot.route = min(slot.route, slot.toll + link.cost + target.route)
                slot.bare_route = min(slot.bare_route, slot.bare_toll + link.cost + target.bare_route)
                changed = True
        sweeps += 1
    return sweeps


@helper
def _shared_cost(topology: Topology) -> float:
    """Beyond what is counted, the cost of the dearest target or, where any will do, of the cheapest."""
    dearest, cheapest, carries = 0.0, INF, False
    for index in range(len(topology.modules)):
        module = topology.modules[index]
        slot = topology.slots[module.slot]
        carrying = module.loaded & slot.carrying
        access = topology.reach[len(topology.slots) + index]
        way_out = max(min(module.leak, slot.onward), access + min(module.leak, slot.bare_onward))
        if carrying:
            dearest, carries = max(dearest, way_out - module.leave), True
        if module.wanted:
            cost = access
            if topology.leaks:
                control = module.own if topology.needs_all else 0.0
                counted = min(
                    control + (module.extract + (0.0 if carrying else module.leave)), module.overhear
                )
                cost = control + (module.extract + (way_out - module.leave if carrying else way_out))
                cost = min(cost, _overhearing_cost(topology, module) - module.reload)
                cost -= counted if topology.needs_all else 0.0
            cheapest = min(cheapest, cost)
            if topology.needs_all:
                dearest = max(dearest, cost)
    return dearest if topology.needs_all or carries else cheapest


@helper
def _overhearing_cost(topology: Topology, module: Any) -> float:
    cost = INF
    for row in range(module.overhears, module.end):
        way = topology.ways[row]
        listener = topology.slots[way.by]
        loading = (
            0.0 if module.loaded else module.share + _trigger_cost(topology.ways, topology.reach, module)
        )
        access = max(loading, topology.reach[way.by])
        cost = min(cost, way.cost + max(listener.route, access + listener.bare_route))
    return cost
