"""Scenarios and mitigations: their bodies, and what a scenario takes from its parent."""

import math
from dataclasses import replace
from typing import NamedTuple

from fpgasec.model.conditions import Conditions
from fpgasec.model.design import Design
from fpgasec.model.goals import check_goal
from fpgasec.model.imports import Parsed
from fpgasec.model.overrides import warn_of_overrides
from fpgasec.model.price_checks import check_scenario_prices
from fpgasec.model.rules import check_rule, number
from fpgasec.model.scenario import (
    Application,
    Assumption,
    Goal,
    Learning,
    Mitigation,
    Requirement,
    Rule,
    Scenario,
)
from fpgasec.model.selectors import Selectors
from fpgasec.model.settings import check_settings
from fpgasec.model.structure import title_of
from fpgasec.syntax import tree
from fpgasec.syntax.diagnostics import listed, quoted
from fpgasec.syntax.lexer import on_one_line
from fpgasec.syntax.limits import MAX_EXTENDS_DEPTH
from fpgasec.syntax.tokens import Token

DEFAULT_SCENARIO = "Default"
DEFAULT_REWARD = 200.0

_Single = tree.Goal | tree.Reward | tree.Require | tree.Learning
"""The statements of which a body has at most one each."""


class _Checked(NamedTuple):
    """A scenario, with what those that extend it must know."""

    scenario: Scenario
    parent: Scenario | None = None
    generation: int = 0
    """1 for a scenario that extends none. The default scenario, from which those start, has 0."""
    lacks_rule: bool = False
    """Whether a mistake may have cost it a rule, of its own or inherited."""
    lacks_goal: bool = False


def add_scenarios(parsed: Parsed, selectors: Selectors) -> Design:
    """The selectors' design, with its scenarios and mitigations."""
    return _Bodies(parsed, selectors).design()


def _size(body: Scenario | Mitigation) -> int:
    """What a body adds to the count of matches, for each scenario that it acts in."""
    ruled = sum(len(rule.actions) for rule in body.rules)
    needed = sum(len(need.actions) * sum(map(len, need.clauses)) for need in body.needs)
    return ruled + needed + sum(len(cut.links) for cut in body.cuts)


