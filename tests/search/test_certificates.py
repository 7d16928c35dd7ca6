"""The bound that multipliers prove, and the cuts that stand for flows, each against enumeration."""

import itertools
import math
import random

import networkx
import numpy as np
import pytest

from fpgasec.search.fabric.bound.cuts import Separator
from fpgasec.search.fabric.bound.linear import LinearProgram
from fpgasec.search.fabric.bound.program import ONE, ROOT, Program, total
from fpgasec.search.incumbent import finish

FLAGS = 7


def random_program(rng):
    program = Program()
    flags = [program.flag(cost=rng.choice([1e-6, 1, 3, 1e6])) for _ in range(FLAGS)]
    for _ in range(4):
        left, *right = rng.sample(flags, 3)
        program.at_most(rng.choice([ONE, left]), total(right))
    network, nodes = program.network(), [ROOT, *(("node", index, 0) for index in range(3))]
    for flag in flags:
        network.arc(*rng.sample(nodes, 2), flag)
    network.arc(ROOT, nodes[1], flags[0])
    network.demand(nodes[1], ONE)
    network.demand(nodes[2], flags[1])
    return program


def carries(network, values):
    graph = networkx.DiGraph()
    graph.add_nodes_from(network.nodes.values())
    graph.add_edges_from((tail, head) for tail, head, (flag,) in network.arcs if values[flag])
    return all(networkx.has_path(graph, 0, node) for node, (flag,) in network.demands if values[flag])


def points():
    return [np.array([1, *values], dtype=float) for values in itertools.product((0, 1), repeat=FLAGS)]


def meets_rows(program, values):
    return all(sum(values[list(left)]) <= sum(values[list(right)]) for left, right in program.rows)


@pytest.mark.parametrize("seed", range(10))
def test_no_multipliers_prove_more_than_the_optimum(seed):
    rng = random.Random(seed)
    program = random_program(rng)
    feasible = [each for each in points() if meets_rows(program, each) and carries(program.networks[0], each)]
    optimum = min(math.fsum(each * program.costs) for each in feasible)
    linear = LinearProgram(program, 1e7, None)
    assert 0 < finish(linear.solve((), math.inf, 9)).bound <= optimum
    for _ in range(100):
        multipliers = np.array(
            [rng.choice([-5, 0, 1, 1e6]) * rng.random() for _ in range(linear.matrix.rows)]
        )
        assert linear._certify(linear.costs, multipliers, linear.lower, linear.upper)[0] <= optimum


@pytest.mark.parametrize("seed", range(10))
def test_cuts_remove_just_the_points_whose_demands_cannot_flow(seed):
    program = random_program(random.Random(seed))
    separator = Separator(program)
    flowing = np.array([each for each in points() if carries(program.networks[0], each)])
    assert 0 < len(flowing) < len(points())
    for values in points():
        entries = separator.entries(finish(separator.violated(values)))
        rows = np.zeros((entries.rows, len(values)))
        rows[entries.row, entries.column] = entries.value
        assert (rows @ values < 0).any() != carries(program.networks[0], values)
        assert (rows @ flowing.T >= 0).all()
