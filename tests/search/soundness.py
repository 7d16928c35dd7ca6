"""Each method of the search on its own against the true cost, so that none can hide behind another."""

import math

import pytest

from benchmarks.generate import SHAPES, TWISTS, generate
from fpgasec.mdp.ground import ground, ground_scenario
from fpgasec.mdp.replay import replay
from fpgasec.model.load import design_from_text
from fpgasec.search.cheapest import find_cheapest
from fpgasec.search.fabric.anneal.runs import Annealer
from fpgasec.search.fabric.bound.prover import Prover
from fpgasec.search.fabric.exhaustive import Explorer
from fpgasec.search.fabric.hints import FabricIncumbent
from fpgasec.search.fabric.problem import reduced
from fpgasec.search.fabric.recogniser import Fit, recognise
from fpgasec.search.fabric_on_table import search_fabric
from fpgasec.search.general.graph import Graph
from fpgasec.search.general.operators import list_operators
from fpgasec.search.general.planner import Planner, choose_layers
from fpgasec.search.general.relaxation import Relaxation
from fpgasec.search.incumbent import CostUnit, Incumbent, finish
from fpgasec.search.outcome import Limits
from fpgasec.search.referee import Referee
from tests.oracle import Oracle, TooLarge

MEMORY = 1 << 30


def tasks_of(text):
    design = design_from_text(text)
    mdp = ground(design)
    return [ground_scenario(mdp, scenario) for scenario in design.scenarios]


def solved_by_brute_force(blueprint, max_states=20_000):
    for task in tasks_of(blueprint.text):
        oracle = Oracle(blueprint, task.scenario.name)
        try:
            yield task, oracle, oracle.cheapest(max_states, only_goal_secrets=True).cost
        except TooLarge:
            continue


def open_problem(task):
    """None where the task is settled before any method starts."""
    fit, problem = finish(recognise(task))
    if fit is not Fit.EXACT:
        return None
    problem = reduced(problem)
    return problem if all(problem.targets) and not task.is_goal(task.start) else None


def fresh_incumbent(problem, cost=math.inf):
    return FabricIncumbent(CostUnit.of(move.cost for move in problem.moves), cost=cost)


def work(working, most, until=lambda: False):
    for done in working:
        most -= done
        if most < 0 or until():
            return


def solved_by_explorer(text, most=300_000):
    """The explorer is checked against brute force, and reaches further."""
    for task in tasks_of(text):
        if problem := open_problem(task):
            incumbent = fresh_incumbent(problem)
            work(Explorer(problem, incumbent, MEMORY).explore(), most)
            if incumbent.is_settled:
                yield task, incumbent.cost


def solved_by_annealer(text, most=300_000):
    """Not proved cheapest, but no bound may be above it."""
    for task in tasks_of(text):
        if problem := open_problem(task):
            incumbent = fresh_incumbent(problem)
            work(Annealer(problem, incumbent).improve([()]), most, lambda: incumbent.is_settled)  # noqa: B023
            if incumbent.actions:
                yield task, replay(task, incumbent.actions, skip_needless=True).cost


def generated_design(rng, sizes):
    twists = [twist for twist in TWISTS if rng.random() < 0.4]
    return generate(rng.choice(list(SHAPES)), *rng.choice(sizes), rng.randrange(10**6), twists)


def check_search(task, oracle, truth):
    outcome = find_cheapest(task, Limits())
    assert outcome.status == ("unreachable" if truth == math.inf else "optimal")
    assert outcome.cost == pytest.approx(truth, rel=1e-9)
    if outcome.attack:
        names = [task.mdp.design.actions[action].name for action in outcome.attack.actions]
        assert oracle.replay(names) == pytest.approx(truth, rel=1e-9)


def graph_and_goal(task):
    """The graph has only the rules that lie on some chain to the goal."""
    operators = finish(list_operators(task))
    goal = operators.vocabulary.condition(task.goal.clauses)
    relaxation = Relaxation(operators, choose_layers(operators, goal)[0])
    finish(relaxation.build())
    whole = Graph(relaxation, range(len(relaxation.rules)))
    finish(whole.bound(goal, {}, math.inf))
    return Graph(relaxation, whole.relevant_rules(math.inf)), goal


