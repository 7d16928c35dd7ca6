"""Text to tokens. What is nearly a word of the language is reported, and then taken as that word."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.grammar import grammar
from fpgasec.syntax.keywords import RESERVED
from fpgasec.syntax.limits import MAX_NAME_LENGTH, MAX_TOKENS
from fpgasec.syntax.log import Log
from fpgasec.syntax.numbers import BadNumber, ambiguous_comma, exact_value
from fpgasec.syntax.source import Source
from fpgasec.syntax.tokens import END, UNREADABLE, Token

_ASCII = frozenset(map(chr, range(128)))
_LOOK_ALIKES = {
    **dict.fromkeys(["→", "⟶", "⇒", "➔", "➝", "➞", "–>", "—>", "−>", "‑>", "-->", "=>"], "->"),
    **dict.fromkeys(["↔", "⟷", "⇔", "⇄", "<–>", "<—>", "<−>", "<‑>", "<-->", "<=>"], "<->"),
    **dict.fromkeys(["≥", "⩾"], ">="),
    "×=": "*=",
    "，": ",",
    "；": ";",
    "∼": "~",
    "==": "=",
    ":=": "=",
}
_ADVICE = {
    "<-": "there is no arrow `<-`; swap the two names and write `->`",
    "-=": "there is no `-=`; write `+=` with a negative number",
    "/=": "there is no `/=`; write `*=` with a fraction, such as `*= 1/2`",
    "*/": "this `*/` closes no comment; comments do not nest",
    "@": "an instance is written `Module@Slot`, without white space",
    "%": "`%` must follow its number without white space",
    "/": "a fraction is written without white space, such as `1/1000`",
    **{
        sign: f"there is no {quoted(sign)}; the one comparison is `require cost >= x`"
        for sign in (">", "<", "<=")
    },
}
_NEAR_WORDS = {
    "NAME": r"[_\p{XID_Start}][\p{XID_Continue}]*+(?!@|\*(?!=))",
    "COMPOUND": r"(?:[_\p{XID_Start}]|\*(?!=|/(?![/*])))(?:[\p{XID_Continue}@]|\*(?!=))*",
    # Wider than the grammar's numbers, so that `1.2.3` and `5k` are one mistake each.
    "NUMBER": r"[-−–+]?\.?[0-9](?:[\p{XID_Continue}.]|(?<=[eE])[+-](?=[0-9])|/(?=[-.0-9])-?)*%?",
    "BAD_ESCAPE": r'"(?:[^"\\\n]|\\.)*+"',
    "OTHER_QUOTES": r"""[“”„«][^“”„"«»\n]*[“”"»]|"[^“”"\n]*[“”]|['‘’‚][^'‘’\n]*['‘’]""",
    "OPEN_TITLE": r'"[^\n]*',
    "OPEN_COMMENT": r"/\*(?s:.*)",
}


class Lexed(NamedTuple):
    tokens: list[Token]
    """Without comments, and with a last token of the type `END`."""
    comments: list[Token]
    is_cut_short: bool
    """Whether a comment that is never closed hides the rest."""


def tokenize(source: Source, log: Log) -> Lexed:
    words = _words()
    tokens: list[Token] = []
    comments: list[Token] = []
    is_cut_short = False
    scanner = _scanner(_ASCII if source.text.isascii() else _ASCII.union(source.text))
    for count, match in enumerate(scanner.finditer(source.text), log.tokens_read):
        group = match.lastgroup
        assert group is not None
        text = match[group]
        start, end = match.span(group)
        token = Token(words.get(text, group), text, start, end, source)
        if count > MAX_TOKENS:
            log.exceed(MAX_TOKENS, "words, numbers and signs", token.span)
        elif group == "COMMENT":
            comments.append(token)
        elif end - start > MAX_NAME_LENGTH and group in ("NAME", "COMPOUND") and _has_long_name(text):
            log.exceed(MAX_NAME_LENGTH, "characters in a name", token.span)
        elif group in ("NAME", "NUMBER", "TITLE") or text in words:
            tokens.append(token)
        elif group == "COMPOUND" and ("*" in text or all(map(str.isidentifier, text.split("@", 1)))):
            tokens.append(token.retyped("PATTERN" if "*" in text else "INSTANCE"))
        elif text:
            is_cut_short = group == "OPEN_COMMENT"
            tokens.append(token.retyped(_mend(token, log)))
    log.tokens_read += len(tokens) + len(comments)
    last = tokens[-1].end if tokens else 0
    tokens.append(Token(END, "", last, last, source))
    return Lexed(_with_checked_numbers(tokens, log), comments, is_cut_short)


def is_line_comment(token: Token) -> bool:
    return token.type == "COMMENT" and not token.text.startswith("/*")


