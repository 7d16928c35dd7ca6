"""Words for a token that cannot stand where it does."""

from collections.abc import Sequence

from fpgasec.syntax.diagnostics import Note, listed, quoted
from fpgasec.syntax.grammar import grammar
from fpgasec.syntax.keywords import BEFORE_A_SELECTOR, DECLARATIONS, RESERVED, STATEMENTS, TOP_LEVEL, openers
from fpgasec.syntax.log import Log
from fpgasec.syntax.tokens import END, UNREADABLE, Token

_CLASSES = {"NAME": "a name", "NUMBER": "a number", "TITLE": "a title in double quotes", END: "the end"}
_ADVICE_AFTER = {
    ("IMPORT", ""): 'an import takes a path in double quotes, as in `import "board.fsml"`',
    ("TITLE", "extends"): "`extends` goes before the title",
    **dict.fromkeys([("NEED", "not"), ("OR", "not")], "a condition cannot be negated"),
    ("WITH", "all"): "`goal reach` takes one secret, or `any` of several",
    ("EACH", "only"): "`only by` goes before `each`",
    ("AMEND", "io"): "write `amend module` for an `io` too",
}
"""By the terminal before, and the word that follows it or "" for any."""


def describe(terminal: str) -> str:
    spellings = (f"`{text}`" for text, name in grammar().literals.items() if name == terminal)
    return _CLASSES.get(terminal) or next(spellings)


def advice_after(previous: Token, token: Token) -> str | None:
    return _ADVICE_AFTER.get((previous.type, token.text)) or _ADVICE_AFTER.get((previous.type, ""))


def why_no_name(token: Token, taken: Sequence[Token]) -> str | None:
    """The complaint about a word that stands in the place of a name, if it is such a word."""
    word = quoted(token.text)
    if token.type == "INSTANCE" and {*_statement(taken)} <= {"MODULE", "IO", "NAME", "COMMA"}:
        return f"{word} names an instance, which cannot be declared; place a module with `module M in A, B`"
    if token.type == "INSTANCE":
        return f"{word} names an instance, which cannot stand here"
    if token.type == "PATTERN":
        return f"{word} is a pattern, which only `amend` takes; there it can give a tag to use here"
    return f"{word} is a reserved word, and cannot be a name" if token.type in RESERVED else None


def _statement(taken: Sequence[Token]) -> list[str]:
    """The terminals of the last declaration or statement."""
    return [token.type for token in taken[next(openers(taken), 0) :]]


def report_unexpected(token: Token, taken: Sequence[Token], expected: set[str], log: Log) -> None:
    """`taken` is what the parser has taken so far."""
    if token.type == UNREADABLE:
        return
    previous = taken[-1] if taken else None
    choices = _choices(expected, previous)
    if token.type in (END, *TOP_LEVEL) and "RBRACE" in expected:
        until = [] if token.type == END else [Note("it should be closed before this", token.span)]
        log.error("syntax", "this `{` has no closing `}`", _open_brace(taken).span, *until)
    elif advice := _advice(token, taken, expected):
        log.error("syntax", advice, token.span)
    elif previous and (token.type == END or _breaks_off(previous, token, expected)):
        log.error("syntax", f"expected {choices} after {_cited(previous)}", previous.span)
    else:
        log.error("syntax", f"expected {choices}, found {_cited(token)}", token.span)


def _breaks_off(previous: Token, token: Token, expected: set[str]) -> bool:
    """Whether the mistake is an unfinished line, rather than the sound line after it."""
    resumes = token.type in DECLARATIONS | STATEMENTS | {"RBRACE"}
    return resumes and token.line > previous.line and "DESIGN" not in expected and "RBRACE" not in expected


def _cited(token: Token) -> str:
    return quoted(token.text) if token.text else describe(token.type)


def _open_brace(taken: Sequence[Token]) -> Token:
    depth = 0
    for token in reversed(taken):
        depth += (token.type == "RBRACE") - (token.type == "LBRACE")
        if depth < 0:
            break
    return token


def _advice(token: Token, taken: Sequence[Token], expected: set[str]) -> str | None:
    if "DESIGN" in expected and token.type in STATEMENTS:
        return f"{quoted(token.text)} belongs inside the braces of a scenario"
    if "DESIGN" in expected and token.type == "RBRACE":
        return "this `}` closes nothing"
    follows_selector = "TILDE" in expected or ("BECAUSE" in expected and "COMMA" not in expected)
    if follows_selector and (token.type == "VIA" or (token.type == "ARROW" and "TILDE" not in expected)):
        return f"`{token.text}` goes inside the selector's parentheses, as in `transfer(A -> B via Bus)`"
    if token.type in ("ARROW", "BOTH_WAYS") and "MESH" in expected:
        before = next(word for word in reversed(taken) if word.type not in ("NAME", "COMMA", "OUTSIDE"))
        if before.type == "MESH":
            return "`mesh` takes every name that follows it by commas; put this link before the mesh"
    if token.text == "because" and "DENY" in expected:
        return "only a rule, `need`, `cut`, `assume` or `require` can end in `because`, and only once"
    if token.text == "and" and "FOR" in expected:
        return "there is no `and`; write `all` before the names, or write two needs"
    if taken and (advice := advice_after(taken[-1], token)):
        return advice
    if token.text == "tags" and _statement(taken)[:1] == ["NETWORK"]:
        return "a network gets its tags from a line of their own: `amend network N tags t`"
    if taken and token.type == taken[-1].type == "NUMBER":
        return "a number has no white space inside it; write `_` between thousands"
    return None


def _choices(expected: set[str], previous: Token | None) -> str:
    if previous and previous.type in BEFORE_A_SELECTOR and "NAME" in expected:
        return "the name of an action"
    rest = expected - {"SEMICOLON", "INSTANCE", "PATTERN"}
    whole = []
    if "DESIGN" in rest:
        whole, rest = ["a declaration"], rest - DECLARATIONS - {END}
    elif "DENY" in rest:
        whole, rest = ["a statement"], rest - STATEMENTS
    elif "NAME" in rest:
        rest -= {"OUTSIDE", "STORAGE"}
    return listed([*sorted(map(describe, rest), key=lambda text: (text[0] == "`", text)), *whole], "or")
