import copy
import pickle
import random

import numpy as np
import pytest

pytest.importorskip("gymnasium")

from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv

import fpgasec
from fpgasec import InputError, gym
from fpgasec.model.load import design_from_text
from tests.families import FAMILIES
from tests.learn.tasks import GATEWAY, ONE_BOX, ROOT, ladder
from tests.oracle import Oracle

CHEAPEST = (
    "tamper_module(Ethernet via outside)",
    "tamper_module(Filter via Bus)",
    "eavesdrop(Aes -> Tenant via PowerRail)",
    "transfer(Tenant -> Shell via Bus)",
    "leak(Ethernet)",
)


def started(text=GATEWAY, scenario="Remote", seed=0, **options):
    env = gym.make(design_from_text(text), scenario, **options)
    env.reset(seed=seed)
    return env


def attempt(env, name):
    return env.step(env.action_names.index(name))


def test_it_passes_the_checker():
    check_env(fpgasec.gym.make(ROOT / "models/gateway.fsml", "Remote", render_mode="ansi"))


def test_the_cheapest_attack_earns_the_reward_less_its_cost():
    env = started(render_mode="ansi")
    steps = [attempt(env, name) for name in CHEAPEST[:3]]
    assert "controlled  Ethernet, Filter\n" in env.render()
    assert "carried     Aes in Tenant\n" in env.render()
    assert steps[-1][0][env.observation_names.index("carrying(Tenant)")]
    steps += [attempt(env, name) for name in CHEAPEST[3:]]
    assert sum(step[1] for step in steps) == 200 - 82
    assert [step[2:4] for step in steps] == [(False, False)] * 4 + [(True, False)]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("family", FAMILIES)
def test_masks_goal_and_observations_agree_with_the_oracle(family, seed):
    dice = random.Random(seed)
    blueprint = FAMILIES[family](dice)
    oracle = Oracle(blueprint, blueprint.scenarios[0].name)
    env = gym.make(design_from_text(blueprint.text), blueprint.scenarios[0].name, max_steps=1000)
    observation, state, states_seen = env.reset(seed=seed)[0], oracle.start, {}
    for _ in range(200):
        assert states_seen.setdefault(observation.tobytes(), state) == state
        allowed = [name for name, is_on in zip(env.action_names, env.action_masks(), strict=True) if is_on]
        successors = {} if oracle.reached(state) else oracle.successors(state)
        assert set(allowed) == set(successors)
        if not allowed:
            observation, state = env.reset()[0], oracle.start
            continue
        observation, _, terminated, _, info = attempt(env, name := dice.choice(allowed))
        state = successors[name] if info["succeeded"] else state
        assert terminated == oracle.reached(state)


def test_a_masked_action_fails_at_its_cost_and_a_long_episode_is_truncated():
    env = started(max_steps=2)
    start = env.reset()[0]
    observation, *rest = attempt(env, "eavesdrop(Aes -> Tenant via PowerRail)")
    assert (observation == start).all()
    assert rest == [-60, False, False, {"succeeded": False}]
    assert attempt(env, "tamper_bitstream(Aes via storage)")[2:] == (False, True, {"succeeded": False})


def test_a_dead_end_is_truncated():
    env = started(ONE_BOX + "scenario S { deny any  allow tamper_module }", None)
    assert attempt(env, "tamper_module(Box via outside)")[2:4] == (False, True)


def test_a_batch_draws_successes_at_their_rate_and_by_its_seed():
    def successes(seed):
        env = started(seed=seed, num_envs=4000)
        for name in (CHEAPEST[0], "tamper_module(Aes via Bus)"):
            info = env.step(np.full(4000, env.action_names.index(name)))[4]
        return info["succeeded"]

    assert successes(1).mean() == pytest.approx(0.05, abs=0.015)
    assert (successes(1) == successes(1)).all()
    assert (successes(1) != successes(2)).any()


