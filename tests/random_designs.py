"""Small random designs of plain modules, links and events, always valid. `families.py` builds on them.

blueprint = random_design(random.Random(7), Size(slots=4, modules=7))
design = design_from_text(blueprint.text)
"""

import random
from dataclasses import dataclass, replace

from hypothesis import strategies

from tests.blueprint import Blueprint, Draw, Event, Goal, Links, Mitigation, Module, Rule, Scenario, Selector
from tests.oracle import World

TAGS = ("keys", "vendor")
PRICE_STYLES = ("whole", "whole", "fractional", "spread", "close")


@dataclass(frozen=True)
class Size:
    """Upper limits. Most designs come close to them."""

    slots: int = 3
    modules: int = 5
    secrets: int = 3
    scenarios: int = 2
    rules: int = 5


SMALL = Size()
MEDIUM = Size(slots=4, modules=7, secrets=4)
LARGE = Size(slots=6, modules=9, secrets=4, rules=8)


def designs(size=SMALL):
    return strategies.integers(0, 2**32).map(lambda seed: random_design(random.Random(seed), size))


def random_design(rng, size=SMALL):
    structure = Structure(rng, size).draw()
    return Threats(rng, size, structure).draw()


def _links(keyword, name, pairs):
    """These links, written as a mesh where they are one."""
    ends = tuple(sorted({end for pair in pairs for end in pair}))
    return Links(keyword, name, pairs, (ends,) if len(pairs) == len(ends) * (len(ends) - 1) > 2 else ())


class Dice:
    def __init__(self, rng, size):
        self.rng, self.size = rng, size

    def chance(self, probability):
        return self.rng.random() < probability

    def near(self, low, high):
        return max(self.rng.randint(low, high) for _ in range(3))

    def some(self, items, most):
        return tuple(self.rng.sample(items, self.rng.randint(1, min(most, len(items)))))


class Structure(Dice):
    def draw(self):
        self.slots = tuple(
            f"S{index}" for index in range(self.near(1, min(self.size.slots, self.size.modules)))
        )
        modules = self.modules()
        return Blueprint(self.slots, modules, self.networks(), self.side_channels(), self.events(modules))

    def modules(self):
        count = self.near(len(self.slots), self.size.modules)
        homes = [*self.slots, *self.rng.choices(self.slots, k=count - len(self.slots))]
        secrets = self.rng.sample(range(count), self.near(1, min(count, self.size.secrets)))
        ios = self.rng.sample(range(count), min(count, self.rng.choices((0, 1, 2, 3), (1, 24, 12, 2))[0]))
        updater_rate = self.rng.choice((0, 0.2, 0.5))
        return tuple(
            Module(
                f"M{index}",
                slot,
                io=index in ios,
                stateless=index not in secrets,
                configures=self.some(self.slots, 2) if self.chance(updater_rate) else (),
                tags=tuple(tag for tag in TAGS if self.chance(0.25)),
            )
            for index, slot in enumerate(homes)
        )

    def networks(self):
        order = self.rng.sample(self.slots, len(self.slots))
        if self.chance(0.25) and len(order) > 1:
            pairs = list(zip(order, [*order[1:], order[0]], strict=True))
        else:
            pairs = []
            for index, slot in enumerate(order[1:], 1):
                earlier = self.rng.choice((order[index - 1], self.rng.choice(order[:index])))
                both_ways = [(slot, earlier), (earlier, slot)]
                pairs += both_ways if self.chance(0.87) else [self.rng.choice(both_ways)]
        pairs += [(a, b) for a in order for b in order if a != b and self.chance(0.3 / len(order))]
        names = ("Bus", "Stream", "Debug")[: self.rng.randint(1, 3)]
        return self.shared_out("network", names, pairs)

    def side_channels(self):
        possible = [(a, b) for a in self.slots for b in (*self.slots, "outside") if a != b]
        pairs = self.some(possible, 3) if self.chance(0.45) else ()
        return self.shared_out("sidechannel", ("Rail", "Heat"), pairs)

    def shared_out(self, keyword, names, pairs):
        links = {name: {} for name in names}
        for pair in pairs:
            for name in self.some(names, 2 if self.chance(0.3) else 1):
                links[name][pair] = None
        return tuple(_links(keyword, name, tuple(pairs)) for name, pairs in links.items() if pairs)

    def events(self, modules):
        residents = {slot: [m.name for m in modules if m.slot == slot] for slot in self.slots}
        triggers = sorted({name for module in modules for name in (module.name, *module.tags)})
        start = {slot: self.rng.choice(names) for slot, names in residents.items()}
        loads = [start]
        for module in modules:
            if not any(module.name in load.values() for load in loads) or self.chance(0.25):
                company = {slot: self.rng.choice(residents[slot]) for slot in self.slots if self.chance(0.25)}
                loads.append(company | {module.slot: module.name})
        guard_rate = self.rng.choice((0, 0.15, 0.4))
        return tuple(
            Event(
                f"Ev{index}" if index else "evInit",
                tuple(load.values()),
                self.some(triggers, 2) if self.chance(guard_rate) else (),
            )
            for index, load in enumerate(loads)
        )


