"""What each name in a blueprint stands for, once amendments, placement and tags are worked out.

This is the first half of the brute-force reading, and like the other it shares no code with the product.
"""

from dataclasses import replace
from fnmatch import fnmatchcase


class Names:
    """`modules` has one for each instance, in one slot. Each of the three kinds of path maps to its links."""

    def __init__(self, blueprint):
        self.blueprint = blueprint
        self._answers = {
            slot: (slot, *blueprint.tags_of(slot), *self._amended_tags("slot", slot))
            for slot in blueprint.slots
        }
        self._routes = {}
        for network in blueprint.networks:
            self._answers[network.name] = (network.name, *self._amended_tags("network", network.name))
        self.modules, self.holders, self.own_secret = {}, {}, {}
        for module in blueprint.modules:
            self._place(self._amended(module))
        self.holders |= {secret.name: self.standing_for(secret.holders) for secret in blueprint.secrets}
        self.secrets = list(self.holders)
        self.networks, self.side_channels, self.residues = (
            {each.name: self._links(each) for each in paths}
            for paths in (blueprint.networks, blueprint.side_channels, blueprint.residues)
        )

    def names_for(self, name):
        """The names that something answers to, its own first."""
        return self._answers.get(name, (name,))

    def route_names(self, name):
        """The same after `via`, where an updater does not answer to its slot."""
        return self._routes.get(name) or self.names_for(name)

    def slots_for(self, names):
        return [slot for slot in self.blueprint.slots if not set(names).isdisjoint(self._answers[slot])]

    def standing_for(self, names):
        """The modules that these names stand for."""
        names = set(names)
        return frozenset(module for module in self.modules if not names.isdisjoint(self._answers[module]))

    def secrets_for(self, names):
        own = (self.own_secret.get(module) for module in self.standing_for(names))
        return frozenset({*names, *own}.intersection(self.secrets))

    def things(self, word, names):
        """What the names in a goal or a term stand for, by its first word. No names stand for everything."""
        if word in ("loaded", "control", "controlled"):
            return self.standing_for(names or self.modules)
        if word in ("leak", "leaked", "reach"):
            return self.secrets_for(names or self.secrets)
        assert word in ("acquire", "acquired")
        return frozenset(names or self.blueprint.capabilities)

    def modules_in(self, slots):
        return frozenset(module.name for module in self.modules.values() if module.slot in slots)

    def ordered(self, modules):
        return [module for module in self.modules if module in modules]

    def expanded(self, pairs):
        """Pairs of slots for pairs of names: a tag links each with each."""
        return [
            (origin, end)
            for left, right in pairs
            for origin in self.slots_for([left])
            for end in ([right] if right == "outside" else self.slots_for([right]))
        ]

    def _links(self, path):
        meshed = [(a, b) for mesh in path.meshes for a in mesh for b in mesh]
        links = dict.fromkeys(self.expanded([*path.pairs, *meshed]))
        return [(a, b) for a, b in links if a != b or path.keyword == "residue"]

    def _amends(self, keyword, name):
        return [
            amend
            for amend in self.blueprint.amends
            if amend.keyword == keyword and any(fnmatchcase(name, pattern) for pattern in amend.patterns)
        ]

    def _amended_tags(self, keyword, name):
        return [tag for amend in self._amends(keyword, name) for tag in amend.tags]

    def _amended(self, module):
        for amend in self._amends("module", module.name):
            module = replace(
                module,
                stateless=module.stateless or amend.stateless,
                relays=module.relays or amend.relays,
                configures=module.configures + amend.configures,
                tags=module.tags + amend.tags,
            )
        return module

    def _place(self, module):
        is_placed = len(module.places) > 1 or module.places[0] not in self.blueprint.slots
        configures = tuple(self.slots_for(module.configures))
        for slot in self.slots_for(module.places):
            name = f"{module.name}@{slot}" if is_placed else module.name
            own = (name, module.name) if is_placed else (name,)
            self.modules[name] = replace(module, name=name, slot=slot, configures=configures)
            self._answers[name] = (*own, *self._answers[slot], *module.tags)
            self._routes[name] = (*own, *module.tags)
            if not module.stateless:
                self.own_secret[name] = module.name
                self.holders[module.name] = self.holders.get(module.name, frozenset()) | {name}
