"""Each reduction has a model on which the search is right, and goes wrong once the condition is loosened."""

from pathlib import Path

import pytest

from fpgasec.search import tiers
from tests.search.changed_tables import dijkstra
from tests.search.loosening import LOOSENINGS
from tests.search.soundness import tasks_of

WITNESSES = Path(__file__).parent / "witnesses"


@pytest.mark.parametrize("name", LOOSENINGS)
def test_the_condition_is_needed(name, monkeypatch):
    monkeypatch.setattr(tiers, "compiled", lambda *_: None)
    loosening, task = LOOSENINGS[name], tasks_of((WITNESSES / f"{name}.fsml").read_text(encoding="utf-8"))[-1]
    task = loosening.change(task) if loosening.change else task
    truth = dijkstra(task, most_states=200_000)
    assert not loosening.is_misled(task, truth)
    loosening.apply(monkeypatch)
    assert loosening.is_misled(task, truth)
