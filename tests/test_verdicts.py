import contextlib
import random

from tests.oracle import TooLarge
from tests.random_designs import random_design
from tests.verdicts import check_solve


def test_all_that_solve_claims_holds_by_brute_force():
    checked = 0
    for rng in map(random.Random, range(150)):
        with contextlib.suppress(TooLarge):
            check_solve(random_design(rng), rng)
            checked += 1
    assert checked > 90
