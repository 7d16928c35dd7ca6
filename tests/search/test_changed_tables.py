"""The table is the only contract: whatever it says, the search agrees with Dijkstra's algorithm on it."""

import contextlib
import random
from collections import Counter

import pytest

import fpgasec
from fpgasec.mdp import ground
from fpgasec.search.fabric.recogniser import Fit, recognise
from fpgasec.search.incumbent import finish
from tests.families import FAMILIES
from tests.oracle import TooLarge
from tests.search import soundness
from tests.search.changed_tables import changed_at_random, dijkstra

VAULT = """
    slot Edge, Core
    io Port in Edge stateless
    module Key, Sender in Core
    network Bus { Edge <-> Core }
    event evInit { Port, Key }
    event Swap { Sender }
    scenario Base { deny tamper_bitstream  goal leak Key  require unreachable }
"""


@pytest.mark.parametrize("family", FAMILIES)
def test_random_changes_never_mislead_the_search(family):
    counts = Counter()
    for rng in map(random.Random, range(40)):
        task = soundness.tasks_of(FAMILIES[family](rng).text)[-1]
        changed = changed_at_random(task, rng)
        with contextlib.suppress(TooLarge):
            truth = dijkstra(changed, most_states=400)
            counts["decided"] += soundness.check_changed_table(changed, truth)
            counts["helped the attacker"] += truth < soundness.general_outcome(task, 20_000).bound
    assert counts["decided"] >= 25
    assert counts["helped the attacker"] >= 1


def test_solve_follows_a_reload_that_leaves_copies_behind(monkeypatch):
    design = fpgasec.design_from_text(VAULT.replace("goal", "need loaded Sender for transfer(Core)  goal"))
    assert fpgasec.solve(design, jobs=1).scenarios[0].requirement == "met"
    wiping = ground._Meanings.reconfigure

    def leaving(meanings, index):
        guard, effect = wiping(meanings, index)
        return guard, effect._replace(moves=())

    monkeypatch.setattr(ground._Meanings, "reconfigure", leaving)
    [result] = fpgasec.solve(design, jobs=1).scenarios
    assert (result.status, result.cost, result.requirement) == ("optimal", 7, "violated")


@pytest.mark.parametrize(
    ("more", "fit"),
    [
        ("", Fit.EXACT),
        ("amend module Sender relays  residue Ram { Core -> Core, Core -> outside }", Fit.EXACT),
        ("scenario Cut extends Base { cut Core -> Edge }", Fit.EXACT),
        ("capability Lab  need acquired Lab for extract", Fit.RELAXATION),
        ("need loaded Sender for leak", Fit.RELAXATION),
        ("scenario Inside { goal reach Edge with Key }", Fit.UNSUPPORTED),
        ("secret Other in Key  scenario Both { goal leak all Key, Other }", Fit.UNSUPPORTED),
    ],
)
def test_what_the_recogniser_makes_of_each_construct(more, fit):
    assert finish(recognise(soundness.tasks_of(VAULT + more)[-1])).fit is fit
