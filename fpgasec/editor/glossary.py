"""What each word of the language means, and how an editor shows it."""

import tomllib
from pathlib import Path

_GLOSSARY = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
KEYWORDS: dict[str, str] = _GLOSSARY["keywords"]
BUILT_IN_NAMES: dict[str, str] = _GLOSSARY["built_in_names"]
COLOURS: dict[str, str] = {role: look["colour"] for role, look in _GLOSSARY["looks"].items()}
ICONS: dict[str, str] = {role: look["icon"] for role, look in _GLOSSARY["looks"].items()}