def general_outcome(task, most=math.inf, known_cost=math.inf):
    """The general search alone, told of an attack of the known cost."""
    planner = Planner(task)
    referee = Referee(task, Incumbent(planner.unit, cost=known_cost))
    referee.attempt(())
    searching = planner.search(task.goal, referee.incumbent, referee.attempt, MEMORY)
    work(searching, most, lambda: referee.incumbent.is_settled)
    return referee.incumbent


def check_general(task, truth, most=300_000):
    """Did it reach the optimum? Told of a dearer attack, it shrinks its graphs and may lose the true one."""
    reached = True
    for margin in (math.inf, 1.3, 1 + 1e-6):
        incumbent = general_outcome(task, most, truth * margin if truth else math.inf)
        assert incumbent.bound <= truth * (1 + 1e-12)
        assert incumbent.cost >= truth * (1 - 1e-12)
        reached &= incumbent.is_settled
    return reached


def check_changed_table(task, truth):
    """Whether the search decided it. If it did not, its bounds must still hold."""
    outcome = find_cheapest(task, Limits(work=500_000))
    assert outcome.lower_bound <= truth * (1 + 1e-9)
    assert outcome.cost >= truth * (1 - 1e-9)
    return outcome.proved


def fabric_outcome(task, most):
    """All of the fabric search alone, also where it is only a relaxation."""
    (fit, problem), referee = finish(recognise(task)), Referee(task, Incumbent(Planner(task).unit))
    if problem and not task.is_goal(task.start):
        work(search_fabric(problem, fit, referee, MEMORY), most, lambda: referee.incumbent.is_settled)
    return referee.incumbent


def check_fabric(task, truth, most=150_000):
    assert fabric_outcome(task, most).bound <= truth * (1 + 1e-12)


def check_explorer(task, truth):
    if problem := open_problem(task):
        incumbent = fresh_incumbent(problem)
        work(Explorer(problem, incumbent, MEMORY).explore(), math.inf)
        assert incumbent.cost == pytest.approx(truth, rel=1e-12)
        assert incumbent.bound == pytest.approx(truth, rel=1e-10)
        if incumbent.actions:
            assert replay(task, incumbent.actions, skip_needless=True).cost == pytest.approx(truth, rel=1e-12)


def check_annealer(task, truth, most=20_000):
    """Whatever it offers works, and costs no more than it says."""
    if problem := open_problem(task):
        incumbent = fresh_incumbent(problem)
        incumbent.bound = truth if truth < math.inf else 0.0
        work(Annealer(problem, incumbent).improve([()]), most, lambda: incumbent.is_settled)
        if incumbent.actions:
            cost = replay(task, incumbent.actions, skip_needless=True).cost
            assert truth * (1 - 1e-12) <= cost <= incumbent.cost * (1 + 1e-12)


def check_prover(task, truth, most=60_000, margins=(1.3, math.inf)):
    """Told of a dearer attack or none, it has every chance to prove too much. Did it prove enough?"""
    reached = True
    for margin in margins if (problem := open_problem(task)) else ():
        incumbent = fresh_incumbent(problem, truth * margin)
        work(Prover(problem, incumbent, MEMORY).prove(), most)
        assert incumbent.bound <= truth * (1 + 1e-12)
        reached &= margin == math.inf or incumbent.bound >= truth * (1 - 1e-9)
    return reached


def check_one_against_another(task, most=30_000):
    """For a task too large for brute force: no method's bound is above another's attack.

    Returns whether there was a second method, which there is not where the fabric search does not fit.
    """
    general, (fit, problem) = general_outcome(task, most), finish(recognise(task))
    if problem is None or task.is_goal(task.start):
        return False
    if not all((problem := reduced(problem)).targets):
        assert general.cost == math.inf
        return True
    explored, proved = fresh_incumbent(problem), fresh_incumbent(problem, 1.3 * general.cost)
    work(Explorer(problem, explored, MEMORY).explore(), most)
    work(Prover(problem, proved, MEMORY).prove(), most)
    cheapest = min(general.cost, explored.cost if fit is Fit.EXACT else math.inf)
    assert max(general.bound, explored.bound, proved.bound) <= cheapest * (1 + 1e-12)
    return True
