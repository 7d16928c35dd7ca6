"""Hunt for a false claim of a study, on small random designs that use every construct.

python -m benchmarks.hunt_studies --through harden --scenarios 3000

`harden` is set against brute force under every subset of its mitigations. The others are set against solving
each case that they speak of from nothing.
"""

import argparse
import itertools
import traceback
from collections import Counter

from tests.oracle import TooLarge
from tests.studies.cases import any_blueprint
from tests.studies.resolving import check_ranking, check_sensitivity, check_sweep
from tests.studies.subsets import check_harden

CHECKS = {
    "harden": check_harden,
    "ranking": check_ranking,
    "sensitivity": check_sensitivity,
    "sweep": check_sweep,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--through", choices=CHECKS, default="harden")
    parser.add_argument("--scenarios", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for seed in itertools.count(options.first_seed):
        blueprint, rng = any_blueprint(seed)
        try:
            CHECKS[options.through](blueprint, rng)
        except TooLarge:
            counts["designs too large for brute force"] += 1
            continue
        except Exception:
            counts["FAULTS"] += 1
            print(f"seed {seed}: {traceback.format_exc(limit=-2)}", flush=True)
        counts["scenarios"] += len(blueprint.scenarios)
        if counts["scenarios"] >= options.scenarios:
            break
    print(dict(counts), f"up to seed {seed}")
    raise SystemExit(1 if counts["FAULTS"] else 0)


if __name__ == "__main__":
    main()
