"""A brute-force reading of the language's rules. It shares no code with the product, and must stay so.

oracle = Oracle(blueprint, "Base")
oracle.cheapest().cost                       # math.inf where the goal is unreachable
oracle.replay(["extract(A)", "leak(A)"])     # the cost of an attack that works, or an AssertionError
"""

import heapq
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

from tests.blueprint import Draw, Goal

NOWHERE, LEAKED = "<nowhere>", "<leaked>"


class TooLarge(Exception):
    """The search met more states than it was allowed."""


class State(NamedTuple):
    loaded: frozenset[str]
    controlled: frozenset[str]
    tampered: frozenset[str]
    copies: tuple[str, ...]
    """For each secret, in the order of declaration: a slot, NOWHERE or LEAKED."""


class Action(NamedTuple):
    kind: str
    subject: str
    target: str | None
    route: str | None
    step: Callable[[State], State | None]
    """The state after a success, or None where the action does not apply."""

    @property
    def name(self):
        target = f" -> {self.target}" if self.target else ""
        route = f" via {self.route}" if self.route else ""
        return f"{self.kind}({self.subject}{target}{route})"


class Answer(NamedTuple):
    cost: float
    actions: tuple[str, ...] | None


class World:
    """What a design lets an attacker do, whatever the scenario."""

    def __init__(self, blueprint):
        self.blueprint = blueprint
        self.modules = {module.name: module for module in blueprint.modules}
        self.secrets = [module.name for module in blueprint.modules if not module.stateless]
        self.actions = {action.name: action for action in self._every_action()}

    def standing_for(self, names):
        """The modules that these names of modules and tags stand for."""
        return frozenset(m.name for m in self.modules.values() if {m.name, *m.tags} & set(names))

    def modules_in(self, slots):
        return frozenset(module.name for module in self.modules.values() if module.slot in slots)

    def names_for(self, subject):
        module = self.modules.get(subject)
        return (subject, module.slot, *module.tags) if module else (subject,)

    def selected(self, selector):
        return [
            name
            for name, action in self.actions.items()
            if selector.kind in ("any", action.kind)
            and (not selector.subjects or set(selector.subjects) & set(self.names_for(action.subject)))
            and (not selector.targets or action.target in selector.targets)
            and (not selector.routes or action.route in selector.routes)
        ]

    def _every_action(self):
        design = self.blueprint
        for event in design.events:
            yield self._reconfigure(event)
        for module in design.modules:
            yield self._tamper_bitstream(module.name, "storage")
            for updater in design.modules:
                if module.slot in updater.configures:
                    yield self._tamper_bitstream(module.name, updater.name)
            if module.io:
                yield self._tamper_module(module.name, "outside", ())
                yield self._leak(module)
            for network in design.networks:
                if senders := [origin for origin, slot in network.pairs if slot == module.slot]:
                    yield self._tamper_module(module.name, network.name, senders)
            if not module.stateless:
                yield self._extract(module)
                for channel in design.side_channels:
                    for origin, listener in channel.pairs:
                        if origin == module.slot:
                            yield self._eavesdrop(module.name, listener, channel.name)
        for network in design.networks:
            for origin, receiver in network.pairs:
                yield self._transfer(origin, receiver, network.name)

    def _reconfigure(self, event):
        fresh, triggers = frozenset(event.modules), self.standing_for(event.only_by)
        slots = {self.modules[module].slot for module in fresh}
        evicted = self.modules_in(slots)

        def step(state):
            loaded, controlled, tampered, copies = state
            if triggers and not triggers & controlled:
                return None
            copies = tuple([NOWHERE if place in slots else place for place in copies])
            return State(loaded - evicted | fresh, controlled - evicted | fresh & tampered, tampered, copies)

        return Action("reconfigure", event.name, None, None, step)

    def _tamper_bitstream(self, module, route):
        def step(state):
            loaded, controlled, tampered, copies = state
            if module not in tampered and (route == "storage" or route in controlled):
                return State(loaded, controlled, tampered | {module}, copies)
            return None

        return Action("tamper_bitstream", module, None, route, step)

    def _tamper_module(self, module, route, senders):
        neighbours = self.modules_in(senders)

        def step(state):
            loaded, controlled, tampered, copies = state
            if (
                module in loaded
                and module not in controlled
                and (route == "outside" or neighbours & controlled)
            ):
                return State(loaded, controlled | {module}, tampered, copies)
            return None

        return Action("tamper_module", module, None, route, step)

    def _extract(self, module):
        secret = self.secrets.index(module.name)

        def step(state):
            if module.name in state.controlled and state.copies[secret] not in (LEAKED, module.slot):
                return _placed(state, secret, module.slot)
            return None

        return Action("extract", module.name, None, None, step)

    def _eavesdrop(self, module, listener, channel):
        secret, ears = self.secrets.index(module), self.modules_in([listener])

        def step(state):
            if module not in state.loaded or state.copies[secret] == LEAKED:
                return None
            if listener == "outside":
                return _placed(state, secret, LEAKED)
            if ears & state.controlled and state.copies[secret] != listener:
                return _placed(state, secret, listener)
            return None

        return Action("eavesdrop", module, listener, channel, step)

    def _transfer(self, origin, receiver, network):
        senders = self.modules_in([origin])

        def step(state):
            if origin in state.copies and senders & state.controlled:
                return _moved(state, origin, receiver)
            return None

        return Action("transfer", origin, receiver, network, step)

    def _leak(self, module):
        def step(state):
            if module.name in state.controlled and module.slot in state.copies:
                return _moved(state, module.slot, LEAKED)
            return None

        return Action("leak", module.name, None, None, step)


