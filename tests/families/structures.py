"""The declarations of each family: slots, modules, secrets, paths and events."""

import itertools
from dataclasses import replace

from tests.blueprint import (
    Amend,
    Blueprint,
    Event,
    Links,
    Module,
    Secret,
)
from tests.names import Names
from tests.random_designs import Dice, Structure


class Restarts(Structure):
    def draw(self):
        self.slots = tuple(f"S{index}" for index in range(self.near(2, self.size.slots)))
        modules = self.modules()
        pairs = [(a, b) for a in self.slots for b in self.slots if a != b and self.chance(0.6)]
        networks = self.shared_out("network", ("Bus",), pairs)
        channels = self.side_channels() if self.chance(0.4) else ()
        return Blueprint(self.slots, modules, networks, channels, self.events(modules))

    def events(self, modules):
        residents = [[m.name for m in modules if m.slot == slot] for slot in self.slots]
        loads = [[names[0] for names in residents]]
        for module in modules:
            if not any(module.name in load for load in loads) or self.chance(0.15):
                whole = self.chance(0.7)
                others = (names for names in residents if module.name not in names)
                loads.append(
                    [module.name, *(self.rng.choice(names) for names in others if whole or self.chance(0.3))]
                )
        names = [module.name for module in modules]
        return tuple(
            Event(
                f"Ev{index}" if index else "evInit",
                tuple(load),
                (self.rng.choice(names),) if self.chance(0.6 if index else 0.2) else (),
            )
            for index, load in enumerate(loads)
        )


class Extension(Dice):
    """Adds declarations to a plain structure, each feature by the method of its name."""

    def __init__(self, rng, size, features):
        super().__init__(rng, size)
        self.features = features

    def draw(self, design):
        for feature in ("placement", "secrets", "relays", "residues", "capabilities", "amends"):
            if feature in self.features:
                design = getattr(self, feature)(design)
        return design

    def a_name_for(self, design, name):
        return self.rng.choice(Names(design).names_for(name)) if self.chance(0.3) else name

    def placement(self, design):
        regions = tuple(self.rng.sample(design.slots, min(2, len(design.slots))))
        design = replace(design, slot_tags=tuple((slot, "regions") for slot in regions))
        core = Module(
            "Core",
            "regions" if len(regions) == 1 or self.chance(0.6) else regions,
            io=self.chance(0.2),
            stateless=self.chance(0.4),
            configures=("regions",) if self.chance(0.15) else (),
            tags=("keys",) if self.chance(0.3) else (),
        )
        design = replace(design, modules=(*design.modules, core))
        only_by = (
            (self.a_name_for(design, self.rng.choice(list(Names(design).modules))),)
            if self.chance(0.3)
            else ()
        )
        loads = self.rng.choice(
            (
                [Event("Load", ("Core",), only_by, each=True)],
                [Event("Load", (self.rng.choice(("regions", "Core")),), only_by, each=True)],
                [Event("Load", ("Core",), only_by)],
                [Event(f"Load{slot}", (f"Core@{slot}",), only_by) for slot in regions],
            )
        )
        networks = design.networks
        if len(regions) > 1 and self.chance(0.5):
            hub = self.rng.choice(design.slots)
            shapes = [(hub, "regions"), ("regions", hub)], [("regions", "regions")], [("regions", hub)]
            networks += (Links("network", "Dma", tuple(self.rng.choice(shapes))),)
        return replace(design, networks=networks, events=(*design.events, *loads))

    def secrets(self, design):
        modules = list(Names(design).modules)
        shared = tuple(
            Secret(
                f"Key{index}", tuple(dict.fromkeys(self.a_name_for(design, m) for m in self.some(modules, 3)))
            )
            for index in range(self.rng.randint(1, self.size.secrets))
        )
        stateful = [module for module in design.modules if not module.stateless]
        kept = self.rng.sample(
            stateful, min(len(stateful), self.size.secrets - len(shared) + self.chance(0.3))
        )
        return replace(
            design, modules=tuple(replace(m, stateless=m not in kept) for m in design.modules), secrets=shared
        )

    def relays(self, design):
        chosen = self.some(design.modules, len(design.modules))
        return replace(design, modules=tuple(replace(m, relays=m in chosen) for m in design.modules))

    def residues(self, design):
        ends = [*design.slots, *{tag: None for _, tag in design.slot_tags}]
        if self.chance(0.2) and len(ends) > 1:
            return replace(
                design, residues=(Links("residue", "Ram", (), (tuple(self.rng.sample(ends, 2)),)),)
            )
        pairs = self.some([(a, b) for a in ends for b in (a, *ends)], 3)
        outward = [(self.rng.choice(ends), "outside")] if self.chance(0.15) else []
        return replace(design, residues=(Links("residue", "Ram", (*dict.fromkeys(pairs), *outward)),))

    def capabilities(self, design):
        return replace(design, capabilities=("Lab", "Exploit")[: self.rng.randint(1, 2)], unit="days")

    def amends(self, design):
        """Moves the options of some modules into amendments, and adds tags and options by pattern."""
        moved = self.some(design.modules, 2)
        amends = [
            Amend("module", (m.name,), m.stateless, m.configures, m.tags, m.relays)
            for m in moved
            if m.stateless or m.configures or m.tags or m.relays
        ]
        modules = tuple(Module(m.name, m.slot, m.io) if m in moved else m for m in design.modules)
        name = self.rng.choice(design.modules).name
        pattern = self.rng.choice((f"{name[0]}*", f"*{name[-1]}", f"{name}*"))
        added = self.rng.choice(({"tags": ("bought",)}, {"configures": (self.rng.choice(design.slots),)}))
        amends.append(Amend("module", (pattern,), **added))
        amends.append(Amend("slot", self.some(design.slots, 2), tags=("edge",)))
        if design.networks:
            names = [network.name for network in design.networks]
            amends.append(
                Amend("network", ("*",) if self.chance(0.3) else self.some(names, 2), tags=("inner",))
            )
        return replace(design, modules=modules, amends=tuple(amends))


