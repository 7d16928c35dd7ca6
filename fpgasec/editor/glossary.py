"""What each word of the language means, and how an editor shows it."""

import tomllib
from pathlib import Path

_MEANINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KEYWORDS: dict[str, str] = _MEANINGS["keywords"]
BUILT_IN_NAMES: dict[str, str] = _MEANINGS["built_in_names"]

_LOOKS = {
    "slot": ("namespace", "Module"),
    **dict.fromkeys(["module", "instance"], ("class", "Class")),
    "secret": ("variable", "Variable"),
    "tag": ("enumMember", "EnumMember"),
    **dict.fromkeys(["network", "side channel", "residue"], ("interface", "Interface")),
    "event": ("event", "Event"),
    "capability": ("macro", "Constant"),
    "scenario": ("struct", "Struct"),
    "mitigation": ("method", "Method"),
    **dict.fromkeys(["action", "distribution"], ("function", "Function")),
    "setting": ("property", "Property"),
    "value": ("keyword", "Value"),
    "keyword": ("keyword", "Keyword"),
}
COLOURS = {role: colour for role, (colour, _) in _LOOKS.items()}
"""The type of semantic token for each sort of name, and each other role of a word."""
ICONS = {role: icon for role, (_, icon) in _LOOKS.items()}
"""The name of its kind of completion item and, for what is declared, of its kind of symbol."""