def _placed(state, secret, place):
    loaded, controlled, tampered, copies = state
    return State(loaded, controlled, tampered, (*copies[:secret], place, *copies[secret + 1 :]))


def _moved(state, origin, destination):
    loaded, controlled, tampered, copies = state
    return State(loaded, controlled, tampered, tuple([destination if at == origin else at for at in copies]))


class Oracle(World):
    """One scenario, with any further mitigations in place. `cost` and `success` are by printed action."""

    def __init__(self, blueprint, scenario, mitigations=()):
        super().__init__(blueprint)
        scenarios = {each.name: each for each in blueprint.scenarios}
        lineage = [scenarios[scenario]]
        while lineage[0].parent:
            lineage.insert(0, scenarios[lineage[0].parent])

        in_place = {*mitigations, *(name for each in lineage for name in each.applied)}
        hindering = [rule for each in blueprint.mitigations if each.name in in_place for rule in each.rules]
        self._price(
            [rule for each in lineage for rule in each.rules]
            + [rule for rule in hindering if rule.operator != "+="]
            + [rule for rule in hindering if rule.operator == "+="]
        )

        self.goal = next((each.goal for each in reversed(lineage) if each.goal), Goal())
        self.targets = self.standing_for(self.goal.names or self.modules)
        if self.goal.verb == "leak":
            self.targets &= set(self.secrets)

        loaded = frozenset(next(event.modules for event in blueprint.events if event.name == "evInit"))
        tampered = self.standing_for([name for each in lineage for name in each.tampered])
        self.start = State(loaded, loaded & tampered, tampered, (NOWHERE,) * len(self.secrets))

    def _price(self, rules):
        self.cost = dict.fromkeys(self.actions, 1.0)
        self.success = dict.fromkeys(self.actions, 1.0)
        denied = set()
        for rule in rules:
            selected = self.selected(rule.selector)
            if rule.verb == "deny":
                denied.update(selected)
            elif rule.verb == "allow":
                denied.difference_update(selected)
            else:
                column = self.cost if rule.verb == "cost" else self.success
                column.update({name: _changed(column[name], rule) for name in selected})
        self.success.update(dict.fromkeys(denied, 0.0))
        self.expected_cost = {name: self.cost[name] / p for name, p in self.success.items() if p > 0}

    def reached(self, state):
        if self.goal.verb == "leak":
            won = {secret for secret, at in zip(self.secrets, state.copies, strict=True) if at == LEAKED}
        else:
            won = state.controlled
        return bool(self.targets & won) if self.goal.quantifier == "any" else self.targets <= won

    def successors(self, state):
        """The state after each available action that applies, by its printed name."""
        return {name: after for name in self.expected_cost if (after := self.actions[name].step(state))}

    def replay(self, names):
        state = self.start
        for position, name in enumerate(names, 1):
            assert name in self.expected_cost, f"step {position}, {name}, is not available"
            state = self.actions[name].step(state)
            assert state, f"step {position}, {name}, does not apply"
        assert self.reached(state), "the attack ends short of the goal"
        return math.fsum(self.expected_cost[name] for name in names)

    def cheapest(self, max_states=math.inf, only_goal_secrets=False):
        """Dijkstra over whole states.

        `only_goal_secrets` never takes a secret that the goal does not ask for, which reaches larger designs.
        The cost is the same: such a copy enables only a transfer or leak that moves nothing of use.
        """
        wanted = self.targets if self.goal.verb == "leak" else ()
        moves = [
            (self.actions[name].step, cost, name)
            for name, cost in self.expected_cost.items()
            if not only_goal_secrets
            or self.actions[name].kind not in ("extract", "eavesdrop")
            or self.actions[name].subject in wanted
        ]
        best, order = {self.start: 0.0}, itertools.count(1)
        queue = [(0.0, 0, self.start, None)]
        while queue:
            so_far, _, state, trail = heapq.heappop(queue)
            if so_far > best[state]:
                continue
            if self.reached(state):
                return Answer(so_far, _unwound(trail))
            if len(best) > max_states:
                raise TooLarge
            for step, cost, name in moves:
                if (after := step(state)) and so_far + cost < best.get(after, math.inf):
                    best[after] = so_far + cost
                    heapq.heappush(queue, (so_far + cost, next(order), after, (trail, name)))
        return Answer(math.inf, None)


def _unwound(trail):
    names = []
    while trail:
        trail, name = trail
        names.append(name)
    return tuple(reversed(names))


def _changed(old, rule):
    match rule.operator:
        case "=":
            return rule.value
        case "+=":
            return old + rule.value
        case "*=":
            return old * rule.value
    return _median(rule.value)


def _median(draw):
    match draw:
        case Draw("uniform", (low, high)):
            return (low + high) / 2
        case Draw("loguniform", (low, high)):
            return math.sqrt(low * high)
        case Draw("lognormal", (median, _)):
            return median
        case Draw("beta", (a, 1)):
            return 0.5 ** (1 / a)
        case Draw("triangular", (low, mode, high)) if mode >= (low + high) / 2:
            return low + math.sqrt((high - low) * (mode - low) / 2)
        case Draw("triangular", (low, mode, high)):
            return high - math.sqrt((high - low) * (high - mode) / 2)
    raise ValueError(f"the oracle has no median for {draw}")
