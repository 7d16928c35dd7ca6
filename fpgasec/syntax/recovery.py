"""Reports syntax errors, and repairs the tokens until Lark's parser takes them all.

At a token that cannot come next, small repairs are tried first: a keyword in the wrong case or misspelt, a
word that cannot be a name used as one, one missing sign. Failing those, what was being read is finished with
blank tokens, and reading resumes at the next statement or declaration.
"""

from collections.abc import Iterator
from itertools import count, islice

from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import quoted
from fpgasec.syntax.explain import advice_after, describe, report_unexpected, why_no_name
from fpgasec.syntax.grammar import Parser, grammar
from fpgasec.syntax.keywords import DECLARATIONS, OPENERS, RESERVED, STATEMENTS, TOP_LEVEL, openers
from fpgasec.syntax.limits import MAX_REPAIRS
from fpgasec.syntax.log import Log, nearest
from fpgasec.syntax.tokens import END, UNREADABLE, Token

_BLANKS = (
    *("RPAR", "RSQB", "RBRACE", "LBRACE", "IN", "BY", "PRICE", "TAMPERED", "LEAK", "UNREACHABLE", "EQUAL"),
    *("FOR", "WITH", "LOADED", "MODULE", "TAGS", "AT_LEAST", "NUMBER", "NAME", "ARROW", "TITLE", "LPAR"),
)
"""Putting in the first of these that fits, again and again, finishes any declaration."""
_AFTER_AN_OPENER = ("NAME", "TITLE", "ANY", "LBRACE", "COST", "EQUAL", "MODULE", "IO", "SLOT", "NETWORK")
_LOOK_BACK = 2
_LOOK_AHEAD = 2
_SKIPPED_WITH_CARE = 50


