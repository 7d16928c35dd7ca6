"""Tiny designs that are dense in constructs which random designs rarely bring together."""

from itertools import permutations


def keyed_design(rng):
    """Secrets unlock one another and sends are dear, so that the order of leaks matters."""
    slots = [f"S{number}" for number in range(rng.choice([2, 3, 3]))]
    modules = [f"M{number}" for number in range(rng.choice([3, 4]))]
    home = {name: rng.choice(slots[1:]) for name in modules} | dict(zip(modules, slots[1:], strict=False))
    first = {slot: name for name, slot in reversed(home.items())}
    links = [f"{slot} <-> {rng.choice(slots[:number])}" for number, slot in enumerate(slots) if number]
    keys = rng.sample(modules, rng.choice([1, 2]))
    lines = [
        f"slot {', '.join(slots)}",
        f"io Port in S0 stateless{rng.choice(['', ' relays'])}",
        *(f"module {name} in {slot}{rng.choice(['', '', ' relays'])}" for name, slot in home.items()),
        f"network Bus {{ {', '.join(links)} }}",
        f"event evInit {{ Port, {', '.join(first.values())} }}",
        f"event Swap each {{ {', '.join(modules)} }}",
        "capability Lab",
    ]
    for key in keys:
        locked = rng.choice([name for name in modules if name != key])
        action = rng.choice(["extract", "extract", "tamper_module", "tamper_bitstream"])
        lines.append(f"need leaked {key}{rng.choice(['', ' or acquired Lab'])} for {action}({locked})")
    rules = [f"cost tamper_module({name}) = {rng.randint(1, 30)}" for name in modules]
    rules += [
        f"cost {verb} = {rng.randint(1, 20)}" for verb in ("transfer", "leak", "reconfigure", "acquire")
    ]
    rules.append(rng.choice(["deny tamper_bitstream", "deny tamper_bitstream", "cost tamper_bitstream = 15"]))
    goal = "leak all " + ", ".join(rng.sample(modules, rng.choice([1, 2, 3])))
    if rng.random() < 0.15:
        goal = f"reach {rng.choice(slots)} with {rng.choice([name for name in modules if name not in keys])}"
    return "\n".join([*lines, "scenario S {", *(f"  {rule}" for rule in rules), f"  goal {goal}", "}", ""])


def overheard_design(rng):
    """Slots with several targets are overheard, leave residues and relay. The fabric search fits exactly."""
    slots = ["S0", "S1", "S2"]
    residents = {
        slot: [f"M{slot[1]}{number}" for number in range(rng.choice([1, 2, 2, 3]))] for slot in slots
    }
    modules, pairs = [name for names in residents.values() for name in names], list(permutations(slots, 2))
    relaying = rng.sample(slots, rng.choice([0, 1, 2]))
    lines = [f"slot {', '.join(slots)}"]
    for slot, names in residents.items():
        for name in names:
            keyword = "io" if name == "M00" or rng.random() < 0.1 else "module"
            lines.append(f"{keyword} {name} in {slot}{' relays' * (slot in relaying)}")

    def links(choices, counts):
        return ", ".join(" -> ".join(pair) for pair in rng.sample(choices, rng.choice(counts)))

    bus = links(pairs, [2, 3, 4])
    lines += [
        f"network Bus {{ {bus} }}",
        f"sidechannel Rail {{ {links(pairs, [1, 2, 4, 6])} }}",
    ]
    if rng.random() < 0.25:
        lines.append(f"residue Left {{ {links([(slot, slot) for slot in slots], [1, 2])} }}")
    lines.append(f"event evInit {{ {', '.join(names[0] for names in residents.values())} }}")
    for slot, names in residents.items():
        for name in names[rng.random() < 0.8 :]:
            others = residents[rng.choice([each for each in slots if each != slot])]
            lines.append(
                f"event Load{name} {{ {', '.join([name, *rng.sample(others, rng.random() < 0.3)])} }}"
            )
    reached = [name for slot, names in residents.items() if f"-> {slot}" in bus for name in names]
    rules = [f"cost tamper_module({name}) = {rng.choice([2, 7, 40, 100])}" for name in reached]
    rules += [
        f"cost {verb} = {rng.choice([1, 1, 3, 9])}" for verb in ("transfer", "eavesdrop", "reconfigure")
    ]
    rules.append(rng.choice(["deny tamper_bitstream", "deny tamper_bitstream", "cost tamper_bitstream = 25"]))
    rules += [f"assume tampered {name}" for name in rng.sample(modules, rng.choice([0, 1]))]
    targets = [*rng.choice(list(residents.values())), *rng.sample(modules, rng.choice([0, 1, len(modules)]))]
    rules.append(f"goal leak all {', '.join(dict.fromkeys(targets))}")
    return "\n".join([*lines, "scenario S {", *(f"  {rule}" for rule in rules), "}", ""])
