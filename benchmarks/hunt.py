"""Hunt for a false verdict, through `solve`, `harden`, and each method of the search alone.

python -m benchmarks.hunt --through solve --scenarios 100000

Small random designs that use every construct are checked against brute force. The bound is also checked on
larger ones, with many events, against A*, and on the largest against the best attack that annealing finds.
"""

import argparse
import itertools
import math
import random
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from tests.oracle import TooLarge
from tests.random_designs import LARGE, MEDIUM, SMALL, random_design
from tests.search import soundness
from tests.studies.cases import TINY
from tests.verdicts import Subsets, check_solve

Checks = Iterator[tuple[int, list[Callable[[], object]]]]
"""A number of scenarios, and what checks them."""


def solve(seed: int) -> Checks:
    rng = random.Random(seed)
    blueprint = random_design(rng, (TINY, SMALL, SMALL, MEDIUM)[seed % 4])
    yield len(blueprint.scenarios), [partial(check_solve, blueprint, rng)]


def harden(seed: int) -> Checks:
    rng = random.Random(seed)
    blueprint = random_design(rng, TINY if seed % 4 else SMALL)
    subsets = Subsets(blueprint, rng, mitigations=4)
    cheapest = partial(subsets.check_cheapest, rng.choice((1, 1, 1.3, math.inf)))
    yield len(blueprint.scenarios), [cheapest, subsets.check_front]


def methods(seed: int) -> Checks:
    blueprint = random_design(random.Random(seed), (SMALL, MEDIUM, LARGE)[seed % 3])
    for task, oracle, truth in soundness.solved_by_brute_force(blueprint, max_states=3000):
        alone = soundness.check_prover, soundness.check_annealer, soundness.check_explorer
        checks = [partial(check, task, truth) for check in alone]
        yield 1, [*checks, partial(soundness.check_search, task, oracle, truth)]


def explorer(seed: int) -> Checks:
    text = soundness.generated_design(random.Random(seed), [(3, 2), (3, 3), (4, 2)])
    for task, truth in soundness.solved_by_explorer(text):
        yield 1, [partial(soundness.check_prover, task, truth, 300_000)]


def annealer(seed: int) -> Checks:
    text = soundness.generated_design(random.Random(seed), [(4, 3), (6, 3), (9, 3)])
    for task, cost in soundness.solved_by_annealer(text):
        yield 1, [partial(soundness.check_prover, task, cost, 500_000, (1.02,))]


HUNTS = {
    "solve": solve,
    "harden": harden,
    "methods": methods,
    "bound-against-a-star": explorer,
    "bound-against-annealing": annealer,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--through", choices=HUNTS, default="solve")
    parser.add_argument("--scenarios", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    counting: Counter[str] = Counter()
    for seed in itertools.count(options.first_seed):
        if counting["scenarios"] >= options.scenarios:
            break
        try:
            for scenarios, checks in HUNTS[options.through](seed):
                counting["left open by the bound alone"] += False in [check() for check in checks]
                counting["scenarios"] += scenarios
        except TooLarge:
            counting["designs too large for brute force"] += 1
        except Exception:
            counting["FAULTS"] += 1
            print(f"seed {seed}: {traceback.format_exc(limit=-2)}", flush=True)
    print(dict(+counting), f"up to seed {seed}")
    raise SystemExit(1 if counting["FAULTS"] else 0)


if __name__ == "__main__":
    main()
