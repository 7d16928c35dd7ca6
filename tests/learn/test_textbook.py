"""The kernel beside a plain Python learner, which steps the generated module with the same draws."""

import random

import numpy as np
import pytest

from fpgasec.learn.tabular.learners import first_draw_counter, new_learner
from fpgasec.learn.tabular.nodes import CELLS, DEAD_END, LOW
from fpgasec.mdp.generate import generate_module
from tests.families import FAMILIES
from tests.learn.tasks import GATEWAY, MEMORY, ONE_BOX, PAPER, ladder, task_of

DEAD_END_AHEAD = ONE_BOX + "scenario S { deny reconfigure  deny leak  success extract = 50% }"


def wyrand(counter):
    while True:
        counter = (counter + 0xA0761D6478BD642F) % 2**64
        high, low = divmod(counter * (counter ^ 0xE7037ED1A0B428DB), 2**64)
        yield high ^ low


def plain_q_learning(mdp, settings):
    draws, table, lengths = wyrand(first_draw_counter(settings.seed, 0)), {}, []

    def row(state):
        if state not in table:
            table[state] = dict.fromkeys(mdp.actions(state), 0.0)
        return table[state]

    for _ in range(settings.episodes):
        state, length = mdp.start, 0
        while (q := row(state)) and length < settings.max_steps:
            high, low = divmod(next(draws), 2**32)
            explore = low < int(settings.epsilon[0] * 2**32)
            options = [action for action in q if explore or q[action] == max(q.values())]
            action = options[high * len(options) >> 32]
            outcome, *failure = mdp.transitions(state, action)
            if failure and (next(draws) >> 11) / 2**53 >= outcome.probability:
                [outcome] = failure
            onward = max(row(outcome.state).values(), default=0.0 if outcome.terminated else DEAD_END)
            q[action] += settings.learning_rate * (outcome.reward + settings.gamma * onward - q[action])
            state, length = outcome.state, length + 1
        lengths.append(length if mdp.is_terminal(state) else ~length)
    return table, lengths


def kernel_q_learning(task):
    learner, lengths = new_learner(task, 0, MEMORY), []
    while learner.status.episodes < learner.status.episode_limit:
        assert learner.make_room()
        learner.advance(int(learner.status.work) + 5000)
        lengths += learner.take_lengths().tolist()
    memory, status, actions, table = learner.space, learner.status, task.mdp.design.actions, {}
    for node in (entry & LOW for entry in memory.directory.tolist() if entry):
        packed = memory.words[node - len(memory.state) : node].astype("<i8").tobytes()
        state = int.from_bytes(packed, "little") % 2**task.mdp.layout.bits
        assert state not in table
        count, cells = int(memory.words[node]) & LOW, memory.words[node + CELLS :]
        links = np.ndarray(count, np.int64, cells[count:], strides=(status.link_bytes,)) & status.link_mask
        names = [actions[learner.used[link >> 32]].name for link in links.tolist()]
        table[state] = dict(zip(names, cells.view(np.float64)[:count].tolist(), strict=True))
    return table, lengths


def assert_equal_learning(text, scenario, **settings):
    task = task_of(text, scenario, initial_q="zero", learning_rate=0.1, **settings)
    module = {}
    exec(generate_module(task.mdp.design), module)
    expected = plain_q_learning(module["SCENARIOS"][task.scenario.name], task.scenario.learning)
    assert kernel_q_learning(task) == expected
    return expected


@pytest.mark.parametrize("scenario", ["Baseline", "FaultyEncryption"])
def test_q_values_are_those_of_a_plain_learner_on_the_paper(scenario):
    table, lengths = assert_equal_learning(PAPER, scenario, episodes=25, gamma=0.7, max_steps=900)
    assert len(table) > 600 and min(lengths) < 0


def test_q_values_agree_after_they_have_settled():
    table, _ = assert_equal_learning(GATEWAY, "Insider", episodes=1500, max_steps=99, epsilon=(0.5,), seed=3)
    assert max(value for row in table.values() for value in row.values()) == pytest.approx(199)


def test_q_values_agree_on_states_of_several_words():
    assert task_of(ladder("shell16x4")).mdp.layout.words > 4
    assert_equal_learning(ladder("shell16x4"), "Mixed", episodes=2, max_steps=350)


def test_a_dead_end_is_worth_less_than_any_attack():
    table, lengths = assert_equal_learning(DEAD_END_AHEAD, "S", episodes=30, max_steps=100)
    assert max(lengths) < 0 and min(min(row.values(), default=0) for row in table.values()) < -1e150


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("family", FAMILIES)
def test_q_values_agree_on_random_designs(family, seed):
    blueprint = FAMILIES[family](random.Random(seed))
    assert_equal_learning(blueprint.text, None, episodes=8, max_steps=60, epsilon=(0.3,), gamma=0.9)
