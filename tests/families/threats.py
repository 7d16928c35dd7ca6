"""The scenarios and mitigations of each family."""

import contextlib
from dataclasses import replace

from tests.blueprint import (
    Cut,
    Goal,
    Mitigation,
    Need,
    Rule,
    Selector,
    Term,
)
from tests.oracle import Oracle, TooLarge
from tests.random_designs import Threats


class DataThreats(Threats):
    """Aims most needs, cuts and mitigations at a cheapest attack, since others seldom change the answer."""

    def __init__(self, rng, size, structure, features):
        super().__init__(rng, size, structure)
        self.features, self.aims = features, []
        self.tags = sorted({tag for module in self.world.modules.values() for tag in module.tags})
        # No secret may be both in a `goal reach` and in a `leaked` need.
        self.payloads = set(self.some(self.world.secrets, 2)) if "reach" in features else set()

    def draw(self):
        design = self.structure
        for index in range(self.near(1, self.size.scenarios)):
            parent = self.rng.choice(design.scenarios).name if index and self.chance(0.6) else None
            scenario = self.open_scenario(f"Case{index}" if index else "Base", parent, design)
            if not index:
                offers = tuple(self.mitigation(f"Fix{each}") for each in range(self.rng.randint(0, 3)))
                design = replace(design, mitigations=offers, needs=self.needs(0.25))
            scenario = replace(
                scenario,
                needs=self.needs(0.8) + self.needs(0.3),
                cuts=self.cuts(0.6),
                applied=tuple(each.name for each in design.mitigations if self.chance(0.15)),
            )
            design = replace(design, scenarios=(*design.scenarios, scenario))
        return design

    def open_scenario(self, name, parent, design):
        """A scenario without needs and cuts. It is drawn again if no attack is found quickly."""
        for _ in range(3):
            scenario = self.scenario(name, parent, ())
            if design.capabilities and self.chance(0.12):
                scenario = replace(scenario, acquired=self.some(design.capabilities, 1))
            self.aim_at(scenario, design)
            if self.aims:
                break
        return scenario

    def aim_at(self, scenario, design):
        oracle = Oracle(replace(design, scenarios=(*design.scenarios, scenario)), scenario.name)
        attack = None
        with contextlib.suppress(TooLarge):
            attack = oracle.cheapest(800, only_goal_secrets=True).actions
        self.aims = [self.world.actions[name] for name in attack or ()]

    def tariff(self):
        yield from super().tariff()
        for capability in self.structure.capabilities:
            yield Rule("cost", Selector("acquire", (capability,)), "=", self.cost())

    def mitigation(self, name):
        needs, cuts = self.needs(0.4), self.cuts(0.35)
        rules = self.several(self.hindrance, 0 if needs or cuts else 1, 1)
        return Mitigation(name, self.rng.randint(0, 20), rules, needs, cuts)

    def a_name_for(self, name, names=None):
        """Without features the design stays in the plain language, which has fewer ways to name things."""
        if self.features and self.chance(0.35):
            return self.rng.choice(names or self.world.names_for(name))
        return name

    def like_actions(self, narrow):
        return (
            [self.rng.choice(self.aims)] if self.aims and self.chance(0.6) else super().like_actions(narrow)
        )

    def selector(self, narrow=False):
        actions = self.like_actions(narrow)

        def part(names):
            return tuple(dict.fromkeys(names)) if all(names) and self.chance(0.9 if narrow else 0.55) else ()

        subjects = part([self.a_name_for(action.subject) for action in actions])
        targets = part([self.a_name_for(action.target) for action in actions])
        routes = part([self.a_name_for(each.route, self.world.route_names(each.route)) for each in actions])
        holders = ()
        if self.features and actions[0].secret and self.chance(0.6):
            subjects, holders = part([action.secret for action in actions]), subjects
        kind = "any" if not narrow and self.chance(0.12) else actions[0].kind
        return Selector(kind, subjects, targets, routes, holders)

    def needs(self, probability):
        if not {"needs", "capabilities"} & set(self.features) or not self.chance(probability):
            return ()
        terms = [term for term in self.several(self.term, 1, 3 if self.chance(0.3) else 1) if term]
        if len(terms) > 1:
            terms = [replace(term, quantifier=term.quantifier and "any") for term in terms]
        because = "Drawn" if self.chance(0.2) else None
        return (Need(tuple(terms), self.selector(self.chance(0.5)), because),) if terms else ()

    def term(self):
        choices = [("acquired", self.structure.capabilities)] * 2
        if "needs" in self.features:
            modules, keys = (
                list(self.world.modules),
                [k for k in self.world.secrets if k not in self.payloads],
            )
            choices += [
                ("loaded", modules),
                ("controlled", modules),
                ("controlled", modules),
                ("leaked", keys),
            ]
        state, things = self.rng.choice([choice for choice in choices if choice[1]])
        names = self.names_among(state, things)
        if state == "leaked" and self.world.secrets_for(names) & self.payloads:
            return None
        return Term(state, self.quantifier(state, names, ("all", "any")), names)

    def names_among(self, word, things):
        """Names that stand for one or two of these things, and perhaps for others."""
        names = []
        for thing in self.some(things, 2 if self.chance(0.5) else 1):
            if word in ("leak", "leaked"):
                owners = [module for module, secret in self.world.own_secret.items() if secret == thing]
                thing = self.rng.choice(owners) if owners and self.chance(0.3) else thing
            names.append(self.a_name_for(thing))
        return tuple(dict.fromkeys(names))

    def quantifier(self, word, names, choices):
        things = self.world.things(word, names)
        if len(names) == len(things) == 1 and self.chance(0.85):
            return None
        if word in ("loaded", "control", "controlled") and len(
            {self.world.modules[m].slot for m in things}
        ) < len(things):
            return "any"
        return self.rng.choice(choices)

    def cuts(self, probability):
        links = [(network, *pair) for network, pairs in self.world.networks.items() for pair in pairs]
        if "cuts" not in self.features or not links or not self.chance(probability):
            return ()
        used = {
            (
                aim.route,
                self.world.modules[aim.subject].slot if aim.subject in self.world.modules else aim.target,
            )
            for aim in self.aims
        }
        aimed = [link for link in links if (link[0], link[2]) in used]
        network, *chain = self.rng.choice(aimed if aimed and self.chance(0.7) else links)
        onward = [end for via, origin, end in links if (via, origin) == (network, chain[1])]
        chain += [self.rng.choice(onward)] if onward and self.chance(0.15) else []
        words = [self.a_name_for(chain[0])]
        for slot in chain[1:]:
            words += [self.rng.choice(("->", "->", "<->")), self.a_name_for(slot)]
        networks = (self.a_name_for(network),) if self.chance(0.5) else ()
        return (Cut(tuple(words), networks, "Drawn" if self.chance(0.2) else None),)

    def goal(self):
        if self.payloads and self.chance(0.65):
            names = self.some(sorted(self.payloads), 2)
            slots = tuple(dict.fromkeys(map(self.a_name_for, self.some(self.structure.slots, 2))))
            return Goal("reach", "any" if len(names) > 1 or self.chance(0.2) else None, names, slots)
        if self.structure.capabilities and self.chance(0.2):
            verb, things = "acquire", self.structure.capabilities
        else:
            verb, things = (
                ("leak", self.world.secrets) if self.chance(0.75) else ("control", list(self.world.modules))
            )
        names = self.names_among(verb, things) if self.chance(0.8) else ()
        return Goal(verb, self.quantifier(verb, names, ("all", "all", "any")), names)


