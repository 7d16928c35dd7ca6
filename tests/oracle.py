"""A brute-force reading of the language's rules. It shares no code with the product, and must stay so.

oracle = Oracle(blueprint, "Base")
oracle.cheapest().cost                       # math.inf where the goal is unreachable
oracle.replay(["extract(A)", "leak(A)"])     # the cost of an attack that works, or an AssertionError

Callers see a `State` of names. Inside, a state is the set of facts that are true, kept as the bits of an int.
"""

import heapq
import itertools
import math
from typing import NamedTuple

from tests.blueprint import Draw, Goal, pairs_of
from tests.names import Names

NOWHERE, LEAKED = "<nowhere>", "<leaked>"


class TooLarge(Exception):
    """The search met more states than it was allowed."""


class State(NamedTuple):
    loaded: frozenset[str]
    controlled: frozenset[str]
    tampered: frozenset[str]
    copies: tuple[str, ...]
    """For each of `World.secrets`: a slot, NOWHERE or LEAKED."""
    acquired: frozenset[str] = frozenset()


class Move(NamedTuple):
    """When an action applies and what it does. Each int but `shift` is a set of facts."""

    requires: tuple[int, ...] = ()
    """One fact of each of these is true."""
    forbids: int = 0
    clears: int = 0
    sets: int = 0
    passes: int = 0
    """Each of these that is true makes true the fact `shift` bits above it."""
    shift: int = 0

    def applies(self, facts):
        return not facts & self.forbids and all(facts & one_of for one_of in self.requires)

    def after(self, facts):
        passed = facts & self.passes
        passed = passed << self.shift if self.shift > 0 else passed >> -self.shift
        return facts & ~self.clears | self.sets | passed


class Action(NamedTuple):
    kind: str
    subject: str
    """For an action that takes a secret, its holder."""
    target: str | None
    route: str | None
    move: Move
    secret: str | None = None

    @property
    def name(self):
        secret = f"{self.secret} in " if self.secret not in (None, self.subject) else ""
        target = f" -> {self.target}" if self.target else ""
        route = f" via {self.route}" if self.route else ""
        return f"{self.kind}({secret}{self.subject}{target}{route})"


class Answer(NamedTuple):
    cost: float
    actions: tuple[str, ...] | None


class Facts:
    """A bit for each fact, in rows: loaded, controlled, tampered, acquired, and one for each place."""

    def __init__(self, modules, capabilities, secrets, slots):
        self.secrets, self.places = secrets, (*slots, LEAKED)
        rows = dict.fromkeys(("loaded", "controlled", "tampered"), modules) | {"acquired": capabilities}
        rows |= {("at", place): secrets for place in self.places}
        self.first, self.bits, position = {}, {}, 0
        for row, names in rows.items():
            self.first[row] = position
            self.bits[row] = {name: 1 << position + index for index, name in enumerate(names)}
            position += len(names)

    def of(self, row, names=None):
        bits = self.bits[row]
        return sum(bits.values() if names is None else {bits[name] for name in names})

    def at(self, places, secrets=None):
        return sum(self.of(("at", place), secrets) for place in set(places))

    def pack(self, state):
        rows = ("loaded", "controlled", "tampered", "acquired")
        copies = zip(self.secrets, state.copies, strict=True)
        return sum(self.of(row, getattr(state, row)) for row in rows) + sum(
            self.bits["at", place][secret] for secret, place in copies if place != NOWHERE
        )

    def unpack(self, facts):
        true = {row: [name for name, bit in bits.items() if facts & bit] for row, bits in self.bits.items()}
        copies = dict.fromkeys(self.secrets, NOWHERE)
        copies |= {secret: place for place in self.places for secret in true["at", place]}
        modules = (frozenset(true[row]) for row in ("loaded", "controlled", "tampered"))
        return State(*modules, tuple(copies.values()), frozenset(true["acquired"]))