class Threats(Dice):
    def __init__(self, rng, size, structure):
        super().__init__(rng, size)
        self.structure, self.world = structure, World(structure)
        self.style = rng.choice(PRICE_STYLES)
        self.tags = sorted({tag for module in structure.modules for tag in module.tags})

    def draw(self):
        mitigations = tuple(
            Mitigation(f"Fix{index}", self.rng.randint(0, 20), self.several(self.hindrance, 1, 2))
            for index in range(self.rng.randint(0, 3))
        )
        scenarios = []
        for index in range(self.near(1, self.size.scenarios)):
            parent = self.rng.choice(scenarios).name if scenarios and self.chance(0.6) else None
            scenarios.append(self.scenario(f"Case{index}" if index else "Base", parent, mitigations))
        return replace(self.structure, scenarios=tuple(scenarios), mitigations=mitigations)

    def several(self, draw, fewest, most):
        return tuple(draw() for _ in range(self.rng.randint(fewest, most)))

    def scenario(self, name, parent, mitigations):
        return Scenario(
            name,
            parent,
            rules=(*(() if parent else self.tariff()), *self.several(self.rule, 0, self.size.rules)),
            tampered=self.some([*self.world.modules, *self.tags], 2) if self.chance(0.15) else (),
            applied=tuple(mitigation.name for mitigation in mitigations if self.chance(0.25)),
            goal=self.goal() if self.chance(0.7) else None,
        )

    def tariff(self):
        """Tampering with storage reaches anything in two steps, so left cheap it hides the topology."""
        if self.chance(0.7):
            for module in self.world.modules:
                yield Rule("cost", Selector("any", (module,)), "=", self.cost())
        for kind in sorted({action.kind for action in self.world.actions.values()}):
            if self.chance(0.3):
                yield Rule("cost", Selector(kind), "=", self.cost())
        storage = Selector("tamper_bitstream", routes=("storage",))
        if self.chance(0.45):
            yield Rule("deny", storage)
        elif self.chance(0.7):
            yield Rule("cost", storage, "+=", self.cost())

    def cost(self):
        match self.style:
            case "whole":
                return self.rng.randint(1, 12)
            case "fractional":
                return round(self.rng.uniform(0.05, 12), self.rng.randint(2, 4))
            case "close":
                return 1 + self.rng.randint(0, 9) * self.rng.choice((1e-7, 1e-5, 1e-2))
        return float(f"{10 ** self.rng.uniform(-3, 9):.3g}")

    def probability(self):
        return self.rng.choice((0.5, 0.25) if self.style == "whole" else (0.9, 0.5, 0.3, 1 / 3, 0.05, 0.001))

    def rule(self):
        kinds = {"cost": 12, "success": 4, "deny": 0.8, "allow": 1, "never": 0.2, "draw": 0.7}
        match self.rng.choices(list(kinds), list(kinds.values()))[0]:
            case "cost" if self.chance(0.25):
                return Rule("cost", self.selector(), "*=", self.rng.choice((0.5, 2, 3, 10)))
            case "cost":
                return Rule("cost", self.selector(), self.rng.choice(("=", "=", "+=")), self.cost())
            case "success":
                return Rule("success", self.selector(), self.rng.choice(("=", "*=")), self.probability())
            case "deny":
                return Rule("deny", self.selector(narrow=True))
            case "allow":
                return Rule("allow", self.selector())
            case "never":
                return Rule("success", self.selector(narrow=True), "=", 0)
        return self.uncertain_rule()

    def uncertain_rule(self):
        verb, low = self.rng.choice((("cost", self.cost()), ("success", self.probability() / 4)))
        draws = (
            Draw("uniform", (low, low * 4)),
            Draw("loguniform", (low, low * 4)),
            Draw("triangular", (low, low * self.rng.choice((1.5, 3)), low * 4)),
            Draw("lognormal", (low, 0.5)) if verb == "cost" else Draw("beta", (1 + low * 20, 1)),
        )
        return Rule(verb, self.selector(), "~", self.rng.choice(draws))

    def hindrance(self):
        return self.rng.choice(
            (
                Rule("deny", self.selector(narrow=True)),
                Rule("cost", self.selector(), "+=", self.cost()),
                Rule("cost", self.selector(), "*=", self.rng.choice((1.5, 2, 10))),
                Rule("success", self.selector(), "*=", self.probability()),
            )
        )

    def selector(self, narrow=False):
        """Drawn around real actions, so that every name in it matches one of them."""
        models = self.like_actions(narrow)
        subjects = [
            self.rng.choice(self.world.names_for(model.subject)) if self.chance(0.4) else model.subject
            for model in models
        ]
        parts = subjects, [model.target for model in models], [model.route for model in models]
        names = [
            tuple(dict.fromkeys(part)) if all(part) and self.chance(0.95 if narrow else 0.55) else ()
            for part in parts
        ]
        return Selector("any" if not narrow and self.chance(0.12) else models[0].kind, *names)

    def like_actions(self, narrow):
        """One action, or two of a kind."""
        actions = list(self.world.actions.values())
        first = self.rng.choice(actions)
        if not narrow and self.chance(0.3):
            return [first, self.rng.choice([action for action in actions if action.kind == first.kind])]
        return [first]

    def goal(self):
        verb = "leak" if self.chance(0.7) else "control"
        quantifier = self.rng.choice(("all", "all", "all", "any", None))
        eligible = self.world.secrets if verb == "leak" else list(self.world.modules)
        if quantifier is None:
            return Goal(verb, None, (self.rng.choice(eligible),))
        tags = [tag for tag in self.tags if self.world.standing_for([tag]) & set(eligible)]
        while True:
            names = self.some([*eligible, *tags], 4) if self.chance(0.8) else ()
            slots = [self.world.modules[name].slot for name in self.world.standing_for(names or eligible)]
            if (verb, quantifier) != ("control", "all") or len(set(slots)) == len(slots):
                return Goal(verb, quantifier, names)
