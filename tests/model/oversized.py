"""Short models that would expand past a limit, each with the limit that must refuse it."""


def names(prefix, count):
    return ", ".join(f"{prefix}{index}" for index in range(count))


def repeated(line, count):
    return "\n".join(line.replace("#", str(index)) for index in range(count))


def regions(count):
    return f"slot {names('S', count)} tags t\nmodule M in t\nevent evInit {{ M }}\n"


WIDE, MESHED = regions(2000), regions(300) + "network N { mesh t }\n"
LINKS, ACTIONS, MODULES = "250,000 links", "250,000 actions", "10,000 modules"
MATCHES, PARTS = "10,000,000 actions and modules", "1,000,000 terms"

EXPANDING = {
    "a tag linked to itself": (LINKS, WIDE + "network N { t <-> t }"),
    "a mesh of a tag": (LINKS, WIDE + "sidechannel C { mesh t }"),
    "a residue of a tag": (LINKS, WIDE + "residue R { t -> t }"),
    "placed modules": (MODULES, WIDE + f"module {names('P', 9000)} in t"),
    "tags of instances": (MATCHES, WIDE + f"amend module M tags {names('u', 20_000)}"),
    "instances that configure": (ACTIONS, WIDE + "amend module M configures t"),
    "secrets times holders": (ACTIONS, WIDE + f"secret {names('K', 20_000)} in M"),
    "secrets times links": (ACTIONS, regions(300) + f"secret {names('K', 300)} in M residue R {{ t -> t }}"),
    "each events": (ACTIONS, WIDE + repeated("event E# each { M }", 1000)),
    "guards of each events": (MATCHES, WIDE + repeated("event E# only by M each { M }", 100)),
    "events of a tag": (MATCHES, WIDE + repeated("event E# { t }", 10_000)),
    "terms times actions": (MATCHES, WIDE + "module P in t need controlled any M, P for any"),
    "terms": (PARTS, WIDE + repeated("need loaded all M for reconfigure", 5000)),
    "needs times scenarios": (
        MATCHES,
        WIDE + "need loaded any M for extract\n" + repeated("scenario C# { }", 1000),
    ),
    "links of cuts": (PARTS, MESHED + f"scenario C {{ {repeated('cut t -> t', 5000)} }}"),
    "a long cut": (MATCHES, MESHED + f"scenario C {{ cut {' <-> '.join(['t'] * 5000)} }}"),
    "a long cut of a wide tag": (MATCHES, WIDE + f"scenario C {{ cut {' -> '.join(['t'] * 9000)} }}"),
    "cuts times scenarios": (
        MATCHES,
        MESHED + "scenario C { cut t -> t }\n" + repeated("scenario C# extends C { }", 999),
    ),
    "patterns": (MATCHES, f"slot S module {names('M', 5000)} in S amend module {names('*M*', 5000)} relays"),
    "a pattern of many stars": (
        "matches no module",
        f"slot S module {names('a' * 240, 1000)} in S amend module {'*a' * 120}*b relays",
    ),
}
