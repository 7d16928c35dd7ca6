"""Hunt for a false verdict, through `solve` and through each method of the search alone.

python -m benchmarks.hunt --through solve --scenarios 100000

Small random designs that use every construct are checked against brute force, and tables with random changes
against Dijkstra's algorithm. Designs too large for those are checked by one method against another.
"""

import argparse
import gc
import itertools
import random
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from tests.families import FAMILIES
from tests.oracle import TooLarge
from tests.search import changed_tables, soundness
from tests.search.directed_designs import keyed_design, overheard_design
from tests.verdicts import check_solve

Checks = Iterator[tuple[int, list[Callable[[], object]]]]
"""A number of scenarios, and what checks them."""


def _blueprint(seed: int) -> object:
    return list(FAMILIES.values())[seed % len(FAMILIES)](random.Random(seed))


def solve(seed: int) -> Checks:
    blueprint = _blueprint(seed)
    yield len(blueprint.scenarios), [partial(check_solve, blueprint, random.Random(seed))]


def methods(seed: int) -> Checks:
    for task, oracle, truth in soundness.solved_by_brute_force(_blueprint(seed), max_states=3000):
        alone = (
            soundness.check_general,
            soundness.check_fabric,
            soundness.check_prover,
            soundness.check_annealer,
            soundness.check_explorer,
        )
        checks = [partial(check, task, truth) for check in alone]
        yield 1, [*checks, partial(soundness.check_search, task, oracle, truth)]


def tables(seed: int) -> Checks:
    task = changed_tables.changed_at_random(
        soundness.tasks_of(_blueprint(seed).text)[-1], random.Random(seed)
    )
    truth = changed_tables.dijkstra(task)
    yield (
        1,
        [
            partial(check, task, truth)
            for check in (soundness.check_changed_table, soundness.check_general, soundness.check_fabric)
        ],
    )


def keys(seed: int) -> Checks:
    [task] = soundness.tasks_of(keyed_design(random.Random(seed)))
    truth = changed_tables.dijkstra(task, 20_000)
    yield 1, [partial(check, task, truth) for check in (soundness.check_general, soundness.check_fabric)]


def overheard(seed: int) -> Checks:
    for task, truth in soundness.solved_by_explorer(overheard_design(random.Random(seed))):
        checks = soundness.check_prover, soundness.check_general, soundness.check_annealer
        yield 1, [partial(check, task, truth) for check in checks]


def explorer(seed: int) -> Checks:
    text = soundness.generated_design(random.Random(seed), [(3, 2), (3, 3), (4, 2)])
    for task, truth in soundness.solved_by_explorer(text):
        yield (
            1,
            [
                partial(check, task, truth, 300_000)
                for check in (soundness.check_prover, soundness.check_general)
            ],
        )


def annealer(seed: int) -> Checks:
    text = soundness.generated_design(random.Random(seed), [(4, 3), (6, 3), (9, 3)])
    for task, cost in soundness.solved_by_annealer(text):
        yield 1, [partial(soundness.check_prover, task, cost, 500_000, (1.02,))]


HUNTS = {
    "solve": solve,
    "changed-tables": tables,
    "methods": methods,
    "keys": keys,
    "overheard": overheard,
    "against-a-star": explorer,
    "bound-against-annealing": annealer,
}


def _hunt(through: str, seed: int, counts: Counter[str]) -> None:
    try:
        for scenarios, checks in HUNTS[through](seed):
            counts["left open by a method alone"] += False in [check() for check in checks]
            counts["scenarios"] += scenarios
    except TooLarge:
        counts["designs too large for brute force"] += 1
        for task in soundness.tasks_of(_blueprint(seed).text) if through == "solve" else ():
            has_two = soundness.check_one_against_another(task)
            counts[f"their scenarios with {'two methods' if has_two else 'no second method'}"] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--through", choices=HUNTS, default="solve")
    parser.add_argument("--scenarios", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    gc.set_threshold(100_000)
    counts: Counter[str] = Counter()
    for seed in itertools.count(options.first_seed):
        if counts["scenarios"] >= options.scenarios:
            break
        try:
            _hunt(options.through, seed, counts)
        except Exception:
            counts["FAULTS"] += 1
            print(f"seed {seed}: {traceback.format_exc(limit=-2)}", flush=True)
    print(dict(+counts), f"up to seed {seed}")
    raise SystemExit(1 if counts["FAULTS"] else 0)


if __name__ == "__main__":
    main()