class World(Names):
    """What a design lets an attacker do, whatever the scenario, with these cuts made."""

    def __init__(self, blueprint, cuts=()):
        super().__init__(blueprint)
        self.facts = Facts(self.modules, blueprint.capabilities, self.secrets, blueprint.slots)
        self.cut_links = {link for cut in cuts for link in self.removed_by(cut)}
        self._held = {slot: self.facts.of("controlled", self.modules_in([slot])) for slot in blueprint.slots}
        self.actions = {action.name: action for action in self._every_action()}

    def removed_by(self, cut):
        """The links that a cut removes, each as its network and its two ends."""
        pairs = self.expanded(pairs_of(cut.chain))
        return [
            (network, *pair)
            for network, links in self.networks.items()
            if not cut.networks or set(cut.networks) & set(self.names_for(network))
            for pair in links
            if pair in pairs
        ]

    def selected(self, selector):
        return [
            name
            for name, action in self.actions.items()
            if selector.kind in ("any", action.kind) and self._matches(selector, action)
        ]

    def _matches(self, selector, action):
        own = self.names_for(action.subject)
        if selector.holders:
            if not action.secret or set(selector.holders).isdisjoint(own):
                return False
            own = ()
        return (
            (not selector.subjects or not set(selector.subjects).isdisjoint((action.secret, *own)))
            and (not selector.targets or not set(selector.targets).isdisjoint(self.names_for(action.target)))
            and (not selector.routes or not set(selector.routes).isdisjoint(self.route_names(action.route)))
        )

    def _every_action(self):
        for event in self.blueprint.events:
            loads = self.ordered(self.standing_for(event.modules))
            if event.each:
                yield from (self._reconfigure(event, [module], module) for module in loads)
            else:
                yield self._reconfigure(event, loads)
        for module in self.modules.values():
            yield self._tamper_bitstream(module.name, "storage")
            for updater in self.modules.values():
                if module.slot in updater.configures:
                    yield self._tamper_bitstream(module.name, updater.name)
            if module.io:
                yield self._tamper_module(module.name, "outside")
                yield self._leak(module)
            for network, links in self.networks.items():
                if any(slot == module.slot for _, slot in links):
                    yield self._tamper_module(module.name, network)
            for secret, holders in self.holders.items():
                if module.name in holders:
                    yield from self._takes(secret, module)
        for network, links in self.networks.items():
            for origin, receiver in links:
                yield self._transfer(origin, receiver, network)
        for capability in self.blueprint.capabilities:
            acquired = self.facts.of("acquired", [capability])
            yield Action("acquire", capability, None, None, Move(forbids=acquired, sets=acquired))

    def _reconfigure(self, event, fresh, target=None):
        facts, slots = self.facts, {self.modules[module].slot for module in fresh}
        evicted = self.modules_in(slots)
        move = Move(
            requires=(facts.of("controlled", self.standing_for(event.only_by)),) if event.only_by else (),
            clears=facts.of("loaded", evicted) | facts.of("controlled", evicted) | facts.at(slots),
            sets=facts.of("loaded", fresh),
            passes=facts.of("tampered", fresh),
            shift=facts.first["controlled"] - facts.first["tampered"],
        )
        return Action("reconfigure", event.name, target, None, move)

    def _tamper_bitstream(self, module, route):
        tampered = self.facts.of("tampered", [module])
        requires = () if route == "storage" else (self.facts.of("controlled", [route]),)
        return Action("tamper_bitstream", module, None, route, Move(requires, tampered, sets=tampered))

    def _tamper_module(self, module, route):
        requires, controlled = [self.facts.of("loaded", [module])], self.facts.of("controlled", [module])
        if route != "outside":
            requires.append(
                sum(
                    self._held[origin]
                    for origin, slot in self.networks[route]
                    if slot == self.modules[module].slot and (route, origin, slot) not in self.cut_links
                )
            )
        return Action(
            "tamper_module", module, None, route, Move(tuple(requires), controlled, sets=controlled)
        )

    def _takes(self, secret, holder):
        controlled = self.facts.of("controlled", [holder.name])
        yield Action(
            "extract", holder.name, None, None, self._take(secret, holder.slot, [controlled]), secret
        )
        loaded = self.facts.of("loaded", [holder.name])
        ways = ("eavesdrop", self.side_channels, [loaded]), ("recover", self.residues, [])
        for kind, paths, requires in ways:
            for path, links in paths.items():
                for listener in (end for origin, end in links if origin == holder.slot):
                    if listener == "outside":
                        move = self._take(secret, LEAKED, requires)
                    else:
                        move = self._take(secret, listener, [*requires, self._held[listener]])
                    yield Action(kind, holder.name, listener, path, move, secret)

    def _take(self, secret, place, requires):
        at = self.facts.at
        anywhere = at(self.facts.places, [secret])
        return Move(tuple(requires), at([LEAKED, place], [secret]), anywhere, at([place], [secret]))

    def _transfer(self, origin, receiver, network):
        is_cut = (network, origin, receiver) in self.cut_links
        move = Move(requires=(0,)) if is_cut else self._send(origin, receiver)
        return Action("transfer", origin, receiver, network, move)

    def _leak(self, module):
        move = self._send(module.slot, LEAKED, self.facts.of("loaded", [module.name]))
        return Action("leak", module.name, None, None, move)

    def _send(self, origin, place, *requires):
        facts, copies = self.facts, self.facts.at([origin])
        relays = [name for name in self.modules_in([origin]) if self.modules[name].relays]
        can_send = self._held[origin] | facts.of("loaded", relays)
        shift = facts.first["at", place] - facts.first["at", origin]
        return Move((*requires, can_send, copies), clears=copies, passes=copies, shift=shift)


