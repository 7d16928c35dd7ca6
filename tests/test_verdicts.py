import contextlib
import random

import pytest

from tests.families import FAMILIES
from tests.oracle import TooLarge
from tests.verdicts import check_solve


@pytest.mark.parametrize("family", FAMILIES)
def test_all_that_solve_claims_holds_by_brute_force(family):
    checked = 0
    for rng in map(random.Random, range(40)):
        with contextlib.suppress(TooLarge):
            check_solve(FAMILIES[family](rng), rng)
            checked += 1
    assert checked >= 20