class Regions(Extension):
    def draw(self, _):
        regions = ("R0", "R1", "R2")[: 3 if self.chance(0.3) else 2]
        shell = ("Host", "Hub")[: 1 if len(regions) > 2 else self.rng.randint(1, 2)]
        modules = [Module("Port", "Host", io=True, stateless=self.chance(0.7))]
        modules += [Module("Bridge", "Hub", stateless=True)] if "Hub" in shell else []
        modules[-1] = replace(modules[-1], configures=("regions",) if self.chance(0.4) else ())
        cores = [
            Module("Aes", "regions"),
            Module("Guest", "regions", io=self.chance(0.15), stateless=self.chance(0.6)),
        ][: self.near(1, self.size.modules)]
        chain = [*shell, "regions"]
        pairs = [(b, a) for a, b in itertools.pairwise(chain)]
        pairs += [(b, a) for a, b in pairs if self.chance(0.85)]
        pairs += [("regions", "regions")] if self.chance(0.3) else []
        heard = ("regions", self.rng.choice(("regions", "regions", "Host")))
        names = tuple(core.name for core in cores)
        only_by = (self.rng.choice((modules[-1].name, "regions", names[-1])),) if self.chance(0.3) else ()
        design = Blueprint(
            (*shell, *regions),
            (*modules, *cores),
            (Links("network", "Dma", tuple(pairs)),),
            (Links("sidechannel", "Rail", (heard,)),) if self.chance(0.5) else (),
            (
                Event("evInit", (*(module.name for module in modules), self.rng.choice(names))),
                Event("Rent", names, only_by, each=True),
            ),
            slot_tags=tuple((region, "regions") for region in regions),
        )
        return super().draw(design)

    def a_name_for(self, design, name):
        return name.partition("@")[0]

    def residues(self, design):
        pair = ("regions", self.rng.choice(("regions", "regions", "Host")))
        return replace(design, residues=(Links("residue", "Ram", (pair,)),))
