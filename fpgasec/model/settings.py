"""The settings of a `learning` block."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import listed, quoted
from fpgasec.syntax.limits import MAX_EPISODES, MAX_EPSILONS, MAX_SEED, MAX_STEPS
from fpgasec.syntax.log import Log
from fpgasec.syntax.numbers import exact_value
from fpgasec.syntax.tokens import Token


class Setting(NamedTuple):
    wanted: str
    admits: Callable[[Fraction], bool]
    convert: Callable[[Fraction], float] = float
    words: tuple[str, ...] = ()


def _whole(least: int, most: int, *words: str) -> Setting:
    wanted = f"a whole number from {least} to {most:_}"
    return Setting(wanted, lambda value: value.denominator == 1 and least <= value <= most, int, words)


_RATE = Setting("a number above 0 and at most 1", lambda value: 0 < value <= 1)
SETTINGS = {
    "episodes": _whole(1, MAX_EPISODES),
    "epsilon": Setting("a number from 0 to 1", lambda value: 0 <= value <= 1),
    "gamma": _RATE,
    "learning_rate": _RATE._replace(words=("auto",)),
    "initial_q": Setting("", lambda _: False, words=("zero", "heuristic")),
    "max_steps": _whole(1, MAX_STEPS, "auto"),
    "seed": _whole(0, MAX_SEED),
}


def check_settings(block: tree.Learning, log: Log) -> dict[str, Any]:
    """The fields of `Learning` that the block sets."""
    fields: dict[str, Any] = {}
    known = [setting.name for setting in block.settings if setting.name.text in SETTINGS]
    log.refuse_repeats(known, "{} is set twice")
    for setting in block.settings:
        token, name, values = setting.name, setting.name.text, setting.values
        if name not in SETTINGS:
            choices = f"; the settings are {listed([*map(quoted, SETTINGS)])}"
            log.unknown("setting", f"unknown learning setting {quoted(name)}", token, SETTINGS, choices)
        elif name in fields:
            continue
        elif name == "epsilon":
            if not 1 <= len(values) <= MAX_EPSILONS:
                log.error("setting", f"`epsilon` takes from 1 to {MAX_EPSILONS} numbers", token.span)
            fields[name] = tuple(_value(name, value, log) for value in values)
        elif setting.is_list:
            log.error("setting", f"`{name}` takes one value, not a list", token.span)
        else:
            fields[name] = _value(name, values[0], log)
    return fields


def _value(name: str, token: Token, log: Log) -> float | str | None:
    setting = SETTINGS[name]
    if token.text in setting.words:
        return None if token.text == "auto" else token.text
    if not token.text:
        return None
    if token.type == "NUMBER" and setting.admits(value := exact_value(token.text)):
        return setting.convert(value)
    wanted = listed([*filter(None, [setting.wanted]), *map(quoted, setting.words)], "or")
    log.unknown("setting", f"`{name}` must be {wanted}, not {quoted(token.text)}", token, setting.words)
    return None
