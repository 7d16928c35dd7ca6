"""Scenarios and mitigations: their bodies, and what a scenario takes from its parent."""

import math
from dataclasses import replace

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
from fpgasec.syntax.reading import start_of
from fpgasec.syntax.tokens import Token

DEFAULT_SCENARIO = "Default"
DEFAULT_REWARD = 200.0

_Single = tree.Goal | tree.Reward | tree.Require | tree.Learning
"""The statements of which a body has at most one each."""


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
        self.parsed = parsed
        self.declared = declared = selectors.names.declared
        self.conditions = Conditions(selectors)
        self.selectors = selectors
        self.hardware = selectors.design
        self.names = selectors.names
        self.log = selectors.names.log
        self.damaged = {damage.declaration for file in parsed.files for damage in file.damage}
        self.nodes = {node.name: node for node in parsed.all(tree.Scenario)}
        self.node_of = {declared[name]: node for name, node in self.nodes.items() if name in declared}
        self.done: dict[Token, Scenario] = {}
        self.parents: dict[Token, Scenario] = {}
        self.bodies: list[tuple[tuple[Rule, ...], list[Rule]]] = []
        """Inherited and own rules. They are compared last, once the model is known to be within limits."""
        self.depth: dict[Token, int] = {}
        self.unsure_prices: set[Token] = set()
        """Scenarios that lack a rule, of their own or inherited, because of a mistake."""
        self.unsure_goal: set[Token] = set()

    def design(self) -> Design:
        mitigations = [(node, self.mitigation(node)) for node in self.parsed.all(tree.Mitigation)]
        default = self.default_scenario()
        for node in self.nodes.values():
            self.with_ancestors(node, default)
        scenarios = tuple(self.done[node.name] for node in self.node_of.values())
        design = replace(
            self.hardware,
            scenarios=scenarios or (default,),
            mitigations=tuple(mitigation for node, mitigation in mitigations if node.name in self.declared),
        )
        if not self.nodes:
            self.check_default_goal(default)
        self.check_prices(design, default)
        for inherited, own in self.bodies:
            warn_of_overrides(inherited, own, self.log)
        return design

    def check_prices(self, design: Design, default: Scenario) -> None:
        sure = [(self.done[n], self.parents.get(n)) for n in self.nodes if n not in self.unsure_prices]
        hindered = sum(map(_size, design.mitigations))
        self.log.count_matches(hindered * len(sure[1:]), start_of(design.sources[0]))
        check_scenario_prices(design, sure or [(default, None)], self.log)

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
        self.bodies.append(((), rules))
        return Mitigation(
            node.name.name, title_of(node.title), price, tuple(rules), needs, cuts, node.name.span
        )

    def with_ancestors(self, youngest: tree.Scenario, default: Scenario) -> None:
        waiting: dict[Token, tree.Scenario] = {}
        node: tree.Scenario | None = youngest
        while node and node.name not in self.done:
            waiting[node.name] = node
            node = self.parent_of(node, waiting)
        parent = node.name if node else None
        for child in reversed(waiting.values()):
            self.depth[child.name] = self.depth[parent] + 1 if parent else 0
            if self.depth[child.name] > MAX_EXTENDS_DEPTH:
                self.log.exceed(MAX_EXTENDS_DEPTH, "levels of `extends`", child.name.span)
            is_unsure = child.keyword in self.damaged or (child.parent is not None and parent is None)
            for unsure in (self.unsure_prices, self.unsure_goal):
                if is_unsure or parent in unsure:
                    unsure.add(child.name)
            if parent:
                self.parents[child.name] = self.done[parent]
            self.done[child.name] = self.scenario(child, self.parents.get(child.name, default))
            parent = child.name

    def parent_of(self, node: tree.Scenario, waiting: dict[Token, tree.Scenario]) -> tree.Scenario | None:
        symbol = self.names.resolve(node.parent, "scenario") if node.parent else None
        if node.parent is None or symbol is None:
            return None
        parent = self.node_of[symbol]
        if parent.name not in waiting:
            return parent
        chain = [token.text for token in waiting]
        circle = chain[list(waiting).index(parent.name) : -1]
        through = f", through {listed([*map(quoted, circle)])}" if circle else ""
        self.log.error("scenario", f"{quoted(node.name.text)} extends itself{through}", node.parent.span)
        return None

    def scenario(self, node: tree.Scenario, parent: Scenario) -> Scenario:
        self.log.count_matches(_size(parent) + len(parent.assumptions), node.name)
        rules = self.rules(node)
        needs, cuts = self.conditions.of(node.body)
        self.bodies.append((parent.rules, rules))
        assumptions = [self.assumption(line) for line in node.body if isinstance(line, tree.Assume)]
        scenario = replace(
            parent,
            name=node.name.name,
            title=title_of(node.title),
            rules=(*parent.rules, *rules),
            needs=(*parent.needs, *needs),
            cuts=(*parent.cuts, *cuts),
            assumptions=(*parent.assumptions, *assumptions),
            applied=self.applied(node, parent),
            span=node.name.span,
        )
        first: dict[str, Token] = {}
        for line in node.body:
            if isinstance(line, _Single):
                keyword = line.keyword
                if first.setdefault(keyword.type, keyword) is not keyword:
                    message = f"a scenario has at most one {quoted(keyword.text)}"
                    self.log.repeated(message, keyword.span, first[keyword.type].span)
                scenario = self.with_single(scenario, line, node)
        if scenario.goal.span is None and node.name not in self.unsure_goal:
            if "REQUIRE" in first:
                message = "`require` needs a `goal`, stated here or inherited, to say what must be withstood"
                self.log.error("goal", message, first["REQUIRE"].span)
            elif node.parent is None:
                self.check_default_goal(scenario)
        return scenario

    def rules(self, node: tree.Scenario) -> list[Rule]:
        rules = [check_rule(line, self.selectors) for line in node.body if isinstance(line, tree.Rule)]
        if not all(rules):
            self.unsure_prices.add(node.name)
        return [rule for rule in rules if rule]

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

    def with_single(self, scenario: Scenario, line: _Single, node: tree.Scenario) -> Scenario:
        match line:
            case tree.Goal():
                goal = check_goal(line, self.hardware, self.names)
                if goal is None:
                    self.unsure_goal.add(node.name)
                return replace(scenario, goal=goal or scenario.goal)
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
            self.log.error("goal", message, scenario.span or start_of(self.hardware.sources[0]))
