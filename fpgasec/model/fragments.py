"""Pieces of the language given outside a file, such as in an option. A mistake raises `ModelError`.

`origin` stands for the file's name in messages. `price_checks.check_prices` says whether a rule keeps a
scenario's prices in range.
"""

from contextlib import suppress
from pathlib import Path

from fpgasec.model.design import Design
from fpgasec.model.names import Names
from fpgasec.model.rules import check_rule
from fpgasec.model.scenario import Rule
from fpgasec.model.selectors import Selectors
from fpgasec.syntax.diagnostics import ModelError
from fpgasec.syntax.lexer import tokenize
from fpgasec.syntax.log import Abandoned, Log
from fpgasec.syntax.numbers import exact_value
from fpgasec.syntax.parser import parse_fragment
from fpgasec.syntax.reading import source_of
from fpgasec.syntax.tokens import Token


def parse_rule(design: Design, text: str, origin: str = "rule") -> Rule:
    log = Log()
    with suppress(Abandoned):
        node = parse_fragment(_tokens(text, origin, log), "rule", log)
        rule = check_rule(node, Selectors(design, Names.of(design, log))) if node else None
        if rule and not log.errors:
            return rule
    raise ModelError(log.diagnostics)


def parse_number(text: str, origin: str = "number") -> float:
    log = Log()
    with suppress(Abandoned):
        tokens = _tokens(text, origin, log)
        if not log.errors:
            if len(tokens) == 2 and tokens[0].type == "NUMBER":
                return float(exact_value(tokens[0].text))
            log.error("number", "expected one number", tokens[0].through(tokens[-1]))
    raise ModelError(log.diagnostics)


def _tokens(text: str, origin: str, log: Log) -> list[Token]:
    return tokenize(source_of(Path(origin), origin, text), log).tokens
