"""Tokens to a syntax tree, whatever their mistakes.

At a token that cannot come next, the parser first tries small repairs: a keyword in the wrong case or
misspelt, a reserved word used as a name, one missing sign. Failing those, it finishes what it was reading
with blank tokens and resumes at the next statement or declaration. So a half-typed file still has a tree.
"""

from collections.abc import Iterator
from typing import Any

from fpgasec.syntax import tree
from fpgasec.syntax.builder import build
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.explain import describe, report_unexpected
from fpgasec.syntax.grammar import Stack, grammar
from fpgasec.syntax.keywords import DECLARATIONS, OPENERS, RESERVED, STATEMENTS
from fpgasec.syntax.lexer import is_line_comment, tokenize
from fpgasec.syntax.log import Log, nearest
from fpgasec.syntax.pending import refuse_unchecked
from fpgasec.syntax.source import Source
from fpgasec.syntax.tokens import END, UNREADABLE, Token

_BLANKS = (
    *("RPAR", "RSQB", "RBRACE", "LBRACE", "IN", "BY", "PRICE", "TAMPERED", "LEAK", "UNREACHABLE", "EQUAL"),
    *("FOR", "WITH", "LOADED", "MODULE", "TAGS"),
    *("AT_LEAST", "NUMBER", "NAME", "ARROW", "TITLE", "LPAR"),
)
"""Putting in the first of these that fits, again and again, finishes any declaration."""
_OPERANDS = ("NAME", "INSTANCE", "OUTSIDE", "STORAGE")
_LOOK_BACK = 2
_LOOK_AHEAD = 2
_SKIPPED_WITH_CARE = 50


def parse(source: Source, log: Log) -> tree.File:
    lexed = tokenize(source, log)
    parser = _Parser(lexed.tokens, "start", log)
    declarations = build(parser.run()[1])
    for damage in parser.damage:
        log.silence(damage.span)
    taken = tuple(parser.taken[:-1])
    refuse_unchecked(declarations, taken, log)
    return tree.File(source, declarations, taken, (*lexed.comments,), (*parser.damage,), lexed.is_cut_short)


def parse_fragment(tokens: list[Token], entry: str, log: Log) -> Any:
    """The node for one of the grammar's entry points, or None after reporting the first mistake."""
    parser = _Parser(tokens, entry, log)
    if parser.take_what_fits():
        refuse_unchecked((), parser.taken[:-1], log)
        return build(parser.stack[1])
    parser.report()
    return None


def read_ahead(source: Source) -> tuple[list[Token], list[str]] | None:
    """The tokens of the beginning of a file, and the terminals that could follow them.

    None if it ends inside a comment, a title or a stretch that does not parse.
    """
    log = Log()
    tokens, comments, _ = tokenize(source, log)
    unclosed = [
        token for token in tokens[-2:] if token.type == UNREADABLE and token.text.startswith(('"', "/*"))
    ]
    if any(token.end == len(source.text) for token in (*unclosed, *filter(is_line_comment, comments[-1:]))):
        return None
    parser = _Parser(tokens, "start", log)
    # No repair can get past this token, so the parser stops in the state that the text leaves it in.
    tokens.insert(-1, tokens[-1].retyped(UNREADABLE))
    while not parser.take_what_fits() and parser.position < len(tokens) - 2:
        parser.mend()
    is_skipped = parser.position != len(tokens) - 2
    return None if is_skipped else (parser.taken, grammar().expected(parser.stack, tokens[-1]))


