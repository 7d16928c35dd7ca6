"""Seeded texts: sentences drawn from the grammar's rules, and damaged copies of them."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from fpgasec.syntax.grammar import grammar
from fpgasec.syntax.keywords import RESERVED_WORDS
from fpgasec.syntax.log import Abandoned, Log
from fpgasec.syntax.parser import parse
from fpgasec.syntax.source import Source

SPELLINGS = {terminal: text for text, terminal in grammar().literals.items()}
UNRESERVED = sorted(word for word in grammar().literals if word.isalpha() and word not in RESERVED_WORDS)
WORDS = {
    "NAME": ["A", "b_1", "Größe", "_", "slotA", "inn", *UNRESERVED, *["in", "mesh", "need", "cut"] * 5],
    "INSTANCE": ["M@S", "in@cut", "need@io", "slot@R0"],
    "PATTERN": ["*", "a*", "*_1", "M@*", "*@R*", "io*"],
    "NUMBER": ["1", "-2", "0.5", ".5", "1e-3", "200_000", "1/3", "5%"],
    "TITLE": ['"t"', '""', r'"a \" // \\"'],
}
NOISE = [*sorted(grammar().literals), *(word for words in WORDS.values() for word in words[:6])]
LETTERS = '@*/"\\#%.-_=e1 \n\r\x1c\u2028\xa0\ufeff→'
GAPS = [" "] * 12 + ["\n", "\r\n", "\t", "/* in */", " // cut \n", "#\r", "\xa0"]


def read(text):
    """The file, unless it passes a limit, and its errors."""
    log = Log()
    try:
        file = parse(Source.of(Path("text.fsml"), text), log)
    except Abandoned:
        file = None
    return file, list(log.errors.values())


@cache
def expansions():
    by_rule = defaultdict(list)
    for rule in grammar().lark.rules:
        by_rule[rule.origin.name].append([symbol.name for symbol in rule.expansion])
    return {rule: sorted(choices) for rule, choices in by_rule.items()}


def sentence(random, symbol="start", depth=0):
    """The words of a derivation. With a name that is spelt like a keyword, they may not parse."""
    if symbol not in expansions():
        return [SPELLINGS.get(symbol) or random.choice(WORDS[symbol])]
    choices = [parts for parts in expansions()[symbol] if depth < 14 or symbol not in parts]
    return [word for part in random.choice(choices) for word in sentence(random, part, depth + 1)]


def declarations(random):
    rules = random.choices(
        ["_declaration", "scenario", "network", "need"], [4, 3, 1, 1], k=random.randint(1, 3)
    )
    return [word for rule in rules for word in sentence(random, rule)]


def spaced(random, words):
    return "".join(word + random.choice(GAPS) for word in words)


def damaged(random, words):
    """The words as a text with one slip: in a word, in a character, or in the space between two words."""
    words, at = list(words), random.randrange(len(words))
    match random.randrange(4):
        case 0:
            words[at : at + 2] = ["".join(words[at : at + 2])]
        case 1:
            cut = random.randint(0, len(words[at]))
            words[at] = words[at][:cut] + random.choice(LETTERS) + words[at][cut + random.randrange(2) :]
        case _:
            words[at : at + random.randrange(3)] = random.choices(NOISE, k=random.randrange(3))
    return spaced(random, words)