class Recovery:
    def __init__(self, tokens: list[Token], taken: list[Token], log: Log) -> None:
        """`taken` is what the parser took before the first mistake."""
        self.tokens, self.taken, self.log = tokens, taken, log
        self.position = len(taken)
        self.damage: list[tree.Damage] = []
        self.misused_words: set[str] = set()
        self.repaired_at, self.repaired = 0, Parser()
        """The number of tokens taken, and the parser, after the last repair. No later one looks behind."""
        self.parser = self.parser_before(0)

    def read_up_to(self, end: int) -> None:
        """Repair each mistake that comes before the token at `end`."""
        repairs = count(1)
        while self.position < end:
            if next(repairs) > MAX_REPAIRS:
                self.log.exceed(MAX_REPAIRS, "syntax errors", self.tokens[self.position].span)
            self.repair()
            self.repaired_at, self.repaired = len(self.taken), self.parser
            rest = (self.tokens[index] for index in range(self.position, len(self.tokens)))
            fitting = self.parser.copy().feed(rest)
            self.taken += fitting
            self.position += len(fitting)
            if self.position < len(self.tokens):
                self.parser = self.parser_before(0)

    def parser_before(self, back: int) -> Parser:
        """The parser as it was before it took the last `back` tokens."""
        end = len(self.taken) - back
        starts = (i for i in openers(self.taken, self.repaired_at, end) if self.taken[i].type in TOP_LEVEL)
        start = next(starts, None)
        parser = self.repaired.copy() if start is None else Parser()
        parser.feed(self.taken[self.repaired_at if start is None else start : end])
        return parser

    def go_back(self, back: int, parser: Parser) -> None:
        del self.taken[len(self.taken) - back :]
        self.position -= back
        self.parser = parser

    def take(self, token: Token) -> None:
        self.taken += self.parser.feed([token])
        self.position += bool(token.text)

    def repair(self) -> None:
        small_repairs = self.respell_keyword, self.take_as_name, self.put_in_sign
        if self.find_lost_opener() or not any(attempt() for attempt in small_repairs):
            report_unexpected(self.tokens[self.position], self.taken, self.parser.expected(), self.log)
            self.skip_to_next_statement()

    def goes_on(self, parser: Parser, token: Token, position: int) -> bool:
        """Whether this token, and then those from `position` to a little past the mistake, would fit."""
        ahead = self.tokens[position : self.position + 1 + _LOOK_AHEAD]
        fitting = len(parser.copy().feed([token, *ahead])) - 1
        if fitting in (-1, len(ahead)):
            return fitting >= 0
        # What fails further on may be a mistake of its own.
        is_apart = ahead[fitting].type == UNREADABLE or (fitting > 0 and self.starts_line(position + fitting))
        return is_apart and position + fitting > self.position

    def find_lost_opener(self) -> bool:
        """Go back to an unreserved keyword that starts a line, but was taken for a name."""
        start = next(openers(self.taken, self.repaired_at), self.repaired_at - 1) + 1
        positions = range(self.position - len(self.taken) + start, self.position + 1)
        found = ((at, word) for at in positions if (word := self.unreserved_opener_at(at)))
        # Each try reads the declaration again, so a long list of such names gets only a few.
        for position, keyword in islice(found, _LOOK_BACK):
            parser = self.parser_before(back := self.position - position)
            if not back or self.fits_once_finished(parser, keyword, position):
                self.go_back(back, parser)
                self.tokens[position] = keyword
                return True
        return False

    def respell_keyword(self) -> bool:
        for back in range(min(_LOOK_BACK, len(self.taken) - self.repaired_at) + 1):
            position = self.position - back
            token = self.tokens[position]
            if token.type != "NAME":
                continue
            parser = self.parser_before(back)
            fitting = {name.lower() for name in parser.expected()} & grammar().literals.keys()
            word = token.text.lower() if token.text.lower() in fitting else nearest(token.text, fitting)
            if word is None or word == token.text:
                continue
            keyword = token.retyped(word.upper())
            is_case = word == token.text.lower()
            if self.goes_on(parser, keyword, position + 1) or (is_case and not back):
                cause = "cannot stand here" if token.text in grammar().literals else "is not a keyword"
                cause = "is in the wrong case: keywords are lower case" if is_case else cause
                message = f"{quoted(token.text)} {cause}; did you mean `{word}`?"
                self.log.error("syntax", message, token.span, replacements=[word])
                self.go_back(back, parser)
                self.take(keyword)
                return True
        return False

    def take_as_name(self) -> bool:
        token, position = self.tokens[self.position], self.position
        cause = why_no_name(token, self.taken)
        if cause is None or not self.goes_on(self.parser, token.retyped("NAME"), position + 1):
            return False
        may_open = token.type in OPENERS and self.starts_line(position)
        if may_open and self.fits_once_finished(self.parser, token, position):
            return False
        if token.type not in RESERVED or token.text not in self.misused_words:
            self.misused_words.add(token.text)
            self.log.error("syntax", cause, token.span)
        self.take(token.retyped("NAME"))
        return True

    def put_in_sign(self) -> bool:
        token = self.tokens[self.position]
        if not self.taken or token.type in (END, UNREADABLE) or advice_after(self.taken[-1], token):
            return False
        may_be_item = token.type in ("NAME", "INSTANCE", "PATTERN") and not self.starts_line(self.position)
        may_be_item &= self.taken[-1].text not in grammar().literals
        for terminal, text in (("LBRACE", " {"), ("RPAR", ")"), ("EQUAL", " ="), ("COMMA", ",")):
            blank = self.taken[-1].followed_by_missing(terminal)
            if (terminal != "COMMA" or may_be_item) and self.goes_on(self.parser, blank, self.position):
                message = f"expected {describe(terminal)} before {quoted(token.text)}"
                self.log.error("syntax", message, blank.span, replacements=[text])
                self.record_damage(self.position, is_unfinished=True)
                self.take(blank)
                return True
        return False

    def skip_to_next_statement(self) -> None:
        endings = self.endings(self.parser)
        for position, token in self.resumptions():
            # A name must fit as a setting's name, not as the value of the setting before.
            start = [token, token.retyped("EQUAL")] if token.type == "NAME" else [token]
            for blanks, parser, expected in endings:
                if token.type in expected and parser.after(start):
                    self.record_damage(position, any(blank != "RBRACE" for blank in blanks))
                    for blank in blanks:
                        self.take(self.taken[-1].followed_by_missing(blank))
                    self.position = position
                    return

    def endings(self, parser: Parser) -> list[tuple[list[str], Parser, set[str]]]:
        """Each stage of finishing the declaration: the blanks so far, the parser, and what it expects."""
        stages = [(list[str](), parser, parser.expected())]
        while "DESIGN" not in stages[-1][2]:
            blanks, parser, expected = stages[-1]
            blank = next(terminal for terminal in _BLANKS if terminal in expected)
            parser = parser.copy()
            parser.feed([self.taken[-1].followed_by_missing(blank)])
            stages.append(([*blanks, blank], parser, parser.expected()))
        return stages

    def fits_once_finished(self, parser: Parser, token: Token, position: int) -> bool:
        ready = next((later for _, later, expected in self.endings(parser) if token.type in expected), None)
        return bool(ready and ready.after([token, *self.tokens[position + 1 : position + 1 + _LOOK_AHEAD]]))

    def resumptions(self) -> Iterator[tuple[int, Token]]:
        """Where reading could start again, and with what. Braces that are skipped are skipped in pairs."""
        depth = 0
        in_settings = next((self.taken[index].type for index in openers(self.taken)), None) == "LEARNING"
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
        is_followed = self.tokens[position + 1].type in _AFTER_AN_OPENER
        if token.type in OPENERS:
            is_amended = position > 0 and self.tokens[position - 1].text == "amend"
            return token if (is_followed and not is_amended) or self.starts_line(position) else None
        if token.type != "NAME" or position == self.position or not self.starts_line(position):
            return None
        is_near = is_followed and position < self.position + _SKIPPED_WITH_CARE
        word = nearest(token.text, map(str.lower, OPENERS)) if is_near else None
        return self.unreserved_opener_at(position) or (token.retyped(word.upper()) if word else None)

    def unreserved_opener_at(self, position: int) -> Token | None:
        """The keyword that a name is spelt like, if it starts a line on which a word follows."""
        token = self.tokens[position]
        if token.type != "NAME" or grammar().literals.get(token.text) not in OPENERS:
            return None
        following = self.tokens[position + 1]
        is_followed = following.type in _AFTER_AN_OPENER and following.line == token.line
        return token.retyped(token.text.upper()) if is_followed and self.starts_line(position) else None

    def starts_line(self, position: int) -> bool:
        return position == 0 or self.tokens[position - 1].line < self.tokens[position].line

    def record_damage(self, resumption: int, is_unfinished: bool) -> None:
        token = self.tokens[self.position]
        skipped = tuple(self.tokens[self.position : resumption])
        for stray in skipped[1:]:
            if stray.type == UNREADABLE and len(stray.text) == 1 and stray.line == token.line:
                self.log.errors.pop(stray.span, None)
        if not (skipped or is_unfinished):
            return
        is_within = bool(self.taken) and (is_unfinished or not self.starts_line(self.position))
        opener, declaration = next(openers(self.taken), 0), None
        if is_within or "DESIGN" not in self.parser.expected():
            in_body = any("DENY" in expected for *_, expected in self.endings(self.parser))
            wanted = TOP_LEVEL if in_body else DECLARATIONS
            keywords = (self.taken[index] for index in openers(self.taken, end=opener + 1))
            declaration = next(word for word in keywords if word.type in wanted)
        span = (self.taken[opener] if is_within else token).through((*self.taken[-1:], *skipped)[-1])
        self.damage.append(tree.Damage(declaration, span, skipped))
