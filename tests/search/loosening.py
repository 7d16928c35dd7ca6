"""Each reduction of the search, an edit that loosens its condition, and the method that this misleads."""

import inspect
import math
import pkgutil
import textwrap
from dataclasses import replace
from typing import NamedTuple

from fpgasec.mdp.layout import LEAKED, NOWHERE
from fpgasec.mdp.table import Guard
from fpgasec.mdp.variables import Fact
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.fabric.bound.prover import Prover
from fpgasec.search.fabric.exhaustive import Explorer
from fpgasec.search.fabric.problem import reduced
from fpgasec.search.fabric.recogniser import recognise
from fpgasec.search.general import reading
from fpgasec.search.general.graph import Graph
from fpgasec.search.general.keys import split_sends
from fpgasec.search.general.planner import Planner
from fpgasec.search.incumbent import finish
from fpgasec.search.outcome import Limits
from tests.search import changed_tables, soundness


class Loosening(NamedTuple):
    function: str
    old: str
    new: str
    method: str
    change: object = None
    """Makes a table that the language cannot."""

    def apply(self, monkeypatch):
        function = pkgutil.resolve_name(f"fpgasec.search.{self.function}")
        source = textwrap.dedent(inspect.getsource(function))
        assert self.old in source, f"{self.function} has changed, and so must this edit"
        defined = {}
        exec(source.replace(self.old, self.new), function.__globals__, defined)
        monkeypatch.setattr(function, "__code__", defined[function.__name__].__code__)

    def is_misled(self, task, truth):
        """Whether the method proves too much, when it knows of no attack or only of a dearer one."""
        reading._latest.clear()
        try:
            bounds = [_BOUNDS[self.method](task, truth * margin) for margin in (math.inf, 1.3, 1 + 1e-6)]
        finally:
            reading._latest.clear()
        return max(bounds) > truth * (1 + 1e-9)


def _fabric_bound(start):
    def bound(task, known_cost):
        _, problem = finish(recognise(task))
        if problem is None:
            return 0.0
        if not all((problem := reduced(problem)).targets):
            return math.inf
        incumbent = soundness.fresh_incumbent(problem, known_cost)
        soundness.work(start(problem, incumbent, soundness.MEMORY), 150_000)
        return incumbent.bound

    return bound


def _survey_bound(task, _):
    planner = Planner(task)
    finish(planner.survey_secrets(soundness.MEMORY))
    is_one_secret = task.scenario.goal.verb == "leak" and len(task.scenario.goal.targets) == 1
    return find_cheapest(task, Limits(work=0), planner=planner).lower_bound if is_one_secret else 0.0


def _bound_with_split_sends(task, _):
    graph, goal = soundness.graph_and_goal(task)
    split = Graph(graph.relaxation, split_sends(graph.relaxation, list(graph.rule_numbers), ()))
    return finish(split.bound(goal, {}, math.inf))


def _retaking_a_key(task):
    """The first secret can be taken again once it is leaked, and must end where the goal's does."""
    key, [wanted] = task.mdp.layout.copy[0], task.goal.facts
    untaken = (Fact(key, LEAKED, equal=False),)
    guards = [guard._replace(clauses=tuple(set(guard.clauses) - {untaken})) for guard in task.guards]
    changed = changed_tables.with_table(task, guards, task.mdp.effects)
    return replace(changed, goal=Guard.of(wanted, Fact(key, wanted.value)))


def _leaving_copies(task):
    effects = [effect._replace(moves=()) if effect.mirrors else effect for effect in task.mdp.effects]
    return changed_tables.with_table(task, task.guards, effects)


def _wanting_a_wipe(task):
    """The last action needs the copy to be somewhere, and the goal needs it nowhere."""
    nowhere = Fact(task.mdp.layout.copy[0], NOWHERE)
    guards = [*task.guards[:-1], Guard.of(nowhere._replace(equal=False))]
    changed = changed_tables.with_table(task, guards, task.mdp.effects)
    return replace(changed, goal=Guard.of(*task.goal.facts, nowhere))


_BOUNDS = {
    "explorer": _fabric_bound(lambda *arguments: Explorer(*arguments).explore()),
    "prover": _fabric_bound(lambda *arguments: Prover(*arguments).prove()),
    "general": lambda task, known_cost: soundness.general_outcome(task, 150_000, known_cost).bound,
    "survey": _survey_bound,
    "keys": _bound_with_split_sends,
    "fabric": lambda task, _: soundness.fabric_outcome(task, 150_000).bound,
}
_PROBLEM, _WHOLE, _READER = "fabric.problem:", "fabric.bound.whole:", "fabric.recogniser:_Reader."
_COUNTING, _EXPLORER = "fabric.bound.counting:CountingProgram.", "fabric.exhaustive:Explorer."