class _Parser:
    def __init__(self, tokens: list[Token], entry: str, log: Log) -> None:
        self.grammar = grammar()
        self.tokens = tokens
        self.log = log
        self.position = 0
        self.stacks = [self.grammar.begin(entry)]
        """One more than `taken`: the stack before each token, and the present one."""
        self.taken: list[Token] = []
        self.mended_at = 0
        """How many tokens had been taken after the last repair. No later repair looks behind that."""
        self.damage: list[tree.Damage] = []
        self.misused_words: set[str] = set()

    @property
    def stack(self) -> Stack:
        return self.stacks[-1]

    def run(self) -> Stack:
        while not self.take_what_fits():
            self.mend()
        return self.stack

    def take_what_fits(self) -> bool:
        """Take tokens up to the first that cannot come next. Say whether that was all of them."""
        stack = self.stack
        for position in range(self.position, len(self.tokens)):
            after = self.step(stack, position)
            if after is None:
                self.position = position
                return False
            stack = after
            self.stacks.append(stack)
            self.taken.append(stack[1])
        return True

    def step(self, stack: Stack, position: int) -> "Stack | None":
        token, advance = self.tokens[position], self.grammar.advance
        if token.type != "NAME" or token.text not in self.grammar.literals:
            return advance(stack, token)
        keyword = token.retyped(self.grammar.literals[token.text])
        if self.prefers_keyword(position):
            return advance(stack, keyword) or advance(stack, token)
        return advance(stack, token) or advance(stack, keyword)

    def prefers_keyword(self, position: int) -> bool:
        """Whether a word is the keyword, in the few places where a name could stand too."""
        word, following, *rest = self.tokens[position : position + 3]
        match word.text:
            case "mesh":
                return following.type in ("NAME", "OUTSIDE") and rest[0].type not in ("ARROW", "BOTH_WAYS")
            case "need" | "cut":
                return following.type in ("NAME", "INSTANCE")
            case "in":
                return following.type in _OPERANDS and not (
                    following.text == "in" and rest[0].type in _OPERANDS
                )
        return False

    def mend(self) -> None:
        if not (self.respell_keyword() or self.take_reserved_as_name() or self.put_in_sign()):
            self.report()
            self.skip_to_next_statement()
        self.mended_at = len(self.taken)

    def report(self) -> None:
        token = self.tokens[self.position]
        if token.type != UNREADABLE:
            report_unexpected(token, self.taken, self.grammar.expected(self.stack, token), self.log)

    def take(self, token: Token) -> None:
        after = self.grammar.advance(self.stack, token)
        assert after is not None
        self.stacks.append(after)
        self.taken.append(token)

    def goes_on(self, stack: Stack, token: Token, position: int) -> bool:
        """Whether this token, and then those from `position` to a little past the mistake, would fit."""
        after = self.grammar.advance(stack, token)
        for index in range(position, min(self.position + 1 + _LOOK_AHEAD, len(self.tokens))):
            if after is None or self.tokens[index].type == UNREADABLE:
                return after is not None and index > self.position
            after = self.step(after, index)
        return after is not None

    def respell_keyword(self) -> bool:
        for back in range(min(_LOOK_BACK, len(self.taken) - self.mended_at) + 1):
            position, stack = self.position - back, self.stacks[-1 - back]
            token = self.tokens[position]
            if token.type != "NAME":
                continue
            fitting = {name.lower() for name in self.grammar.expected(stack, token)} & {
                *self.grammar.literals
            }
            word = token.text.lower() if token.text.lower() in fitting else nearest(token.text, fitting)
            if word is None or word == token.text:
                continue
            keyword = token.retyped(word.upper())
            is_case = word == token.text.lower()
            if self.goes_on(stack, keyword, position + 1) or (is_case and not back):
                cause = "is in the wrong case: keywords are lower case" if is_case else "is not a keyword"
                message = f"{quoted(token.text)} {cause}; did you mean `{word}`?"
                self.log.error("syntax", message, token.span, replacements=[word])
                del self.stacks[len(self.stacks) - back :], self.taken[len(self.taken) - back :]
                self.take(keyword)
                self.position = position + 1
                return True
        return False

    def take_reserved_as_name(self) -> bool:
        token = self.tokens[self.position]
        if token.type not in RESERVED or not self.goes_on(
            self.stack, token.retyped("NAME"), self.position + 1
        ):
            return False
        if token.type in OPENERS and self.starts_line(self.position) and self.fits_once_finished(token):
            return False
        if token.text not in self.misused_words:
            self.misused_words.add(token.text)
            self.log.error("syntax", f"`{token.text}` is a reserved word, and cannot be a name", token.span)
        self.take(token.retyped("NAME"))
        self.position += 1
        return True

    def fits_once_finished(self, token: Token) -> bool:
        blanks = self.blanks_before(token)
        if blanks is None:
            return False
        stack = self.stack
        for blank in blanks:
            stack = self.grammar.advance(stack, blank) or stack
        return self.goes_on(stack, token, self.position + 1)

    def put_in_sign(self) -> bool:
        token = self.tokens[self.position]
        if not self.taken or token.type in (END, UNREADABLE):
            return False
        previous = self.taken[-1]
        for terminal, text in (("LBRACE", " {"), ("RPAR", ")"), ("EQUAL", " ="), ("COMMA", ",")):
            blank = previous.followed_by_missing(terminal)
            is_guess = terminal == "COMMA" and (token.type != "NAME" or self.starts_line(self.position))
            if not is_guess and self.goes_on(self.stack, blank, self.position):
                message = f"expected {describe(terminal)} before {quoted(token.text)}"
                self.log.error("syntax", message, blank.span, replacements=[text])
                self.record_damage(self.position, is_unfinished=True)
                self.take(blank)
                return True
        return False

    def skip_to_next_statement(self) -> None:
        for position, token in self.resumptions():
            blanks = self.blanks_before(token)
            if blanks is not None:
                self.record_damage(position, any(blank.type != "RBRACE" for blank in blanks))
                for blank in blanks:
                    self.take(blank)
                self.position = position
                return

    def resumptions(self) -> Iterator[tuple[int, Token]]:
        """Where reading could start again, and with what. Braces that are skipped are skipped in pairs."""
        depth = 0
        openers = (token.type for token in reversed(self.taken) if token.type in OPENERS)
        in_settings = next(openers, None) == "LEARNING"
        for position in range(self.position, len(self.tokens) - 1):
            token, following = self.tokens[position], self.tokens[position + 1].type
            if (opener := self.opener_at(position)) and not (depth and opener.type in STATEMENTS):
                yield position, opener
            elif not depth and (token.type in ("LBRACE", "RBRACE") or (in_settings and following == "EQUAL")):
                yield position, token
            depth = max(0, depth + (token.type == "LBRACE") - (token.type == "RBRACE"))
        yield len(self.tokens) - 1, self.tokens[-1]

    def opener_at(self, position: int) -> Token | None:
        """The keyword of a declaration or statement that seems to start here, even a misspelt one."""
        token = self.tokens[position]
        is_followed = self.tokens[position + 1].type in ("NAME", "TITLE", "ANY", "LBRACE", "COST", "EQUAL")
        if token.type in OPENERS:
            return token if is_followed or self.starts_line(position) else None
        is_near = self.position < position < self.position + _SKIPPED_WITH_CARE
        if token.type == "NAME" and is_near and is_followed and self.starts_line(position):
            word = nearest(token.text, map(str.lower, OPENERS))
            return token.retyped(word.upper()) if word else None
        return None

    def blanks_before(self, token: Token) -> list[Token] | None:
        """The tokens to put in so that this one fits, if there are any."""
        stack, blanks = self.stack, []
        previous = self.taken[-1] if self.taken else self.tokens[0]
        while not self.starts_with(stack, token):
            if self.grammar.advance(stack, previous.retyped("SLOT")):
                return None
            is_whole = self.grammar.advance(stack, previous.retyped("DENY"))
            for terminal in ("RBRACE",) if is_whole else _BLANKS:
                if after := self.grammar.advance(stack, blank := previous.followed_by_missing(terminal)):
                    break
            assert after is not None
            stack = after
            blanks.append(blank)
        return blanks

    def starts_with(self, stack: Stack, token: Token) -> bool:
        """A name must fit as a setting's name, not as the value of the setting before."""
        after = self.grammar.advance(stack, token)
        return after is not None and (
            token.type != "NAME" or bool(self.grammar.advance(after, token.retyped("EQUAL")))
        )

    def starts_line(self, position: int) -> bool:
        return position == 0 or self.tokens[position - 1].line < self.tokens[position].line

    def record_damage(self, resumption: int, is_unfinished: bool) -> None:
        first = token = self.tokens[self.position]
        skipped = tuple(self.tokens[self.position : resumption])
        for stray in skipped[1:]:
            if stray.type == UNREADABLE and len(stray.text) == 1 and stray.line == token.line:
                self.log.errors.pop(stray.span, None)
        is_within = bool(self.taken) and (is_unfinished or not self.starts_line(self.position))
        if is_within and (skipped or is_unfinished):
            first = next(word for word in reversed(self.taken) if word.type in OPENERS)
        declaration = None
        if is_within or not self.grammar.advance(self.stack, token.retyped("SLOT")):
            keywords = (word for word in reversed(self.taken) if word.type in DECLARATIONS - STATEMENTS)
            declaration = next(keywords, None)
        if skipped or is_unfinished:
            self.damage.append(
                tree.Damage(declaration, first.through((*self.taken[-1:], *skipped)[-1]), skipped)
            )
