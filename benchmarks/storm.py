"""Print the least expected `cost` of reaching `goal` in a PRISM file, as Storm computes it.

python -m benchmarks.storm model.prism
"""

import sys
import time
from pathlib import Path

import stormpy

CHEAPEST_ATTACK = 'R{"cost"}min=? [ F "goal" ]'


def cheapest(path: Path, exact: bool = False) -> tuple[float, float]:
    """The cost, infinite where the goal is unreachable, and the processor's seconds after parsing.

    `exact` computes in fractions, which is slower.
    """
    program = stormpy.parse_prism_program(str(path))
    [query] = properties = stormpy.parse_properties(CHEAPEST_ATTACK, program)
    began = time.process_time()
    model = stormpy.build_model[stormpy.Rational if exact else float](program, properties)
    [start] = model.initial_states
    result = stormpy.model_checking(model, query, only_initial_states=True)
    return float(result.get_value(start)), time.process_time() - began


def cheapest_symbolically(path: Path) -> float:
    """The cost by decision diagrams, which hold millions of states in little memory."""
    program = stormpy.parse_prism_program(str(path)).substitute_formulas().substitute_constants()
    [query] = properties = stormpy.parse_properties(CHEAPEST_ATTACK, program)
    settings = stormpy.Environment()
    diagrams, solver = settings.dd().sylvan(), settings.solver().min_max()
    diagrams.number_of_threads, diagrams.maximal_memory = 1, 1024
    solver.method = stormpy.environments.MinMaxMethod.VALUE_ITERATION
    solver.precision = stormpy.Rational("1/1000000000000")
    model = stormpy.build_symbolic_model[float](program, properties, environment=settings)
    result = stormpy.model_checking(model, query, environment=settings)
    result.filter(stormpy.create_filter_initial_states(model))
    return float(result.get_min())


if __name__ == "__main__":
    cost, seconds = cheapest(Path(sys.argv[1]))
    print(f"Built and checked in {seconds:.6f} s\n{cost}")