def on_one_line(first: Token, last: Token) -> str:
    """The text of some tokens, of which none is a title, without comments and line ends."""
    gaps = "(?:{SPACE}|{COMMENT})+".format_map(grammar().patterns)
    return re.sub(gaps, " ", first.source.text[first.start : last.end])


@cache
def _words() -> dict[str, str]:
    """Signs and reserved words. Only the parser can tell another keyword from a name."""
    return {text: name for text, name in grammar().literals.items() if name in RESERVED or not text.isalpha()}


@lru_cache(maxsize=16)
def _scanner(alphabet: frozenset[str]) -> re.Pattern[str]:
    """`re` is the fastest at hand but knows no Unicode properties, so they are spelt out for an alphabet."""
    patterns = grammar().patterns
    signs = [text for text in (*_words(), *_LOOK_ALIKES, *_ADVICE) if not text.isalpha()]
    groups = {
        **{name: patterns[name] for name in ("TITLE", "COMMENT")},
        **_NEAR_WORDS,
        "SIGN": "|".join(map(re.escape, sorted(signs, key=len, reverse=True))) + r"|.|\Z",
    }
    choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in groups.items())
    starts = "".join(char for char in alphabet if char.isidentifier())
    continuations = "".join(char for char in alphabet if f"_{char}".isidentifier())
    choices = choices.replace(r"\p{XID_Start}", starts).replace(r"\p{XID_Continue}", continuations)
    return re.compile(f"(?:{patterns['SPACE']})?+(?:{choices})")


def _has_long_name(word: str) -> bool:
    return any(len(name) > MAX_NAME_LENGTH for name in word.split("@", 1))


def _mend(token: Token, log: Log) -> str:
    """Report text that is no word of the language, and return the terminal to take it for."""
    text, span = token.text, token.span
    match token.type:
        case "BAD_ESCAPE":
            message = 'a backslash in a title must be followed by `"` or `\\`; in a path, write `/`'
            log.error("syntax", message, span)
            return "TITLE"
        case "OTHER_QUOTES":
            style = "single" if text[0] == "'" else "curly"
            message = f'a title takes straight double quotes ("), not {style} quotes'
            log.error("syntax", message, span, replacements=[f'"{text[1:-1]}"'])
            return "TITLE"
        case "COMPOUND":
            log.error("syntax", f"{quoted(text)} is not a name; {_ADVICE['@']}", span)
        case "OPEN_TITLE":
            log.error("syntax", 'this title has no closing `"` on its line', span)
        case "OPEN_COMMENT":
            log.error("syntax", "this comment has no closing `*/`", span._replace(end=token.start + 2))
        case _ if meant := _LOOK_ALIKES.get(text):
            cause = "not a sign of the language" if text.isascii() else "a typographic sign"
            log.error("syntax", f"{quoted(text)} is {cause}; write `{meant}`", span, replacements=[meant])
            return _words()[meant]
        case _:
            message = _ADVICE.get(text, f"{_character(text[0])} has no meaning here")
            log.error("syntax", message, span, replacements=[">="] if text == ">" else [])
    return UNREADABLE


def _character(char: str) -> str:
    if char.isascii() and char.isprintable():
        return quoted(char)
    identity = f"U+{ord(char):04X} {unicodedata.name(char, '').lower()}".strip()
    return f"{quoted(char)} ({identity})" if char.isprintable() else f"the invisible character {identity}"


def _with_checked_numbers(tokens: list[Token], log: Log) -> list[Token]:
    """Report each bad number, and leave it in place without its text."""
    checked: list[Token] = []
    bracket = None
    resume = 0
    for index, token in enumerate(tokens):
        if index < resume:
            continue
        if token.type in ("LPAR", "RPAR", "LSQB", "RSQB", "LBRACE", "RBRACE"):
            bracket = token.type
        elif token.type == "NUMBER":
            last = index
            while bracket != "LPAR" and _joined_by_comma(tokens[last : last + 3], bracket == "LSQB"):
                last += 2
            resume = last + 1
            token = _checked_number(token, tokens[last], bracket == "LSQB", log)
        checked.append(token)
    return checked


def _joined_by_comma(run: list[Token], in_list: bool) -> bool:
    if [token.type for token in run[1:]] != ["COMMA", "NUMBER"] or run[0].end + 1 != run[2].start:
        return False
    return not in_list or all(token.text.lstrip("-").replace("_", "").isdigit() for token in run[::2])


def _checked_number(first: Token, last: Token, in_list: bool, log: Log) -> Token:
    text = first.source.text[first.start : last.end]
    try:
        if last is not first:
            raise ambiguous_comma(text, in_list)
        if text[0] in "−–":
            raise BadNumber(f"{quoted(text[0])} is a typographic minus; write `-`", f"-{text[1:]}")
        exact_value(text)
    except BadNumber as fault:
        log.error("number", str(fault), first.through(last), replacements=fault.spellings)
        return Token("NUMBER", "", first.start, last.end, first.source)
    return first
