"""Tiny designs in which secrets unlock one another and sends are dear, so that the order of leaks matters."""


def keyed_design(rng):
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