class Oracle(World):
    """One scenario, with any further mitigations in place. `cost` and `success` are by printed action.

    A test may replace `goal`, `targets` and `expected_cost` to ask another question.
    """

    def __init__(self, blueprint, scenario, mitigations=()):
        scenarios = {each.name: each for each in blueprint.scenarios}
        lineage = [scenarios[scenario]]
        while lineage[0].parent:
            lineage.insert(0, scenarios[lineage[0].parent])
        applied = {*mitigations, *(name for each in lineage for name in each.applied)}
        in_place = [each for each in blueprint.mitigations if each.name in applied]
        super().__init__(blueprint, [cut for each in (*lineage, *in_place) for cut in each.cuts])

        hindering = [rule for each in in_place for rule in each.rules]
        self._price(
            [rule for each in lineage for rule in each.rules]
            + [rule for rule in hindering if rule.operator != "+="]
            + [rule for rule in hindering if rule.operator == "+="]
        )
        self.needed_secrets = set()
        for each in (blueprint, *lineage, *in_place):
            for need in each.needs:
                self._impose(need)

        self.goal = next((each.goal for each in reversed(lineage) if each.goal), Goal())
        self.targets = self.things(self.goal.verb, self.goal.names)

        loaded = self.standing_for(next(each.modules for each in blueprint.events if each.name == "evInit"))
        tampered = self.standing_for([name for each in lineage for name in each.tampered])
        acquired = frozenset(name for each in lineage for name in each.acquired)
        self.start = State(loaded, loaded & tampered, tampered, (NOWHERE,) * len(self.secrets), acquired)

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

    def _impose(self, need):
        facts = set()
        for term in need.terms:
            things = self.things(term.state, term.names)
            if term.state == "leaked":
                self.needed_secrets |= things
            row = ("at", LEAKED) if term.state == "leaked" else term.state
            facts |= {self.facts.of(row, [thing]) for thing in things}
        requires = tuple(facts) if need.terms[0].quantifier == "all" else (sum(facts),)
        for name in self.selected(need.selector):
            move = self.actions[name].move
            self.actions[name] = self.actions[name]._replace(
                move=move._replace(requires=move.requires + requires)
            )

    def _goal_test(self):
        """A function that says whether a set of facts meets the goal."""
        if self.goal.verb == "reach":
            wanted = self.facts.at(self.slots_for(self.goal.slots), self.targets)
        else:
            row = {"leak": ("at", LEAKED), "control": "controlled", "acquire": "acquired"}[self.goal.verb]
            wanted = self.facts.of(row, self.targets)
        if self.goal.verb == "reach" or self.goal.quantifier == "any":
            return lambda facts: facts & wanted != 0
        return lambda facts: facts & wanted == wanted

    def reached(self, state):
        return self._goal_test()(self.facts.pack(state))

    def successors(self, state):
        """The state after each available action that applies, by its printed name."""
        facts, moves = self.facts.pack(state), {name: self.actions[name].move for name in self.expected_cost}
        return {
            name: self.facts.unpack(move.after(facts)) for name, move in moves.items() if move.applies(facts)
        }

    def replay(self, names):
        facts = self.facts.pack(self.start)
        for position, name in enumerate(names, 1):
            assert name in self.expected_cost, f"step {position}, {name}, is not available"
            assert self.actions[name].move.applies(facts), f"step {position}, {name}, does not apply"
            facts = self.actions[name].move.after(facts)
        assert self._goal_test()(facts), "the attack ends short of the goal"
        return math.fsum(self.expected_cost[name] for name in names)

    def cheapest(self, max_states=math.inf, only_goal_secrets=False):
        """Dijkstra over whole states.

        `only_goal_secrets` never takes a secret that neither the goal nor a need names, which reaches larger
        designs. The cost is the same: such a copy enables only a transfer or leak that moves nothing of use.
        """
        wanted = {None, *self.needed_secrets, *(self.targets if self.goal.verb in ("leak", "reach") else ())}
        names = [
            name
            for name in self.expected_cost
            if not only_goal_secrets or self.actions[name].secret in wanted
        ]
        # Many states differ only in bitstreams and in copies on their way, and share a list of candidates.
        varying = self.facts.of("tampered") | self.facts.at(self.blueprint.slots)
        fixed, candidates = ~varying, {}
        start, reached = self.facts.pack(self.start), self._goal_test()
        best, order = {start: 0.0}, itertools.count(1)
        queue = [(0.0, 0, start, None)]
        while queue:
            so_far, _, facts, trail = heapq.heappop(queue)
            if so_far > best[facts]:
                continue
            if reached(facts):
                return Answer(so_far, _unwound(trail))
            if len(best) > max_states:
                raise TooLarge
            if (shared := facts & fixed) not in candidates:
                candidates[shared] = self._candidates(names, shared, varying)
            for forbids, carries, keeps, sets, move, cost, name in candidates[shared]:
                if facts & forbids or (carries and not facts & carries):
                    continue
                after = move.after(facts) if move else facts & keeps | sets
                if so_far + cost < best.get(after, math.inf):
                    best[after] = so_far + cost
                    heapq.heappush(queue, (so_far + cost, next(order), after, (trail, name)))
        return Answer(math.inf, None)

    def _candidates(self, names, shared, varying):
        """The actions that apply for some value of the `varying` facts, with what is left to test."""
        found, possible = [], shared | varying
        for name in names:
            requires, forbids, clears, sets, passes, _ = move = self.actions[name].move
            if shared & forbids:
                continue
            for one_of in requires:
                if not possible & one_of:
                    break
            else:
                (carries,) = [one_of for one_of in requires if not shared & one_of] or [0]
                found.append(
                    (forbids, carries, ~clears, sets, passes and move, self.expected_cost[name], name)
                )
        return found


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
        case Draw("beta", (a, b)) if a == b:
            return 0.5
        case Draw("triangular", (low, mode, high)) if mode >= (low + high) / 2:
            return low + math.sqrt((high - low) * (mode - low) / 2)
        case Draw("triangular", (low, mode, high)):
            return high - math.sqrt((high - low) * (high - mode) / 2)
    raise ValueError(f"the oracle has no median for {draw}")
