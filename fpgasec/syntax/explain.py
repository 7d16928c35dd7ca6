"""Words for a token that cannot stand where it does."""

from collections.abc import Sequence

from fpgasec.syntax.diagnostics import Note, listed, quoted
from fpgasec.syntax.grammar import grammar
from fpgasec.syntax.keywords import DECLARATIONS, STATEMENTS
from fpgasec.syntax.log import Log
from fpgasec.syntax.tokens import END, Token

_CLASSES = {"NAME": "a name", "NUMBER": "a number", "TITLE": "a title in double quotes", END: "the end"}


def describe(terminal: str) -> str:
    if terminal in _CLASSES:
        return _CLASSES[terminal]
    return next(f"`{text}`" for text, name in grammar().literals.items() if name == terminal)


def report_unexpected(token: Token, taken: Sequence[Token], expected: list[str], log: Log) -> None:
    """`taken` is what the parser has taken so far."""
    previous = taken[-1] if taken else None
    starts_anew = token.type == END or token.type in DECLARATIONS - STATEMENTS
    if starts_anew and "RBRACE" in expected:
        until = [] if token.type == END else [Note("it should be closed before this", token.span)]
        log.error("syntax", "this `{` has no closing `}`", _open_brace(taken).span, *until)
    elif advice := _advice(token, taken, expected):
        log.error("syntax", advice, token.span)
    elif previous and (token.type == END or _breaks_off(previous, token, expected)):
        log.error(
            "syntax", f"expected {_choices(expected, previous)} after {_cited(previous)}", previous.span
        )
    else:
        log.error("syntax", f"expected {_choices(expected, previous)}, found {_cited(token)}", token.span)


def _breaks_off(previous: Token, token: Token, expected: list[str]) -> bool:
    """Whether the mistake is an unfinished line, rather than the sound line after it."""
    resumes = token.type in DECLARATIONS | STATEMENTS | {"RBRACE"}
    return resumes and token.line > previous.line and "SLOT" not in expected and "RBRACE" not in expected


def _cited(token: Token) -> str:
    return quoted(token.text) if token.text else describe(token.type)


def _open_brace(taken: Sequence[Token]) -> Token:
    depth = 0
    for token in reversed(taken):
        depth += (token.type == "RBRACE") - (token.type == "LBRACE")
        if depth < 0:
            break
    return token


def _advice(token: Token, taken: Sequence[Token], expected: list[str]) -> str | None:
    previous = taken[-1].type if taken else None
    if "SLOT" in expected and token.type in STATEMENTS:
        return f"{quoted(token.text)} belongs inside the braces of a scenario"
    if "SLOT" in expected and token.type == "RBRACE":
        return "this `}` closes nothing"
    if (token.type in ("VIA", "ARROW") and "BECAUSE" in expected) or (
        token.type == "VIA" and "TILDE" in expected
    ):
        return (
            f"{quoted(token.text)} goes inside the selector's parentheses, as in `transfer(A -> B via Bus)`"
        )
    if token.type in ("ARROW", "BOTH_WAYS") and "MESH" in expected:
        before = next(word for word in reversed(taken) if word.type not in ("NAME", "COMMA", "OUTSIDE"))
        if before.type == "MESH":
            return "`mesh` takes every name that follows it by commas; put this link before the mesh"
    if token.text == "because" and "DENY" in expected:
        return "only a rule, `need`, `cut`, `assume` or `require` can end in `because`, and only once"
    if token.text == "extends" and previous == "TITLE" and "LBRACE" in expected:
        return "`extends` goes before the title"
    if previous == "IMPORT":
        return 'an import takes a path in double quotes, as in `import "board.fsml"`'
    if token.type == previous == "NUMBER":
        return "a number has no white space inside it; write `_` between thousands"
    return None


def _choices(expected: list[str], previous: Token | None) -> str:
    if previous and previous.type in ("COST", "SUCCESS", "DENY", "ALLOW") and "NAME" in expected:
        return "the name of an action"
    rest = set(expected) - {"SEMICOLON", "INSTANCE", "PATTERN"}
    whole = []
    if "SLOT" in rest:
        whole, rest = ["a declaration"], rest - DECLARATIONS - {END}
    elif "DENY" in rest:
        whole, rest = ["a statement"], rest - STATEMENTS
    elif "NAME" in rest:
        rest -= {"OUTSIDE", "STORAGE"}
    return listed([*sorted(map(describe, rest), key=lambda text: (text[0] == "`", text)), *whole], "or")
