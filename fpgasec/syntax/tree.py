"""The syntax tree. Its leaves are tokens, so it keeps every spelling and place.

In a file with mistakes a name, number or title may be a token without text. That has been reported.
A node's `last` is its last token before any `because`.
"""

from typing import TypeAlias

from msgspec import Struct

from fpgasec.syntax.source import Source, Span
from fpgasec.syntax.tokens import Token

Tokens: TypeAlias = tuple[Token, ...]


class Design(Struct, frozen=True):
    keyword: Token
    name: Token
    title: Token | None


class Import(Struct, frozen=True):
    keyword: Token
    path: Token


class Unit(Struct, frozen=True):
    keyword: Token
    title: Token


class Option(Struct, frozen=True):
    """`stateless`, `relays`, `configures` or `tags`."""

    keyword: Token
    names: Tokens


class Slots(Struct, frozen=True):
    keyword: Token
    names: Tokens
    options: tuple[Option, ...]


class Modules(Struct, frozen=True):
    keyword: Token
    names: Tokens
    slots: Tokens
    options: tuple[Option, ...]


class Secrets(Struct, frozen=True):
    keyword: Token
    names: Tokens
    holders: Tokens


class Capability(Struct, frozen=True):
    keyword: Token
    name: Token
    title: Token | None


class Amend(Struct, frozen=True):
    keyword: Token
    sort: Token
    """`module`, `slot` or `network`."""
    patterns: Tokens
    options: tuple[Option, ...]


class Chain(Struct, frozen=True):
    ends: Tokens
    arrows: Tokens


class Mesh(Struct, frozen=True):
    keyword: Token
    ends: Tokens


class Network(Struct, frozen=True):
    """A network, a side channel or a residue."""

    keyword: Token
    name: Token
    links: tuple[Chain | Mesh, ...]
    last: Token


class Event(Struct, frozen=True):
    keyword: Token
    name: Token
    only_by: Tokens
    each: Token | None
    modules: Tokens
    last: Token


class Setting(Struct, frozen=True):
    name: Token
    values: Tokens
    is_list: bool


class Learning(Struct, frozen=True):
    keyword: Token
    settings: tuple[Setting, ...]
    last: Token


class Selector(Struct, frozen=True):
    kind: Token
    subjects: Tokens
    holders: Tokens
    targets: Tokens
    routes: Tokens
    last: Token


class Distribution(Struct, frozen=True):
    family: Token
    parameters: Tokens
    last: Token


class Rule(Struct, frozen=True):
    keyword: Token
    selector: Selector
    operator: Token | None
    value: Token | Distribution | None
    because: Token | None
    last: Token


class Term(Struct, frozen=True):
    state: Token
    """`loaded`, `controlled`, `leaked` or `acquired`."""
    quantifier: Token | None
    names: Tokens


class Need(Struct, frozen=True):
    keyword: Token
    terms: tuple[Term, ...]
    """Joined by `or`."""
    selector: Selector
    because: Token | None
    last: Token


class Cut(Struct, frozen=True):
    keyword: Token
    chain: Chain
    networks: Tokens
    because: Token | None
    last: Token


class Assume(Struct, frozen=True):
    keyword: Token
    state: Token
    """`tampered` or `acquired`."""
    names: Tokens
    because: Token | None


class Apply(Struct, frozen=True):
    keyword: Token
    names: Tokens


class Goal(Struct, frozen=True):
    keyword: Token
    verb: Token
    slots: Tokens
    """Only `goal reach` has any. Its quantifier and names are those after `with`."""
    quantifier: Token | None
    names: Tokens
    last: Token


class Reward(Struct, frozen=True):
    keyword: Token
    value: Token


class Require(Struct, frozen=True):
    keyword: Token
    minimum: Token | None
    last: Token
    because: Token | None


Statement: TypeAlias = Rule | Need | Cut | Assume | Apply | Goal | Reward | Require | Learning


class Scenario(Struct, frozen=True):
    keyword: Token
    name: Token
    parent: Token | None
    title: Token | None
    body: tuple[Statement, ...]
    last: Token


class Mitigation(Struct, frozen=True):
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


class Damage(Struct, frozen=True):
    """A stretch that did not parse."""

    declaration: Token | None
    """The keyword of the declaration that it is in, if it is in one."""
    span: Span
    skipped: Tokens


class File(Struct, frozen=True):
    source: Source
    declarations: tuple[Declaration, ...]
    tokens: Tokens
    """As the parser took them: without comments and what it skipped, and with what it put in."""
    comments: Tokens
    damage: tuple[Damage, ...]
    is_cut_short: bool