class RestartThreats(DataThreats):
    def __init__(self, rng, size, structure, features):
        super().__init__(rng, size, structure, features)
        self.style = "whole"

    def tariff(self):
        for action in self.world.actions.values():
            selector = _printed(action)
            if self.chance({"tamper_bitstream": 0.35, "tamper_module": 0.15}.get(action.kind, 0.03)):
                yield Rule("deny", selector)
            elif (cost := self.rng.choice((1, 1, 2, 2, 3, 9))) > 1:
                yield Rule("cost", selector, "=", cost)

    @property
    def leans_on_restarts(self):
        """Whether the last attack aimed at reloads twice, once through an `only by`."""
        events = [aim.subject for aim in self.aims if aim.kind == "reconfigure"]
        return len(events) > 1 and any(each.only_by and each.name in events for each in self.structure.events)


class RegionThreats(DataThreats):
    def scenario(self, name, parent, mitigations):
        self.stay_alike = self.chance(0.6)
        scenario = super().scenario(name, parent, mitigations)
        return replace(
            scenario, tampered=(self.a_name_for(list(self.world.modules)[-1]),) if self.chance(0.4) else ()
        )

    def a_name_for(self, name, names=None):
        names = names or self.world.names_for(name)
        if "regions" not in self.world.names_for(name) or not (self.stay_alike or self.chance(0.6)):
            return super().a_name_for(name, names)
        return self.rng.choice(
            [each for each in names if "@" not in each and each not in self.structure.slots]
        )

    def tariff(self):
        for kind in sorted({action.kind for action in self.world.actions.values()}):
            if self.chance(0.6):
                yield Rule("cost", Selector(kind), "=", self.cost())
        for module in self.structure.modules:
            yield Rule("cost", Selector("any", (module.name,)), "+=", self.cost())
        if self.chance(0.6):
            yield Rule("deny", Selector("tamper_bitstream", routes=("storage",)))


def _printed(action):
    """The selector that is this action's printed form."""
    subject, holder = (action.secret, action.subject) if action.secret else (action.subject, None)
    parts = subject, action.target, action.route, holder if holder != subject else None
    return Selector(action.kind, *((part,) if part else () for part in parts))
