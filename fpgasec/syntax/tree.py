"""The syntax tree. Its leaves are tokens, so it keeps every spelling and place.

In a file with mistakes a name, number or title may be a token without text. That has been reported.
A node's `last` is its last token before any `because`.
"""

from typing import NamedTuple, TypeAlias

from fpgasec.syntax.source import Source, Span
from fpgasec.syntax.tokens import Token

Tokens: TypeAlias = tuple[Token, ...]


class Design(NamedTuple):
    keyword: Token
    name: Token
    title: Token | None


class Import(NamedTuple):
    keyword: Token
    path: Token


class Unit(NamedTuple):
    keyword: Token
    title: Token


class Option(NamedTuple):
    """`stateless`, `relays`, `configures` or `tags`."""

    keyword: Token
    names: Tokens


class Slots(NamedTuple):
    keyword: Token
    names: Tokens
    options: tuple[Option, ...]


class Modules(NamedTuple):
    keyword: Token
    names: Tokens
    slots: Tokens
    options: tuple[Option, ...]


class Secrets(NamedTuple):
    keyword: Token
    names: Tokens
    holders: Tokens


class Capability(NamedTuple):
    keyword: Token
    name: Token
    title: Token | None


class Amend(NamedTuple):
    keyword: Token
    sort: Token
    """`module`, `slot` or `network`."""
    patterns: Tokens
    options: tuple[Option, ...]


class Chain(NamedTuple):
    ends: Tokens
    arrows: Tokens


class Mesh(NamedTuple):
    keyword: Token
    ends: Tokens


class Network(NamedTuple):
    """A network, a side channel or a residue."""

    keyword: Token
    name: Token
    links: tuple[Chain | Mesh, ...]
    last: Token


class Event(NamedTuple):
    keyword: Token
    name: Token
    only_by: Tokens
    each: Token | None
    modules: Tokens
    last: Token


class Setting(NamedTuple):
    name: Token
    values: Tokens
    is_list: bool


class Learning(NamedTuple):
    keyword: Token
    settings: tuple[Setting, ...]
    last: Token


class Selector(NamedTuple):
    kind: Token
    subjects: Tokens
    holders: Tokens
    targets: Tokens
    routes: Tokens
    last: Token


class Distribution(NamedTuple):
    family: Token
    parameters: Tokens
    last: Token


class Rule(NamedTuple):
    keyword: Token
    selector: Selector
    operator: Token | None
    value: Token | Distribution | None
    because: Token | None
    last: Token


class Term(NamedTuple):
    state: Token
    """`loaded`, `controlled`, `leaked` or `acquired`."""
    quantifier: Token | None
    names: Tokens


class Need(NamedTuple):
    keyword: Token
    terms: tuple[Term, ...]
    """Joined by `or`."""
    selector: Selector
    because: Token | None
    last: Token


class Cut(NamedTuple):
    keyword: Token
    chain: Chain
    networks: Tokens
    because: Token | None
    last: Token


class Assume(NamedTuple):
    keyword: Token
    state: Token
    """`tampered` or `acquired`."""
    names: Tokens
    because: Token | None


class Apply(NamedTuple):
    keyword: Token
    names: Tokens


class Goal(NamedTuple):
    keyword: Token
    verb: Token
    slots: Tokens
    """Only `goal reach` has any. Its quantifier and names are those after `with`."""
    quantifier: Token | None
    names: Tokens
    last: Token


class Reward(NamedTuple):
    keyword: Token
    value: Token


class Require(NamedTuple):
    keyword: Token
    minimum: Token | None
    last: Token
    because: Token | None


Statement: TypeAlias = Rule | Need | Cut | Assume | Apply | Goal | Reward | Require | Learning


class Scenario(NamedTuple):
    keyword: Token
    name: Token
    parent: Token | None
    title: Token | None
    body: tuple[Statement, ...]
    last: Token


class Mitigation(NamedTuple):
    keyword: Token
    name: Token
    title: Token | None
    price: Token
    body: tuple[Statement, ...]
    last: Token


Declaration: TypeAlias = (
    Design
    | Import
    | Unit
    | Slots
    | Modules
    | Secrets
    | Network
    | Event
    | Capability
    | Amend
    | Need
    | Learning
    | Scenario
    | Mitigation
)


class Damage(NamedTuple):
    """A stretch that did not parse."""

    declaration: Token | None
    """The keyword of the declaration that it is in, if it is in one."""
    span: Span
    skipped: Tokens


class File(NamedTuple):
    source: Source
    declarations: tuple[Declaration, ...]
    tokens: Tokens
    """As the parser took them: without comments and what it skipped, and with what it put in."""
    comments: Tokens
    damage: tuple[Damage, ...]
    is_cut_short: bool