@pytest.mark.parametrize(
    ("text", "scenario"), [(ONE_BOX, None), (ladder("grid9x3"), "Uniform")], ids=["box", "wide"]
)
def test_a_batch_steps_as_single_environments_do(text, scenario):
    options = {"max_steps": 30, "render_mode": "ansi"}
    batch = started(text, scenario, num_envs=3, **options)
    singles, over = [started(text, scenario, **options) for _ in range(3)], [False] * 3
    dice = np.random.default_rng(0)
    for _ in range(100):
        masks = batch.action_masks()
        actions = ((masks + 0.5) * dice.random(masks.shape)).argmax(axis=1)
        observations, *results, _ = batch.step(actions)
        assert observations in batch.observation_space
        for row, env in enumerate(singles):
            observation, *expected, _ = (
                (env.reset()[0], 0, False, False, {}) if over[row] else env.step(actions[row])
            )
            assert (observations[row] == observation).all()
            assert [each[row] for each in results] == expected
            assert (batch.action_masks()[row] == env.action_masks()).all()
            over[row] = any(expected[1:])
        assert batch.render() == tuple(env.render() for env in singles)


def test_a_batch_is_seeded_and_partly_reset_as_gymnasiums_own_is():
    design = design_from_text(ONE_BOX + "scenario S { success any = 50% }")
    ours = gym.make(design, num_envs=3, max_steps=9)
    theirs = SyncVectorEnv([lambda: gym.make(design, max_steps=9)] * 3)
    dice = np.random.default_rng(0)
    resets = [(5, None), ([9, 9, 1], None), (None, [0, 1, 0]), ([4, None, 2], [1, 1, 0]), (8, [0, 0, 1])]
    for seed, chosen in resets * 3:
        options = {} if chosen is None else {"reset_mask": np.array(chosen, bool)}
        observations = [env.reset(seed=seed, options=dict(options))[0] for env in (ours, theirs)]
        np.testing.assert_equal(*observations)
        for _ in range(dice.integers(150)):
            actions = (ours.action_masks() + dice.random(ours.action_masks().shape)).argmax(axis=1)
            np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])


def test_capabilities_are_observed_and_shown():
    env = started(ONE_BOX + "capability Lab  scenario S { goal acquire Lab }", None, render_mode="ansi")
    observation, _, terminated, *_ = attempt(env, "acquire(Lab)")
    assert (env.observation_names[-1], observation[-1], terminated) == ("acquired(Lab)", 1, True)
    assert env.render().endswith("acquired    Lab\n")


def test_a_copy_goes_its_own_way():
    env = started()
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        attempt(twin, CHEAPEST[0])
        assert attempt(twin, CHEAPEST[1])[4]["succeeded"]
    assert not attempt(env, CHEAPEST[1])[4]["succeeded"]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: started(scenario=None), "name one"),
        (lambda: started(scenario="Remot"), "did you mean 'Remote'"),
        (lambda: started(num_envs=0), "num_envs must be"),
        (lambda: started(render_mode="human"), "render mode"),
        (lambda: started().step(-1), "from 0 to"),
        (lambda: started(num_envs=2).step([0, 999]), "from 0 to"),
        (lambda: started(num_envs=2).step([0]), "give 2 actions"),
        (lambda: started(num_envs=2, seed=[1, 2, 3]), "a list of 2, not of 3"),
        (lambda: started(num_envs=2).reset(options={"reset_mask": np.array([0, 1])}), "2 booleans"),
    ],
)
def test_bad_use_is_named(use, message):
    with pytest.raises(InputError, match=message):
        use()


def test_a_step_needs_a_reset():
    with pytest.raises(ResetNeeded):
        gym.make(design_from_text(ONE_BOX)).step(0)


def test_maskable_ppo_learns_a_short_attack():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    env = started(ONE_BOX + "scenario S { reward = 5 }", None, max_steps=6)
    agent = sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=128, learning_rate=1e-2, seed=0).learn(640)
    observation, earned = env.reset()[0], 0
    for _ in range(3):
        action, _ = agent.predict(observation, action_masks=env.action_masks(), deterministic=True)
        observation, reward, terminated, *_ = env.step(action)
        earned += reward
    assert (terminated, earned) == (True, 2)
