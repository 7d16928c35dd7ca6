"""Pieces of the language given outside a file, such as in an option. A mistake raises `ModelError`.

`origin` stands for the file's name in messages. `price_checks.check_prices` says whether a rule keeps a
scenario's prices in range.
"""

from pathlib import Path

from fpgasec.model.design import Design
from fpgasec.model.names import Names
from fpgasec.model.rules import check_rule
from fpgasec.model.scenario import Rule
from fpgasec.model.selectors import Selectors
from fpgasec.syntax.lexer import tokenize
from fpgasec.syntax.log import raising
from fpgasec.syntax.numbers import exact_value
from fpgasec.syntax.parser import parse_fragment
from fpgasec.syntax.source import Source


def parse_rule(design: Design, text: str, origin: str = "rule") -> Rule:
    with raising() as log:
        node = parse_fragment(Source.of(Path(origin), text, origin), "rule", log)
        rule = check_rule(node, Selectors(design, Names.of(design, log))) if node else None
    assert rule is not None
    return rule


def parse_number(text: str, origin: str = "number") -> float:
    with raising() as log:
        tokens = tokenize(Source.of(Path(origin), text, origin), log).tokens
        if not log.errors and (len(tokens) != 2 or tokens[0].type != "NUMBER"):
            log.error("number", "expected one number", tokens[0].through(tokens[-1]))
    return float(exact_value(tokens[0].text))