LOOSENINGS = {
    "dominated_route": Loosening(
        _PROBLEM + "_without_dominated", "route.cost <", "2 * route.cost <", "explorer"
    ),
    "like_moves": Loosening(_PROBLEM + "_without_dominated", "link[:3]", "link[:2]", "explorer"),
    "unreachable_route": Loosening(
        _PROBLEM + "_without_unreachable",
        "in reloaded and",
        "in loaded - set(problem.initial) and",
        "explorer",
    ),
    "dead_end": Loosening(
        _PROBLEM + "_without_dead_ends", "while known < (known := len(drains)):", "if True:", "explorer"
    ),
    "bitstream_serves": Loosening(_COUNTING + "__init__", "r.cost < stored", "2 * r.cost < stored", "prover"),
    "bitstream_after_first_stay": Loosening(
        _COUNTING + "open_to_break_in", "module in self.problem.initial", "False", "prover"
    ),
    "storage_first": Loosening(
        _COUNTING + "hold",
        "route.way is Way.UPDATER or (route.way is Way.STORAGE and now == 0)",
        "route.way >= Way.STORAGE and now == 0",
        "prover",
    ),
    "event_is_of_use": Loosening(_WHOLE + "_need_use", "(Method.LISTEN, Method.EMANATE)", "()", "prover"),
    "return_to_the_start": Loosening(
        _WHOLE + "_forbid_needless_events",
        " and set(named[restarts[0]].modules) == set(problem.initial)",
        "",
        "prover",
    ),
    "return_for_a_bitstream": Loosening(
        _WHOLE + "_forbid_needless_events", "r.module in problem.initial", "False", "prover"
    ),
    "guarded_restart": Loosening(
        _WHOLE + "_forbid_needless_events", "not named[following].only_by", "True", "prover"
    ),
    "last_restart": Loosening(_WHOLE + "_forbid_needless_events", "problem.is_leak if", "True if", "prover"),
    "relay_is_of_use": Loosening(_WHOLE + "_need_use", "module in problem.relays", "False", "prover"),
    "relay_is_passed": Loosening(_WHOLE + "_cross_slots", "in problem.relays", "in ()", "prover"),
    "stay_for_each_target": Loosening(
        _WHOLE + "_need_listeners", "stays + heard * (targets - 1)", "stays", "prover"
    ),
    "reloaded_first": Loosening(_WHOLE + "_order_listeners", "otherwise + flag", "otherwise", "prover"),
    "heard_in_another_stay": Loosening(
        _WHOLE + "_order_listeners", "take.module in other", "False", "prover"
    ),
    "relay_is_not_held": Loosening(
        _WHOLE + "_need_listeners", "(sends[slot],) if slot in relaying else ", "", "prover"
    ),
    "circle_of_listeners": Loosening(_WHOLE + "_need_listeners", "counts.keys() == circle", "True", "prover"),
    "extraction_rides": Loosening(_EXPLORER + "__init__", " and t.cost == least", "", "explorer"),
    "stored_stay": Loosening(_EXPLORER + "_enabled", "route.cost < stored.cost", "False", "explorer"),
    "one_target_a_module": Loosening(_READER + "problem", "_demand(sum", "bool(sum", "prover"),
    "relay_sends_unheld": Loosening(
        _READER + "send", "frozenset(module for module in found if module >= 0)", "frozenset()", "explorer"
    ),
    "reload_wipes": Loosening(
        _READER + "load", "and effect.moves ==", "or effect.moves ==", "explorer", _leaving_copies
    ),
    "capability_at_the_start": Loosening(
        "fabric_on_table:_having", "or fact.variable.read(task.start) or fact.holds(task.start)", "", "fabric"
    ),
    "step_is_useful": Loosening(
        "general.regression:regress", "if if_useful and not is_surely_useful:", "if new_ways:", "general"
    ),
    "sent_by_its_module": Loosening(
        "general.relaxation:Relaxation._survey",
        "operator.moves.get(place) != NOWHERE",
        "False",
        "general",
        _leaving_copies,
    ),
    "wiping_is_of_no_use": Loosening(
        "general.relaxation:Relaxation.build", "self._wants_nowhere", "False", "general", _wanting_a_wipe
    ),
    "needed_copy": Loosening(
        "general.operators:Operators._simplify_takes",
        "self.needed.update(variable for variable, _ in asked)",
        "pass",
        "general",
    ),
    "relevant_rules": Loosening(
        "general.branching:LabelSearch._refine",
        "relevant_rules(self._aim - bound)",
        "relevant_rules((self._aim - bound) / 2)",
        "general",
    ),
    "horizon": Loosening(
        "general.branching:LabelSearch._begin_search", "near is not case.graph", "False", "general"
    ),
    "first_move": Loosening(
        "general.graph:Graph._part", " and relaxation.arrivals[layer].issuperset(atoms)", "", "general"
    ),
    "later_label": Loosening(
        "general.lmcut:_narrow_cut",
        "range(rules.first_labelled[label],",
        "range(rules.first_labelled[label + 1] - 1,",
        "general",
    ),
    "key_stays_leaked": Loosening(
        "general.operators:Operators._simplify_takes", " - self._undoing_leaks()", "", "keys", _retaking_a_key
    ),
    "send_before_a_key": Loosening(
        "general.keys:split_sends", "moved - late", "n for n in moved if rules[n].layer == key", "keys"
    ),
    "chain_without_guards": Loosening(
        "general.planner:Planner.survey_secrets", "with_guards=False", "with_guards=True", "survey"
    ),
}