class _Bodies:
    def __init__(self, parsed: Parsed, selectors: Selectors) -> None:
        self.parsed, self.selectors, self.conditions = parsed, selectors, Conditions(selectors)
        self.hardware, self.names, self.log = selectors.design, selectors.names, selectors.names.log
        self.damaged = {damage.declaration for file in parsed.files for damage in file.damage}
        declared = self.names.declared
        self.nodes = {
            declared[node.name]: node for node in parsed.all(tree.Scenario) if node.name in declared
        }
        self.done: dict[Token, _Checked] = {}

    def design(self) -> Design:
        offers = {node.name: self.mitigation(node) for node in self.parsed.all(tree.Mitigation)}
        default = _Checked(self.default_scenario())
        checked = [self.with_ancestors(node, default) for node in self.parsed.all(tree.Scenario)]
        scenarios = tuple(self.done[node.name].scenario for node in self.nodes.values())
        mitigations = tuple(offer for name, offer in offers.items() if name in self.names.declared)
        design = replace(self.hardware, scenarios=scenarios or (default.scenario,), mitigations=mitigations)
        if not checked:
            self.check_default_goal(default.scenario)
        sure = [each for each in checked if not each.lacks_rule] or [default]
        self.log.count_matches(sum(map(_size, design.mitigations)) * (len(sure) - 1), design.sources[0].start)
        check_scenario_prices(design, [(each.scenario, each.parent) for each in sure], self.log)
        # Rules are compared last, once the model is known to be within limits.
        for offer in offers.values():
            warn_of_overrides(offer.rules, 0, self.log)
        for scenario, parent, *_ in self.done.values():
            warn_of_overrides(scenario.rules, len(parent.rules) if parent else 0, self.log)
        return design

    def default_scenario(self) -> Scenario:
        """What a scenario without a parent starts from."""
        message = "a design has at most one `learning` block outside its scenarios, imports included"
        self.parsed.only(tree.Learning, self.log, message)
        settings = [check_settings(block, self.log) for block in self.parsed.all(tree.Learning)]
        needs, _ = self.conditions.of(tuple(self.parsed.all(tree.Need)))
        learning = Learning(**settings[0]) if settings else Learning()
        goal = Goal("leak", "all", tuple(range(len(self.hardware.secrets))))
        return Scenario(
            DEFAULT_SCENARIO, None, (), needs, (), (), (), goal, DEFAULT_REWARD, None, learning, None
        )

    def mitigation(self, node: tree.Mitigation) -> Mitigation:
        price = number(node.price) or 0.0
        if price < 0:
            self.log.error("mitigation", f"a price must be 0 or more, not {node.price.text}", node.price.span)
        rules: list[Rule] = []
        for statement in node.body:
            if isinstance(statement, tree.Rule):
                rules += filter(None, [check_rule(statement, self.selectors, in_mitigation=True)])
            elif not isinstance(statement, tree.Need | tree.Cut):
                word = quoted(statement.keyword.text)
                message = f"{word} belongs in a scenario; a mitigation has only rules, needs and cuts"
                self.log.error("mitigation", message, statement.keyword.span)
        needs, cuts = self.conditions.of(node.body)
        return Mitigation(
            node.name.name, title_of(node.title), price, tuple(rules), needs, cuts, node.name.span
        )

    def with_ancestors(self, youngest: tree.Scenario, default: _Checked) -> _Checked:
        """Check a scenario, after those of its ancestors that are still to do."""
        waiting: dict[Token, tree.Scenario] = {}
        node: tree.Scenario | None = youngest
        while node and node.name not in self.done:
            waiting[node.name] = node
            node = self.parent_of(node, waiting)
        latest = self.done[node.name] if node else default
        for child in reversed(waiting.values()):
            latest = self.done[child.name] = self.scenario(child, latest)
        return latest

    def parent_of(self, node: tree.Scenario, waiting: dict[Token, tree.Scenario]) -> tree.Scenario | None:
        symbol = self.names.resolve(node.parent, "scenario") if node.parent else None
        if node.parent is None or symbol is None:
            return None
        parent = self.nodes[symbol]
        if parent.name not in waiting:
            return parent
        chain = [token.text for token in waiting]
        circle = chain[list(waiting).index(parent.name) : -1]
        through = f", through {listed([*map(quoted, circle)])}" if circle else ""
        self.log.error("scenario", f"{quoted(node.name.text)} extends itself{through}", node.parent.span)
        return None

    def scenario(self, node: tree.Scenario, base: _Checked) -> _Checked:
        parent = base.scenario
        if base.generation > MAX_EXTENDS_DEPTH:
            self.log.exceed(MAX_EXTENDS_DEPTH, "levels of `extends`", node.name.span)
        self.log.count_matches(_size(parent) + len(parent.assumptions), node.name)
        rules = [check_rule(line, self.selectors) for line in node.body if isinstance(line, tree.Rule)]
        needs, cuts = self.conditions.of(node.body)
        assumptions = [self.assumption(line) for line in node.body if isinstance(line, tree.Assume)]
        scenario = replace(
            parent,
            name=node.name.name,
            title=title_of(node.title),
            rules=(*parent.rules, *filter(None, rules)),
            needs=(*parent.needs, *needs),
            cuts=(*parent.cuts, *cuts),
            assumptions=(*parent.assumptions, *assumptions),
            applied=self.applied(node, parent),
            span=node.name.span,
        )
        is_damaged = node.keyword in self.damaged or (node.parent is not None and not base.generation)
        lacks_rule, lacks_goal = (
            is_damaged or base.lacks_rule or not all(rules),
            is_damaged or base.lacks_goal,
        )
        singles = [line for line in node.body if isinstance(line, _Single)]
        self.log.refuse_repeats((line.keyword for line in singles), "a scenario has at most one {}")
        for line in singles:
            changed = self.with_single(scenario, line)
            scenario, lacks_goal = changed or scenario, lacks_goal or not changed
        if scenario.goal.span is None and not lacks_goal:
            if require := next((line for line in singles if isinstance(line, tree.Require)), None):
                message = "`require` needs a `goal`, stated here or inherited, to say what must be withstood"
                self.log.error("goal", message, require.keyword.span)
            elif node.parent is None:
                self.check_default_goal(scenario)
        return _Checked(
            scenario, parent if base.generation else None, base.generation + 1, lacks_rule, lacks_goal
        )

    def assumption(self, line: tree.Assume) -> Assumption:
        text, span = on_one_line(line.keyword, line.names[-1]), line.keyword.through(line.names[-1])
        because = title_of(line.because)
        if line.state.type == "ACQUIRED":
            return Assumption((), self.names.expand(line.names, "capability") or (), text, because, span)
        return Assumption(self.names.expand(line.names, "module") or (), (), text, because, span)

    def applied(self, node: tree.Scenario, parent: Scenario) -> tuple[Application, ...]:
        applied = {application.mitigation: application for application in parent.applied}
        for token in (token for line in node.body if isinstance(line, tree.Apply) for token in line.names):
            if symbol := self.names.resolve(token, "mitigation"):
                applied.setdefault(symbol.index, Application(symbol.index, token.span))
        return tuple(applied.values())

    def with_single(self, scenario: Scenario, line: _Single) -> Scenario | None:
        """None after a mistake in a goal."""
        match line:
            case tree.Goal():
                goal = check_goal(line, self.hardware, self.names)
                return replace(scenario, goal=goal) if goal else None
            case tree.Reward(_, value):
                return replace(scenario, reward=number(value) or 0.0)
            case tree.Require(keyword, minimum, last, because):
                least = (number(minimum) or 0.0) if minimum else math.inf
                requirement = Requirement(least, keyword.through(last), title_of(because))
                return replace(scenario, requirement=requirement)
            case tree.Learning():
                learning = replace(scenario.learning, **check_settings(line, self.log))
                return replace(scenario, learning=learning)

    def check_default_goal(self, scenario: Scenario) -> None:
        if self.hardware.modules and not scenario.goal.targets and not self.names.doubts.modules:
            message = (
                "the default goal, `goal leak all`, stands for no secret, as every module is stateless; "
                "state a `goal control` in a scenario"
            )
            self.log.error("goal", message, scenario.span or self.hardware.sources[0].start)
